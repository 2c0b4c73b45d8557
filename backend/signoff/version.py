"""Which code and prompts are running, for the record of each request."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from signoff.settings import get_settings

RELEASE = version("signoff")


def _digest(pattern: str, *folders: Path | None) -> str:
    files = [path for folder in folders if folder for path in sorted(folder.rglob(pattern))]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()[:12]


@cache
def build_version() -> str:
    package = Path(__file__).parent
    prompts = _digest("*.md", package / "apps", get_settings().prompts)
    return f"{RELEASE}+code.{_digest('*.py', package)}.prompts.{prompts}"
