"""Where one request in a message may end and the next begin."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_QUOTED = re.compile(
    r"""(?x) ```.*?(?:```|\Z) | "[^"]*+" | [“”][^“”]*+[”"] | 「[^「」]*+」
    | (?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){0,2000}+['’](?!\w)""",
    re.DOTALL,
)
_BREAK = re.compile(
    r"(?i)(?:(?:[;；。？！，\n]|[.?,](?=\s)|(?<![\d)])!(?=\s)|(?<![\w@.-])(?:and|then|also|after that)"
    r"(?![\w@-])"
    r"|然后|并且|并(?=[把将发告查计算])|另外|顺便|以及)\s*+)++"
)
_IN_ORDER = re.compile(r"(?i)then|after that|然后")
_BACK = re.compile(
    r"(?i)(?<!\bis )(?<!\bwill )(?<!\bdoes )(?<!\bwas )\b(?:it|its|them|those)\b(?!'s| is| will| going)"
    r"|\b(?:that|this|these)\b(?= *(?:$|[?.!,]|to\b|by\b|one\b|times|plus|minus))"
    r"|\b(?:the|that|this) (?:results?|answers?|list|output)\b(?! of)|它|结果|这个|这些|上面|^发"
    r"(?:邮件|送)?[给到]"
)
_ASKS = re.compile(
    r"(?i)(?:please |(?:can|could) you (?:please )?)?"
    r"(?:wh(?:at|o|en|ere|ich|y)|how|write|draft|list|show|tell|explain|find|count|check|give|look|translate"
    r"|e-?mail|mail|send|take|run|isolate|select|update|insert|delete"
    r"|calculate|compute|research|plot|summari[sz]e)\S* +(?!me$)\S"
    r"|.{0,40}(?:什么|多少|怎么|如何|哪|谁|发给|发邮件)|[写查列]"
)
_GOES_ON = re.compile(
    r"(?i)\s*(?:and|now|what about|how about|same|only|instead)\b|\s*[那再]|.{0,20}呢[?？]?$"
)


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    words: str  # with quoted text blanked out
    in_order: bool  # it came after "then"

    @property
    def asks(self) -> bool:
        return bool(_ASKS.match(self.words))


def blanked(text: str, dictations: Iterable[re.Pattern[str]] = ()) -> str:
    text = _QUOTED.sub(lambda found: f'"{"…" * (len(found[0]) - 2)}"', text)
    for pattern in dictations:
        if found := pattern.search(text):
            start, end = found.span("text")
            text = text[:start] + "…" * (end - start) + text[end:]
    return text


def clauses_of(text: str, dictations: Iterable[re.Pattern[str]] = ()) -> list[Clause]:
    words = blanked(text, dictations)
    clauses, start, in_order = [], 0, False
    for end, resume, joint in [*((*at.span(), at[0]) for at in _BREAK.finditer(words)), (len(words), 0, "")]:
        if clause := words[start:end].strip():
            clauses.append(Clause(start, end + (joint[:1] in ("?", "？")), clause, in_order))
            in_order = False
        start, in_order = resume, in_order or bool(_IN_ORDER.search(joint))
    return clauses


def refers_back(text: str) -> bool:
    """Whether it speaks of an earlier answer, as in "mail it to Ann"."""
    return bool(_BACK.search(blanked(text[:2000])))


def is_follow_up(text: str) -> bool:
    return len(text) < 200 and (bool(_GOES_ON.match(text)) or refers_back(text))
