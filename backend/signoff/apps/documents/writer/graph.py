"""Wires the writing team."""

from signoff.apps.documents.research.researcher import researcher
from signoff.apps.documents.writer.drafting import proofreader, write_section, writer
from signoff.apps.documents.writer.editing import final_edit
from signoff.apps.documents.writer.outlining import check_outline, planner, prepare
from signoff.apps.documents.writer.state import State
from signoff.workflow import BEGIN, FINISH, workflow

builder = workflow(State)
builder.add_node(prepare)
builder.add_node(planner)
builder.add_node(check_outline)
builder.add_node("researcher", researcher)
builder.add_node(writer)
builder.add_node(write_section)
builder.add_node(proofreader)
builder.add_node(final_edit)

builder.add_edge(BEGIN, "prepare")
builder.add_edge("researcher", "writer")
builder.add_edge("write_section", "proofreader")
builder.add_edge("final_edit", FINISH)

graph = builder.compile(name="writer")
