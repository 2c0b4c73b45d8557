"""Keep secrets out of the audit and the logs."""

import os
import re
from functools import cache
from typing import Any

HIDDEN = "[hidden]"
_SHAPES = [
    r"(?<=://)(?P<user>[^\s/:@]{0,128}:)[^\s/]{1,256}(?=@)",
    r"(?P<sql>(?i:\b(?:password|identified by)\s{0,9}=?\s{0,9}'))(?:[^']|''){1,256}(?=')",
    r"\b(?:sgn_[\w-]{43}|(?:sk-|tvly-|lsv2_)(?=[\w-]{0,40}?[A-Za-z0-9]{20})[\w-]+)",
    r"(?P<name>(?i:\b(?:api_?key|access_token|password)=|\bBearer (?=[\w.-]{16})))[^\s&\"']+",
]
_SECRET_NAME = re.compile(r"(?i)(^|_)(password|secret|api_?key|token|authorization)$")
_SECRET_SETTING = re.compile(r"(SIGNOFF|OPENAI|LANGSMITH|LANGCHAIN)_.*(TOKEN|KEY|WEBHOOK_URL)$")


@cache
def _secrets() -> re.Pattern[str]:
    # A short value such as "none" is a placeholder, and hiding it would garble ordinary text.
    known = [value for name, value in os.environ.items() if _SECRET_SETTING.match(name) and len(value) >= 8]
    return re.compile("|".join([*map(re.escape, known), *_SHAPES]))


def redact(value: Any) -> Any:
    """A copy of JSON-like `value` with every secret hidden."""
    if isinstance(value, str):
        return _secrets().sub(
            lambda found: (found["user"] or found["name"] or found["sql"] or "") + HIDDEN, value
        )
    if isinstance(value, dict):
        return {
            key: HIDDEN if isinstance(item, str) and _SECRET_NAME.search(str(key)) else redact(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact(item) for item in value]
    return value
