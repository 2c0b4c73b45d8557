"""One small structured call, as the graphs make them."""

import asyncio
import time
from typing import Literal

from pydantic import BaseModel

from signoff import llm
from signoff.llm.factory import chat_model
from signoff.settings import get_settings

_OUTPUT = (
    "Try SIGNOFF_MODEL_OUTPUT=function_calling or json_mode. "
    "If the reply names the temperature, set SIGNOFF_MODEL_TEMPERATURE=1."
)
_KEY = "Set OPENAI_API_KEY to a key for this endpoint and model."
_BY_STATUS = {
    400: _OUTPUT,
    401: _KEY,
    403: _KEY,
    404: "Check the name in SIGNOFF_MODEL, and OPENAI_BASE_URL, which usually ends in /v1.",
    422: _OUTPUT,
    429: "The account is out of credit, or over its rate limit.",
}


class Sky(BaseModel):
    colour: Literal["blue", "green"]


def check_model() -> str:
    name = get_settings().model
    if not name:
        return "not set, so graphs answer by rules (see SIGNOFF_MODEL in docs/settings.md)"
    chat_model("doctor")  # Its import is no part of the model's time.
    started = time.perf_counter()
    asyncio.run(
        llm.structured("doctor", Sky, "Answer briefly.", "What colour is a clear sky?", max_tokens=512)
    )
    return f"{name} answered in {time.perf_counter() - started:.1f} s"


def mend_model(error: Exception) -> str:
    if getattr(error, "code", None) == "model_unusable":
        return _OUTPUT
    if isinstance(error.__cause__, TimeoutError) or "timed out" in str(error):
        return "Raise SIGNOFF_MODEL_TIMEOUT, or choose a quicker model."
    status = getattr(error.__cause__, "status_code", 0)
    return _BY_STATUS.get(status, "Check OPENAI_BASE_URL, and that the server there is up.")
