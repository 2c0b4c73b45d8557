"""Our own sentences follow the language of the request."""

from collections.abc import Callable

from signoff.documents.words import mostly_chinese

Say = Callable[[str, str], str]


def language_of(request: str) -> Say:
    """`say("English", "中文")` gives the one that suits the request."""
    chinese = mostly_chinese(request)
    return lambda en, zh: zh if chinese else en
