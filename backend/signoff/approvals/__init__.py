"""Ask a person a typed question, or have them sign an action."""

from signoff.approvals.actions import Action, Effect, Outcome
from signoff.approvals.asking import Unanswered, ask, request_review, sign_off
from signoff.approvals.questions import (
    Approval,
    ApprovalRequest,
    Choice,
    CodeEdit,
    Input,
    MultiFieldRequest,
    Option,
    Proposal,
    Question,
    RequestViewport,
    SwitchingOrder,
    TextEdit,
    ToolCall,
)

__all__ = [
    "Action",
    "Approval",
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
    "SwitchingOrder",
    "TextEdit",
    "ToolCall",
    "Unanswered",
    "ask",
    "request_review",
    "sign_off",
]
