"""Reads run at once; a write waits for an approval."""

from signoff.apps.database.sql.nodes import (
    State,
    after_draft,
    after_query,
    change,
    choose_step,
    draft,
    first_step,
    list_tables,
    query,
    use_database,
)
from signoff.workflow import BEGIN, FINISH, workflow

builder = workflow(State)
builder.add_node(query).add_node(change).add_node(draft).add_node(list_tables).add_node(use_database)
builder.add_conditional_edges(BEGIN, first_step)
builder.add_conditional_edges("use_database", choose_step)
builder.add_conditional_edges("query", after_query)
builder.add_conditional_edges("draft", after_draft)
builder.add_edge("change", FINISH)
builder.add_edge("list_tables", FINISH)
graph = builder.compile(name="sql")
