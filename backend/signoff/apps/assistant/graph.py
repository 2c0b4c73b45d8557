"""The assistant, as `langgraph.json` lists it."""

from signoff.apps.assistant.team import assistant_with

graph = assistant_with()
