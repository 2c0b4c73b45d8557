"""Wires the research team."""

from signoff.apps.documents.research.drafting import critic, writer
from signoff.apps.documents.research.planning import edit_plan, plan
from signoff.apps.documents.research.report import report
from signoff.apps.documents.research.researcher import researcher
from signoff.apps.documents.research.state import State
from signoff.apps.documents.research.supervisor import supervisor
from signoff.workflow import BEGIN, FINISH, workflow

builder = workflow(State)
builder.add_node("planner", plan)
builder.add_node(edit_plan)
builder.add_node(supervisor)
builder.add_node("researcher", researcher)
builder.add_node(writer)
builder.add_node(critic)
builder.add_node(report)

builder.add_edge(BEGIN, "planner")
for member in ("edit_plan", "researcher", "writer", "critic"):
    builder.add_edge(member, "supervisor")
builder.add_edge("report", FINISH)

graph = builder.compile(name="research")
