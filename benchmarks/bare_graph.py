"""What the peers run: one question, with no checks, preview, action or record."""

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt


async def ask(state: MessagesState) -> dict[str, list[tuple[str, str]]]:
    return {"messages": [("ai", "Approved." if interrupt("Approve?") else "Rejected.")]}


graph = StateGraph(MessagesState).add_node(ask).add_edge(START, "ask").compile()
