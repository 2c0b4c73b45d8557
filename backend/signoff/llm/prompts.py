"""Prompts are files beside their graph. A file of the same name under SIGNOFF_PROMPTS wins."""

from pathlib import Path
from string import Template

from signoff.settings import get_settings, until_settings_change


@until_settings_change
def _text(beside: str, name: str) -> str:
    graph_folder, overrides = Path(beside).parent, get_settings().prompts
    path = graph_folder / "prompts" / f"{name}.md"
    if overrides and (overrides / graph_folder.name / path.name).is_file():
        path = overrides / graph_folder.name / path.name
    return path.read_text(encoding="utf-8-sig").strip()


def load_prompt(beside: str, name: str, /, **values: object) -> str:
    """`load_prompt(__file__, "route", tables=...)` reads `prompts/route.md` and fills in `$tables`."""
    return Template(_text(beside, name)).safe_substitute(values)
