"""Every public name of the package."""

from signoff.grid.flow import Flow, Summary, WhatIf, power_flow, what_if
from signoff.grid.geo import bounding_box, geojson
from signoff.grid.layers import Layer, layer_files
from signoff.grid.lookup import Match, find_device, find_devices
from signoff.grid.maintenance import History, Record, maintenance_history
from signoff.grid.model import (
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
from signoff.grid.network import Network
from signoff.grid.orders.checker import check, check_steps
from signoff.grid.orders.parser import parse_order
from signoff.grid.orders.planner import plan
from signoff.grid.orders.recheck import recheck
from signoff.grid.outages import Contingency, contingencies
from signoff.grid.readers import load_network
from signoff.grid.state import apply_step, fingerprint
from signoff.grid.topology import Facts, OverheadLine, Supply, describe, load_at_stake, overhead_lines, supply
from signoff.grid.viewport import DETAIL_ZOOM, Viewport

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
