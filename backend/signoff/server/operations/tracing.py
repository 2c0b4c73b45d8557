"""LangSmith gets conversations only when a tracing setting says so.

The Agent Server turns tracing on whenever it finds an API key, which LangGraph's image needs as a licence.
"""

import os

import langsmith
from dotenv import dotenv_values

SWITCH = "LANGSMITH_TRACING"
_SET_BY_LANGGRAPH_DEV = "LANGSMITH_LANGGRAPH_API_VARIANT"


def keep_tracing_off_unless_asked() -> None:
    """Call this before the Agent Server is imported. The older names of the switch win over this one."""
    os.environ[SWITCH] = os.environ.get(SWITCH) or "false"


def undo_unasked_tracing() -> None:
    """Under `langgraph dev` the Agent Server has set the switch before any of our code runs.

    The environment keeps its order, so a switch from the user's shell stands before the command's settings.
    """
    names = list(os.environ)
    if SWITCH not in names or _SET_BY_LANGGRAPH_DEV not in names:
        return
    if names.index(SWITCH) > names.index(_SET_BY_LANGGRAPH_DEV) and not dotenv_values(".env").get(SWITCH):
        os.environ[SWITCH] = "false"
        langsmith.configure(enabled=False)
