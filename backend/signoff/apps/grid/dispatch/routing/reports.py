"""Reports from the field, and questions about the record. A form must account for the whole message."""

import re
import unicodedata

from signoff.apps.grid.dispatch.routing.clauses import NO_NAMES, Names, clauses_of, with_placeholders
from signoff.apps.grid.dispatch.routing.lexicon import lexicon
from signoff.apps.grid.dispatch.routing.rules import MAX_CHARACTERS

_LONGEST = 300
_ANY = "(?:DEV|SW)"
_FAULT = r"(?:an? |the )?(?:(?:permanent|sustained|earth|ground|cable|phase) )*(?:fault|short circuit)"
_FAULT_ZH = "(?:永久性?|单相|接地|短路)*故障"
_BEHIND = r"(?:somewhere )?(?:behind|beyond|downstream of|below) SW"
_BEHIND_ZH = "SW ?(?:之后|后面|后段|后|下游)的?"
_IS = r"(?:is |was |has |has been |got )?(?:now |just )?"
_ON_SITE = r"(?: (?:in the field|on site|by hand|manually|locally|by the crew|by scada|now))*"
_REPAIRED = "(?:repaired|fixed)"
_REPAIRED_ZH = "已?经?(?:修复|修好|抢修完[毕成])了?"
_LEAD = r"(?:(?:(?:please )?(?:record|log|note)|(?:the )?(?:crew|scada) reports?)(?: that|:)? |请?记录:? ?)?"
# What may follow the report of a fault without changing what is asked.
_HANDLE_IT = (
    r"(?:[,.;!:。-]? ?(?:please |and |then )*(?:isolate(?: it| the fault)?"
    r"|restore (?:supply|power|what you can)"
    r"|draft (?:an|the) order|what (?:should|do) (?:i|we) do(?: now)?\??|what now\??"
    r"|请?(?:处理|隔离(?:故障)?|并?恢复供电)|该?(?:怎么办|怎么处理|如何处理)\??))*"
)


def _moved(verb: str, position: str, chinese: str) -> str:
    return (
        rf"{_ANY} {_IS}(?:manually )?{verb}{_ON_SITE}|{_ANY} (?:is|was found) (?:now )?{position}{_ON_SITE}"
        rf"|(?:the )?crew (?:has )?{verb} {_ANY}{_ON_SITE}|(?:record|log) {_ANY} (?:as )?{position}"
        rf"|(?:现场)? ?{_ANY} ?(?:现场|就地|手动|被|已经?)+(?:{chinese})了?"
        rf"|现场已?经?(?:{chinese})了? ?{_ANY}"
    )


