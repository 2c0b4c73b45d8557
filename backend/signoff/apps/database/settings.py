"""Limits on SQL, the same for every team."""

from pydantic import Field

from signoff.settings import AppSettings


class DatabaseSettings(AppSettings):
    sql_timeout: float = Field(default=15, gt=0)
    sql_max_rows: int = Field(default=1000, gt=0)
    sql_undo_rows: int = Field(default=100_000, ge=0)
    sql_undo_days: float = Field(default=30, gt=0)
