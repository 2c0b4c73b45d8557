"""langgraph-supervisor as its README sets it up, with tools that take no time."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph_supervisor import create_supervisor


def look_up(query: str) -> str:
    """Look something up."""
    return "42"


model = ChatOpenAI(model="scripted")
agents = [
    create_agent(model, [look_up], name=name, system_prompt=name) for name in ("stock", "math", "knowledge")
]
graph = create_supervisor(agents, model=model, prompt="supervisor").compile()
