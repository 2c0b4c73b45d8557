"""Draft or take code, then have the person edit it until its syntax holds."""

from signoff.apps.assistant.coder.nodes import State, after_draft, draft, edit
from signoff.workflow import BEGIN, FINISH, workflow

builder = workflow(State)
builder.add_node(draft).add_node(edit)
builder.add_edge(BEGIN, "draft")
builder.add_conditional_edges("draft", after_draft, ["edit", FINISH])
builder.add_edge("edit", FINISH)
graph = builder.compile(name="coder")
