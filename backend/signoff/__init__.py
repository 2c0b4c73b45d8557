"""Multi-agent workflows on LangGraph that act only after a person signs off."""
