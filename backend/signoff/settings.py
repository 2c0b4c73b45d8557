"""Every setting, from the environment or `.env`."""

import io
import os
import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated

from dotenv.parser import parse_stream
from platformdirs import user_data_path
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from signoff.errors import Problem
from signoff.sources import Sources, SourceSettings

OWNER = "owner"
OWNER_TEAM = "default"
_OUR_NAME = re.compile(r"(?i)(signoff|openai|langsmith)_")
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
        text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError as error:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    values = {}
    for line in parse_stream(io.StringIO(text)):
        name = line.key or ""
        if line.error or (name and line.value is None and _OUR_NAME.match(name)):
            raise Problem(f"{path}, line {line.original.line}: write NAME=VALUE.")
        if _OUR_NAME.match(name):
            name = name.upper()
            _check_line(path, name, line.value or "")
        values[name] = line.value
    os.environ.update({name: value for name, value in values.items() if value and name not in os.environ})


def _check_line(path: Path, name: str, value: str) -> None:
    """A line that was quietly skipped would leave the user working on a sample."""
    if re.search(r"[\x00-\x1f]", value):
        raise Problem(f"{path}: in double quotes, a backslash is an escape. Use single quotes for {name}.")
    known = [f"SIGNOFF_{field.upper()}" for field in Settings.model_fields]
    if name not in known and (meant := get_close_matches(name, known, 1, 0.87)):
        raise Problem(f"{path}: {name} is not a setting. Did you mean {meant[0]}?")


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
