"""The assistant, as `langgraph.json` lists it."""

from signoff.graphs.assistant.team import build_assistant

graph = build_assistant()
