"""Ask a person a typed question, or have them sign an action."""

from signoff.approvals.actions import Action, Effect, Outcome
from signoff.approvals.asking import Unanswered, ask, request_review, sign_off
from signoff.approvals.questions import (
    ApprovalRequest,
    Choice,
    CodeEdit,
    Input,
    MultiFieldRequest,
    Option,
    Proposal,
    Question,
    RequestViewport,
    TextEdit,
    ToolCall,
)

__all__ = [
    "Action",
    "ApprovalRequest",
    "Choice",
    "CodeEdit",
    "Effect",
    "Input",
    "MultiFieldRequest",
    "Option",
    "Outcome",
    "Proposal",
    "Question",
    "RequestViewport",
    "TextEdit",
    "ToolCall",
    "Unanswered",
    "ask",
    "request_review",
    "sign_off",
]
