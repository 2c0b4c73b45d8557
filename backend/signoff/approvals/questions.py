"""The kinds of question. A kind may carry more keys than it declares here."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Answer = TypeVar("Answer")
Schema = dict[str, Any]


class Question(BaseModel, Generic[Answer]):
    """Subclass this for a kind of your own: the UI draws a form from `answer_format`."""

    model_config = ConfigDict(extra="allow", json_schema_serialization_defaults_required=True)

    kind: str
    question: str

    def answer_format(self) -> Schema:
        return {"type": "string"}


class Input(Question[str]):
    kind: Literal["input"] = "input"

    def answer_format(self) -> Schema:
        return {"type": "string", "minLength": 1}


class Option(BaseModel):
    value: str
    label: str


class Choice(Question[str]):
    kind: Literal["choice"] = "choice"
    options: list[Option] = Field(min_length=1)

    def answer_format(self) -> Schema:
        return {"type": "string", "enum": [option.value for option in self.options]}


class TextEdit(Question[str]):
    kind: Literal["text_edit"] = "text_edit"
    initial_text: str


class CodeEdit(Question[str]):
    kind: Literal["code_edit"] = "code_edit"
    initial_code: str
    language: str
    instruction: str


class RequestViewport(Question[dict[str, Any]]):
    kind: Literal["request_viewport"] = "request_viewport"

    def answer_format(self) -> Schema:
        ranges = {"lat": (-90, 90), "lon": (-180, 180), "zoom": (0, 24)}
        fields = {
            name: {"type": "number", "minimum": low, "maximum": high} for name, (low, high) in ranges.items()
        }
        size = {name: {"type": "number", "minimum": 1, "maximum": 16384} for name in ("width", "height")}
        return {"type": "object", "properties": fields | size, "required": list(ranges)}


class MultiFieldRequest(Question[dict[str, Any]]):
    kind: Literal["multi_field_request"] = "multi_field_request"
    context: Any = None
    form: Schema = Field(exclude=True, description="The JSON Schema of the object to fill in.")

    def answer_format(self) -> Schema:
        return self.form


class Proposal(Question[Any]):
    """A question about an action. Its answer is a decision."""


class ToolCall(BaseModel):
    name: str
    args: dict[str, Any]


class ApprovalRequest(Proposal):
    kind: Literal["approval_request"] = "approval_request"
    tool_calls: list[ToolCall]


class Envelope(BaseModel):
    """What every question carries once it is asked."""

    request_id: str
    trace_id: str
    expected_format: Schema
    expires_at: str


class InvalidAnswer(Question[Any]):
    kind: Literal["validation_error"] = "validation_error"
    error: str
    received: Any
    original: dict[str, Any]


KINDS: list[type[Question[Any]]] = [
    ApprovalRequest,
    RequestViewport,
    MultiFieldRequest,
    Choice,
    Input,
    TextEdit,
    CodeEdit,
    InvalidAnswer,
]
