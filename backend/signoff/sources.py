"""A team's data sources."""

import os
from pathlib import Path

from signoff.app import declared_sources
from signoff.settings import OWNER_TEAM, get_settings, until_settings_change


class Sources:
    """Each source that an app declares is an attribute, which is None while it is not set."""

    def __init__(self, *, team: str, folder: Path, **chosen: str) -> None:
        self.team, self.folder, self.chosen = team, folder, chosen

    def __getattr__(self, name: str) -> str | None:
        if name not in declared_sources():
            raise AttributeError(f"No app declares a source named {name}.")
        return self.chosen.get(name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sources) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.team, self.folder))


@until_settings_change
def _from_environment() -> dict[str, str]:
    get_settings()  # reads .env
    given = {name.lower(): value for name, value in os.environ.items() if value}
    return {name: given[f"signoff_{name}"] for name in declared_sources() if f"signoff_{name}" in given}


def team_sources(team: str, stored: dict[str, str]) -> Sources:
    """The environment speaks for the owner's team alone, and wins over what is stored."""
    settings = get_settings()
    folder = settings.home / "teams" / team
    if not folder.is_dir():
        settings.private_home()
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    return Sources(team=team, folder=folder, **stored | (_from_environment() if team == OWNER_TEAM else {}))


def owner_sources() -> Sources:
    """The sources that the environment names, for commands that need no ledger."""
    return team_sources(OWNER_TEAM, {})