_REPORTS = {
    "fault": rf"(?:DEV(?:, DEV)*(?: and DEV)? (?:both |all |each )?have (?:faults|tripped|{_FAULT})"
    rf"|DEV(?: ?[和、] ?DEV)+ ?[均都]?(?:发生|有)故障"
    rf"|DEV (?:has|has got|has had) {_FAULT}|DEV {_IS}(?:faulted|tripped|faulty)|DEV fault"
    rf"|(?:there is |we have |isolate )?{_FAULT} (?:is |was found |has occurred )?(?:(?:on|at|in) DEV"
    rf"|{_BEHIND})"
    rf"|(?:DEV ?上?|{_BEHIND_ZH})(?:发生|出现|有|出)?了?{_FAULT_ZH}(?:跳闸)?了?|DEV ?跳闸了?"
    rf"){_HANDLE_IT}",
    "fault_trip": rf"(?:SW {_IS}tripped (?:on|with) {_FAULT}|SW ?故障跳闸了?){_HANDLE_IT}",
    "fault_repaired": rf"{_FAULT} (?:(?:on|at|in) DEV|{_BEHIND}) {_IS}{_REPAIRED}"
    rf"|(?:DEV ?的?故障|{_BEHIND_ZH}(?:故障)?){_REPAIRED_ZH}",
    "repaired": rf"{_ANY} {_IS}{_REPAIRED}"
    rf"|(?:the )?repair of {_ANY}(?: is (?:done|complete|finished))"
    rf"|(?:we|the crew) (?:have |has )?{_REPAIRED} {_ANY}"
    rf"|{_ANY} ?的?(?:故障|缺陷)?{_REPAIRED_ZH}",
    "trip": rf"SW {_IS}tripped|SW ?已?经?跳闸了?",
    "defect": r"SW (?:is (?:stuck|defective|jammed)|failed to (?:open|close|operate))"
    r"|SW ?(?:拒动|卡涩|有缺陷)了?",
    "opened": _moved("opened", "open", "断开|拉开|分闸"),
    "closed": _moved("closed", "closed", "合上|合闸"),
}
_TROUBLE = re.compile(
    r"\b(?:fault(?:s|ed|y)?\b(?! (?:level|current|history))|tripped|failed|broken|short circuit)|故障|跳闸"
)
_CONDITIONS = {
    "earthed": "earthed|grounded|接地",
    "tagged": "tagged(?: out)?|挂牌",
    "faulted": "faulted|faulty|a fault|有?故障",
    "live": "live|energi[sz]ed|带电",
    "dead": "dead|de-energi[sz]ed|停电",
}
_CONDITION = "|".join(f"(?P<{name}>{words})" for name, words in _CONDITIONS.items())
_QUESTIONS = {
    "off_normal": r"(?:what is|is anything|is there anything"
    r"|(?:show|list)(?: me)?(?: what is| everything)?) (?:still |currently )?"
    r"(?:off[ -]normal|abnormal|not normal|outstanding)(?: now| right now)?"
    r"|(?:which|what) (?:switches|devices) are off[ -]normal|what is still open"
    r"|(?:(?:show|list)(?: me)?(?: the| all)?|are there(?: any)?|any|what are the) (?:open |current "
    r"|recorded )?faults"
    r"|(?:现在|目前|当前)?(?:有哪些|有什么|哪些)(?:设备|开关)?(?:处于)?(?:非正常(?:状态|位置|方式)?|异常|不在正常位置|故障)",
    "log": r"(?:(?:show|print)(?: me)? )?(?:the )?(?:shift|hand-?over) (?:log|report)"
    r"|what (?:has )?happened (?:this|on this|during the) shift"
    r"|(?:显示|查看|打印)?(?:值班日志|交接班记录|运行日志)",
    "condition": rf"(?:is {_ANY}(?: still| now)?|does DEV have) (?:{'|'.join(_CONDITIONS.values())})(?: now"
    r"| yet)?"
    rf"|{_ANY} ?(?:现在|目前)?(?:(?:是否|有没有)已?经?(?:{'|'.join(_CONDITIONS.values())})了?"
    rf"|已?经?(?:{'|'.join(_CONDITIONS.values())})了?(?:吗|没有))",
}


def _form(forms: dict[str, str], message: str, names: Names, lead: str, ending: str) -> str | None:
    text = with_placeholders(message, names) if len(message) <= _LONGEST else ""
    return next(
        (name for name, form in forms.items() if re.fullmatch(f"{lead}(?:{form}) ?{ending}", text)), None
    )


def read_report(message: str, names: Names = NO_NAMES) -> str | None:
    """The kind of event that the message reports, if it says that and nothing else."""
    return _form(_REPORTS, message, names, _LEAD, "[.!。]*")


def holds_fault_report(message: str, names: Names = NO_NAMES) -> bool:
    """Whether a part of the message reads as the report of a fault. That is enough to ask, not to record."""
    return bool(re.search(_REPORTS["fault"], with_placeholders(message[:_LONGEST], names)))


def troubles_told(message: str, names: Names = NO_NAMES) -> int:
    """How many clauses tell of a device's fault or trip, in any words, without asking or supposing it."""
    return sum(
        bool(clause.mentions and _TROUBLE.search(clause.text))
        for clause in clauses_of(message[:MAX_CHARACTERS], names)
        if clause.role != "supposed" and not lexicon().grammar["asking"].within(clause.text)
    )


def read_question(message: str, names: Names = NO_NAMES) -> str | None:
    """The task that answers a question about the record."""
    return _form(_QUESTIONS, message, names, "(?:please |请问?)?", "[.?。]*")


def asked_condition(message: str) -> str:
    """What a `condition` question asks. It comes last, after the device's name."""
    found = list(re.finditer(_CONDITION, unicodedata.normalize("NFKC", message).lower()))
    return (found and found[-1].lastgroup) or "live"
