"""Messages that change the record. The whole message must fit a fixed form, and no model reads it."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from signoff.apps.grid.dispatch.routing.clauses import NO_NAMES, Names, clauses_of, whole

_NUMBER = r"(\d{1,6}(?!\d)|[一二三四五六七八九十]{1,3})"
_ORDER = re.compile(
    rf"(?:\b(?:order )?so-?|\border (?:no\.? ?|number |#)?|操作票 ?(?:so-?)?){_NUMBER}"
    rf"|{_NUMBER} ?号(?:操作)?票",
    re.ASCII,
)
_STEP = re.compile(rf"\bstep #?{_NUMBER}|第 ?{_NUMBER} ?[步项]|步骤 ?{_NUMBER}", re.ASCII)
_FILLER = re.compile(
    r"\b(?:please|pls|i|we|have|has|been|is|was|now|of|in|on|for|as|the|this|that|my|it|ok|switching|order)\b"
    r"|[请把将的已经了这张该]|操作票|票|[\s,.:!。-]",
    re.ASCII,
)
_DONE = re.compile(
    r"(?:confirm(?:ed)?|mark|record|done|completed?|finished|carriedout|executed|确认|完成|执行|完毕|做?完|好)+"
)
_CANCEL = re.compile("cancel|abort|withdraw|取消|作废|撤销|终止")
_FAILED = re.compile("(?:record)?failed|couldnotbe(?:done|carriedout)|(?:执行|操作)?失败|无法执行")
_RESUME = re.compile("resume|continue|继续(?:执行)?|恢复执行")
_A_TAG = r"(?:an? |the )?(?:(?:danger|safety|hold|do[ -]not[ -]operate) )?tags?"
_WHICH = r"(?:SW|DEV|it|它)"
_TAGGING = {
    "tag": re.compile(
        rf"(?:please )?(?:tag(?: out)?|(?:put|place|hang|set|add|apply) {_A_TAG} (?:on|to)) {_WHICH}"
        r"(?: out)?(?: for .*| please)?"
        rf"|请?(?:[给对在把将] ?{_WHICH} ?上?挂[上个]?(?:标示)?牌|挂牌 {_WHICH})"
    ),
    "untag": re.compile(
        rf"(?:please )?(?:un-?tag|(?:remove|lift|clear|take) {_A_TAG} (?:from|on|off)) {_WHICH}(?: please)?"
        rf"|请?(?:[给对把将]? ?{_WHICH} ?摘牌|摘牌 {_WHICH}"
        rf"|(?:摘除|摘下|摘掉|取下) ?{_WHICH} ?上?的?(?:标示)?牌子?)"
    ),
}
_IN_DOUBT = re.compile(
    r"\?|^(?:is|was|has|have|did)\b|\b(?:if|unless|when|once|after|tomorrow|later)\b|如果|吗", re.ASCII
)
_PROGRESS = re.compile(
    r"(?:ok )?(?:(?:that is |all )?done|confirm(?:ed)?|(?:what is |what )?next)"
    r"|(?:SW|DEV) (?:is )?(?:now )?(?:closed|opened|earthed)"
    r"|已?(?:完成|确认|好|执行完毕)了?|(?:然后|接下来)呢|(?:SW|DEV) 已经?(?:合上|断开|拉开|接地)了?"
)
_LONGEST = 500


@dataclass(frozen=True)
class Command:
    verb: Literal["confirm", "fail", "resume", "cancel", "tag", "untag", "show"]
    order: int | None = None
    step: int | None = None
    reason: str = ""


def _number(found: re.Match[str] | None) -> int | None:
    if found is None:
        return None
    text = next(filter(None, found.groups()))
    if text.isdecimal():
        return int(text)
    tens, ten, units = text.rpartition("十")
    digit = " 一二三四五六七八九".find
    return (max(digit(tens), 1) * 10 if ten else 0) + digit(units)


def read_command(question: str, names: Names = NO_NAMES) -> Command:
    """Anything that is not plainly an instruction only shows orders."""
    typed = unicodedata.normalize("NFKC", question[: _LONGEST + 1]).strip()
    text = typed.lower()
    order, step = _number(_ORDER.search(text)), _number(_STEP.search(text))
    if _IN_DOUBT.search(text) or len(text) > _LONGEST:
        return Command("show", order)
    if step is not None and _DONE.fullmatch(_rest(text)):
        return Command("confirm", order, step)
    head, *reason = re.split(r"[:,] ?| because | - |因为", typed, maxsplit=1)
    if step is not None and _STEP.search(head.lower()) and _FAILED.fullmatch(_rest(head.lower())):
        # The reason is free text, so only the words before it name the order.
        return Command("fail", _number(_ORDER.search(head.lower())), step, "".join(reason))
    if step is None and re.search(r"order|\bso-?\d|票", text) and _RESUME.fullmatch(_rest(text)):
        return Command("resume", order)
    names_an_order = re.search(r"order|\bso-?\d|票", head.lower())
    if names_an_order and step is None and _CANCEL.fullmatch(_rest(head.lower())):
        return Command("cancel", order, reason="".join(reason))
    return _tagging(question, names) or Command("show", order)


def reports_progress(question: str) -> bool:
    """As in "done" or "switch 14 closed": about an order in hand, but too loose to record."""
    return bool(_PROGRESS.fullmatch(whole(clauses_of(question[:_LONGEST]))))


def _rest(text: str) -> str:
    return _FILLER.sub("", _STEP.sub(" ", _ORDER.sub(" ", text, count=1), count=1))


def _tagging(question: str, names: Names) -> Command | None:
    """A reason may follow, but no other device: that would be an order of several steps."""
    clauses = clauses_of(question, names)
    if not clauses or any(other.mentions or other.role == "supposed" for other in clauses[1:]):
        return None
    first = clauses[0]
    if _TAGGING["tag"].fullmatch(first.text):
        return Command("tag")
    return Command("untag") if _TAGGING["untag"].fullmatch(first.text) else None
