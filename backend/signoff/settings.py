"""Every setting, from the environment or `.env`."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from signoff.errors import Problem
from signoff.sources import Sources, SourceSettings

OWNER = "owner"
OWNER_TEAM = "default"
WebAddress = Annotated[str, Field(pattern=r"^https?://[^/\s]")]


class Settings(BaseSettings, SourceSettings):
    model_config = SettingsConfigDict(env_prefix="SIGNOFF_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("signoff"))
    token: str | None = None
    ledger_url: str | None = None
    approval_ttl: float = Field(default=86400, gt=0, le=10 * 365 * 86400)
    checkpoint_days: float = Field(default=30, ge=0)
    webhook_url: WebAddress | None = None
    public_url: WebAddress | None = None
    studio: bool = False
    log_level: str = Field(default="WARNING", pattern="(?i)^(debug|info|warning|error)$")

    max_message_chars: int = Field(default=200_000, gt=0)
    max_upload_mb: int = Field(default=50, gt=0)
    requests_per_second: int = Field(default=1000, gt=0)
    sql_timeout: float = Field(default=15, gt=0)
    sql_max_rows: int = Field(default=1000, gt=0)

    model: str | None = None
    model_timeout: float = Field(default=60, gt=0)
    model_concurrency: int = Field(default=8, gt=0)
    model_temperature: float = Field(default=0, ge=0, le=2)
    model_output: str = Field(default="json_schema", pattern="^(json_schema|function_calling|json_mode)$")
    max_turn_tokens: int = Field(default=100_000, gt=0)
    prompts: Path | None = None

    @field_validator("home", "prompts")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    def model_for(self, role: str) -> str | None:
        """`SIGNOFF_MODEL_FOR_<ROLE>` if set. Without `SIGNOFF_MODEL`, no role has a model."""
        return self.model and (os.environ.get(f"SIGNOFF_MODEL_FOR_{role.upper()}") or self.model)

    def private_home(self) -> Path:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home.chmod(0o700)
        return self.home

    def team_sources(self, team: str, chosen: dict[str, str]) -> Sources:
        """The environment speaks for the owner's team alone, and wins over what is stored."""
        if team == OWNER_TEAM:
            chosen = chosen | self.model_dump(include=set(SourceSettings.model_fields), exclude_none=True)
        folder = self.home / "teams" / team
        if not folder.is_dir():
            self.private_home()
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        return Sources(team=team, folder=folder, **chosen)


def _load_env_file(path: Path) -> None:
    """Put `.env` into the environment, where the model client and LangSmith look too."""
    try:
        values = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError as error:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    for name, value in values.items():
        ours = re.match(r"(?i)(signoff|openai|langsmith)_", name)
        if value is None and ours:
            raise Problem(f"{path}: write {name}=VALUE, with an equals sign.")
        if value:
            os.environ.setdefault(name.upper() if ours else name, value)


@cache
def get_settings() -> Settings:
    _load_env_file(Path(".env"))
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"SIGNOFF_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise Problem("; ".join(faults)) from error


def owner_sources() -> Sources:
    """The sources that the environment names, for commands that need no ledger."""
    return get_settings().team_sources(OWNER_TEAM, {})
