"""Every public name of the package."""

from signoff.apps.grid.network.geo import bounding_box, geojson
from signoff.apps.grid.network.layers import Layer, layer_files
from signoff.apps.grid.network.lookup import Match, find_device, find_devices
from signoff.apps.grid.network.maintenance import History, Record, maintenance_history
from signoff.apps.grid.network.model import (
    Check,
    Device,
    GridProblem,
    Limits,
    Note,
    Order,
    Plan,
    State,
    Step,
    StepReport,
    Tag,
    Verdict,
    make_step,
)
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.network.readers import load_network
from signoff.apps.grid.network.state import apply_step, fingerprint
from signoff.apps.grid.network.topology import (
    Facts,
    OverheadLine,
    Supply,
    describe,
    load_at_stake,
    overhead_lines,
    supply,
)
from signoff.apps.grid.network.viewport import DETAIL_ZOOM, Viewport
from signoff.apps.grid.orders.checker import check, check_steps
from signoff.apps.grid.orders.parser import parse_order
from signoff.apps.grid.orders.planner import plan
from signoff.apps.grid.orders.recheck import recheck
from signoff.apps.grid.solver.flow import Flow, Summary, WhatIf, power_flow, what_if
from signoff.apps.grid.solver.outages import Contingency, contingencies

__all__ = [
    "DETAIL_ZOOM",
    "Check",
    "Contingency",
    "Device",
    "Facts",
    "Flow",
    "GridProblem",
    "History",
    "Layer",
    "Limits",
    "Match",
    "Network",
    "Note",
    "Order",
    "OverheadLine",
    "Plan",
    "Record",
    "State",
    "Step",
    "StepReport",
    "Summary",
    "Supply",
    "Tag",
    "Verdict",
    "Viewport",
    "WhatIf",
    "apply_step",
    "bounding_box",
    "check",
    "check_steps",
    "contingencies",
    "describe",
    "find_device",
    "find_devices",
    "fingerprint",
    "geojson",
    "layer_files",
    "load_at_stake",
    "load_network",
    "maintenance_history",
    "make_step",
    "overhead_lines",
    "parse_order",
    "plan",
    "power_flow",
    "recheck",
    "supply",
    "what_if",
]
