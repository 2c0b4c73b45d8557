"""CGMES 2.4.15 and 3.0, through pandapower's converter."""

import logging
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from pandapower.converter.cim.cim2pp.from_cim import from_cim_dict
from pandapower.converter.cim.cim_classes import CimParser

from signoff.grid.archives import MAX_UNPACKED_BYTES, check_unpacked_size
from signoff.grid.data import NetworkData, Unreadable
from signoff.grid.model import Note, note
from signoff.grid.network import Network
from signoff.grid.readers.pandapower_net import convert
from signoff.grid.solver import solver_for

_WITHOUT_STATUS = ("ACLineSegment", "DCLineSegment", "PowerTransformer")
_MAX_GAP_PU = 0.01
_MAX_NESTING = 2
_MAX_FILES = 1000
_VERSION_3_NAMESPACE = b"http://iec.ch/TC57/CIM100"


def read_cgmes(files: list[Path]) -> NetworkData:
    for name in ("cim", "CimParser", "CimConverter"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as scratch:
        profiles = [profile for file in files for profile in _unpack(file, Path(scratch), _MAX_NESTING)]
        if not profiles:
            raise Unreadable("It holds no CGMES .xml file.")
        with profiles[0].open("rb") as first:
            version = "3.0" if _VERSION_3_NAMESPACE in first.read(8192) else "2.4.15"
        parser = CimParser(cgmes_version=version, ignore_errors=False)
        parser.parse_files([str(profile) for profile in profiles], prepare_cim_net=True)
    if not {"eq", "ssh"} <= parser.file_names.keys():
        raise Unreadable(
            "It needs the EQ and SSH profiles, and TP if it is bus-branch. Give their zip or folder."
        )
    if version == "3.0":
        _add_service_status(parser.cim)
    net = from_cim_dict(parser.set_cim_data_types(), cim_version=version, ignore_errors=False)
    if net.bus.vn_kv.isna().any():
        raise Unreadable("Some of its base voltages are missing. Add the boundary files that it refers to.")
    # The solution is given by topological node. In a bus-branch model, each bus is one.
    joined = parser.cim["tp"]["ConnectivityNode"]
    node_of = dict(zip(joined.rdfId, joined.TopologicalNode, strict=True))
    net.bus["cim_topnode"] = [node_of.get(each, each) for each in net.bus.origin_id]
    notes = _choose_slack(net, parser.cim["sv"])
    data = convert(net)
    data.notes += notes
    _compare_with_solution(data, net, parser.cim["sv"]["SvVoltage"])
    return data


def _add_service_status(cim: Any) -> None:
    """Version 3.0 may give a status under `Equipment`, or none. The converter would take that as out."""
    status = cim["ssh"].get("Equipment")
    serving = {} if status is None else dict(zip(status.rdfId, status.inService, strict=True))
    unlisted = [cim["eq"][name] for name in _WITHOUT_STATUS if name not in cim["ssh"]]
    for table in unlisted:
        table["inService"] = np.array(
            [serving.get(each, "true") == "true" for each in table.rdfId], dtype=bool
        )
    for table in cim["ssh"].values():
        if "inService" in table:
            table["inService"] = [
                given if isinstance(given, str) else serving.get(each, "true")
                for each, given in zip(table.rdfId, table.inService, strict=True)
            ]


def _choose_slack(net: Any, state_variables: Any) -> list[Note]:
    """Where no machine has a reference priority: the one at the angle reference, else the largest."""
    running = net.gen[net.gen.in_service]
    if net.ext_grid.in_service.any() or running.slack.any() or running.empty:
        return []
    references = state_variables.get("TopologicalIsland", {}).get("AngleRefTopologicalNode", [])
    at_reference = running[net.bus.cim_topnode[running.bus].isin(references).to_numpy()]
    chosen = (running if at_reference.empty else at_reference).p_mw.idxmax()
    net.gen.loc[chosen, "slack"] = True
    return [note("slack_chosen", device=str(net.gen.name[chosen]))]


def _compare_with_solution(data: NetworkData, net: Any, solved: Any) -> None:
    """The converter leaves out some controls. A solved model shows whether that matters."""
    network = Network(data, digest="")
    ours = solver_for(network).solve(network.normally_closed).vm_pu[: len(net.bus)]
    kv = net.bus.cim_topnode.map(dict(zip(solved.TopologicalNode, solved.v, strict=True)))
    theirs = (kv.astype(float) / net.bus.vn_kv).to_numpy()
    gaps = np.nan_to_num(np.abs(ours - theirs)) * (theirs > 0)
    if gaps[worst := gaps.argmax()] > _MAX_GAP_PU:
        raise Unreadable(
            f"Our flow puts {network.buses[worst].name} at {ours[worst]:.3f} pu, but its SV profile says"
            f" {theirs[worst]:.3f}. It may rely on remote voltage control, reactive limits or phase shifters,"
            " or have lines between unequal base voltages."
        )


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
