"""CGMES 2.4.15 and 3.0, through pandapower's converter."""

import logging
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from signoff.grid.archives import MAX_UNPACKED_BYTES, check_unpacked_size
from signoff.grid.data import Unreadable

_MAX_NESTING = 2
_MAX_FILES = 1000
_VERSION_3_NAMESPACE = b"http://iec.ch/TC57/CIM100"


def read_cgmes(files: list[Path]) -> Any:
    from pandapower.converter.cim.cim2pp.from_cim import from_cim

    for name in ("cim", "CimParser", "CimConverter"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as scratch:
        profiles = [profile for file in files for profile in _unpack(file, Path(scratch), _MAX_NESTING)]
        if not profiles:
            raise Unreadable("It holds no CGMES .xml file.")
        with profiles[0].open("rb") as first:
            version = "3.0" if _VERSION_3_NAMESPACE in first.read(8192) else "2.4.15"
        net = from_cim([str(profile) for profile in profiles], cgmes_version=version, ignore_errors=False)
    if net.load.p_mw.isna().any() or not len(net.bus):
        raise Unreadable(
            "It needs the EQ and SSH profiles, and TP if it is bus-branch. Give their zip or folder."
        )
    return net


def _unpack(file: Path, scratch: Path, nesting: int) -> list[Path]:
    """The XML files in a zip, under names of our own. Exchanges often zip each profile, then all of them."""
    if file.suffix.lower() == ".xml":
        return [file]
    check_unpacked_size(file)
    profiles = []
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = Path(member.filename)
            if name.suffix.lower() not in (".xml", ".zip") or name.name.startswith("."):
                continue
            sizes = [unpacked.stat().st_size for unpacked in scratch.iterdir()]
            if not nesting or len(sizes) >= _MAX_FILES or sum(sizes) + member.file_size > MAX_UNPACKED_BYTES:
                raise Unreadable("It holds too many files, too large, or zipped more than twice.")
            target = scratch / f"{len(sizes)}{name.suffix.lower()}"
            target.write_bytes(archive.read(member))
            profiles += _unpack(target, scratch, nesting - 1)
    return profiles
