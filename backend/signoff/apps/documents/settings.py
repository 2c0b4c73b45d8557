"""Limits on research and writing, the same for every team."""

from pydantic import Field

from signoff.settings import AppSettings


class DocumentSettings(AppSettings):
    max_turn_tokens: int = Field(default=100_000, gt=0)
