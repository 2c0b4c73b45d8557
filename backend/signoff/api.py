"""What `from signoff import ...` offers."""

from typing import Any

from langgraph.graph.state import CompiledStateGraph

from signoff.agents import SignoffMiddleware, configured_model, needs_sign_off
from signoff.approvals import (
    Action,
    ApprovalRequest,
    Choice,
    CodeEdit,
    Effect,
    Input,
    MultiFieldRequest,
    Option,
    Outcome,
    Question,
    RequestViewport,
    TextEdit,
    ToolCall,
    ask,
    sign_off,
)
from signoff.errors import Problem, Refused, Stale, Uncertain
from signoff.sources import Sources
from signoff.supervisor import Specialist, build_supervisor
from signoff.tools import tool
from signoff.workflow import (
    BEGIN,
    FINISH,
    TurnState,
    as_code,
    as_text,
    current_turn,
    emit,
    history,
    question_text,
    reply,
)

# `signoff.workflow` is the package.
from signoff.workflow import workflow as new_workflow

__all__ = [
    "BEGIN",
    "FINISH",
    "Action",
    "ApprovalRequest",
    "Choice",
    "CodeEdit",
    "Effect",
    "Input",
    "MultiFieldRequest",
    "Option",
    "Outcome",
    "Problem",
    "Question",
    "Refused",
    "RequestViewport",
    "SignoffMiddleware",
    "Sources",
    "Specialist",
    "Stale",
    "TextEdit",
    "ToolCall",
    "TurnState",
    "Uncertain",
    "as_code",
    "as_text",
    "ask",
    "assistant_with",
    "build_supervisor",
    "configured_model",
    "current_turn",
    "emit",
    "history",
    "needs_sign_off",
    "new_workflow",
    "question_text",
    "reply",
    "sign_off",
    "tool",
]


def assistant_with(*specialists: Specialist) -> CompiledStateGraph[Any, Any, Any, Any]:
    """The assistant, with these before its own specialists. One of the same name replaces ours."""
    from signoff.graphs.assistant.team import build_assistant

    return build_assistant(*specialists)
