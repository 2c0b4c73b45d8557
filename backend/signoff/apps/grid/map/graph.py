"""Asks for a view and, at the same time, for layers and a style; then draws."""

from signoff.apps.grid.map.nodes import ask_layers, ask_viewport, draw, survey
from signoff.apps.grid.map.state import State
from signoff.workflow import BEGIN, FINISH, workflow

builder = workflow(State)
builder.add_node(survey).add_node(ask_viewport).add_node(ask_layers).add_node(draw)
builder.add_edge(BEGIN, "survey")
builder.add_edge("survey", "ask_viewport").add_edge("survey", "ask_layers")
builder.add_edge(["ask_viewport", "ask_layers"], "draw").add_edge("draw", FINISH)
graph = builder.compile(name="map")
