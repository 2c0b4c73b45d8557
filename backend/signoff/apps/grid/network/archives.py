"""A size limit for zip files, which workbooks are too."""

import zipfile
from pathlib import Path

from signoff.errors import Problem

MAX_UNPACKED_BYTES = 1_000_000_000


def check_unpacked_size(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:
        raise Problem(f"It is not a valid {path.suffix} file.") from error
    if size > MAX_UNPACKED_BYTES:
        raise Problem(f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1_000_000} MB.")
