"""From routed tasks to jobs with their devices. What cannot be resolved becomes a question, never a guess."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from signoff.apps import grid
from signoff.apps.grid.dispatch.routing.clauses import Names, clauses_of
from signoff.apps.grid.dispatch.routing.lexicon import lexicon
from signoff.apps.grid.dispatch.routing.tasks import EVENTS, SPECIALIST_OF, Task
from signoff.apps.grid.dispatch.specialists.outages import load_scale
from signoff.apps.grid.dispatch.state import Doubt, Job
from signoff.apps.grid.network.model import Device, Kind

if TYPE_CHECKING:
    from signoff.apps.grid.network.network import Network

MOST_DEVICES = 20
NEED_A_DEVICE = ("isolate", "fault", "tag", "untag", "condition", *EVENTS)
TYPED = ("check", "operate")
_ONE_OF_A_KIND = re.compile(
    r"\b(?:the|this|that) (?:main |hv/mv )?(transformer|trafo|line|cable|switch|breaker|bus|busbar)\b"
    r"(?! (?:with|that|which|load|volt))"
    r"|^(?!.*(?:哪|所有|各|多少[台个]|[几两]台|几个|全部)).*?(主变|变压器)"
)
_FOLLOWS_ON = re.compile(r"(?i)^\W*(?:(?:and|what about|how about|same for|now|also)\b|那)|呢\W*$")
_IT_IN_WEATHER = re.compile(
    r"(?i)\b(it|they) (exposed|affected|at risk|under|in the)|(hit|reach|affect|near) it\b|它"
)
# In "which line is nearest its limit", the pronoun is not about the thread.
_OWN_SUBJECT = re.compile(
    r"\b(?:(?:which|any|every|each|all)\b|anything|what \w+ (?:is|are)).*\b(?:its|their)\b"
)
_LEFT_OUT = re.compile(r"(?i)^\W*(?:and|also)\b|^那|shed|despite|甩负荷|现有越限")


@dataclass(frozen=True)
class Memory:
    """What the thread was last about."""

    focus: list[str]
    tasks: list[str]


def repeated_tasks(question: str, memory: Memory, names: Names) -> list[Task]:
    """For "and Line 6?": the last question again, about another device."""
    clauses, words = clauses_of(question[:200], names), lexicon()
    rest = re.sub(
        r"DEV|SW|what|how|about|same|for|now|the|那么?|呢|\W", "", "".join(each.text for each in clauses)
    )
    if rest or not _FOLLOWS_ON.search(question) or not any(each.mentions for each in clauses):
        return []
    return [
        Task(name, question) for name in memory.tasks if name in words.cues and name not in (*TYPED, "orders")
    ]


def make_jobs(
    network: "Network", tasks: list[Task], question: str, memory: Memory
) -> tuple[list[Job], list[Doubt]]:
    jobs: list[Job] = []
    doubts: dict[str, Doubt] = {}
    for task in tasks:
        job = Job(task=task.name, text=task.text, devices=[], waits=False)
        for doubt in _resolve(network, job, question, memory, after_another=bool(jobs)):
            doubts.setdefault(doubt["text"], doubt)["jobs"].append(len(jobs))
        jobs.append(job)
    return jobs, list(doubts.values())


def doubt_about(text: str, candidates: list[Device], unknown: bool = False) -> Doubt:
    options = [{"value": device.key, "label": device.name} for device in candidates]
    return Doubt(text=text, candidates=options, unknown=unknown, jobs=[])


def _resolve(network: "Network", job: Job, question: str, memory: Memory, after_another: bool) -> list[Doubt]:
    """Fills in the job's devices."""
    task, text = job["task"], job["text"]
    mentions = grid.find_devices(network, text)
    if task == "orders" or (task in TYPED and mentions):
        return []
    devices = list(dict.fromkeys(each.device for each in mentions if each.device))[:MOST_DEVICES]
    doubts = [
        doubt_about(each.text, each.candidates, each.status == "unknown")
        for each in mentions
        if not each.device
    ]
    if len(devices) == 2 and task != "supply" and re.search("between|之间", question.lower()):
        devices = _between(network, *devices) or devices
    if not mentions:
        refers_back = (
            lexicon().grammar["pronoun"].within(_OWN_SUBJECT.sub("", text.lower())) and task != "weather"
        )
        kind = _ONE_OF_A_KIND.search(text.lower())
        if refers_back and after_another and not kind:
            job["waits"] = True
            return []
        focus = [network.device(key) for key in memory.focus if network.has(key)]
        if kind:
            candidates = grid.find_device(network, kind[1] or kind[2]).candidates
            kinds: set[Kind] = {each.kind for each in candidates}
            devices = [each for each in focus if each.kind in kinds]
            if not devices and task not in ("weather", "contingencies"):
                doubts = [doubt_about(kind[1] or kind[2], candidates)]
        elif refers_back or _is_elliptical(task, question):
            devices = focus
        if not devices and not doubts and (task in NEED_A_DEVICE or (refers_back and _is_bare(text))):
            doubts = [doubt_about("", [])]
    if task == "relieve" and re.search(r"\bfrom\b.*\b(on)?to\b|[倒转切挪]到", text):
        devices = devices[:1]
    if len(devices) > 1 and SPECIALIST_OF.get(task) == "advice" and task not in EVENTS:
        # One order is about one device.
        return [doubt_about(", ".join(each.name for each in devices), devices)]
    job["devices"] = [device.key for device in devices]
    return doubts[:3]


def _is_bare(text: str) -> bool:
    """Whether the question has no subject but its pronoun: not so in "is it all radial?"."""
    return not re.search(r"(?i)\b(is|will) it\b|network|grid|system|lines|电网|其他", text)


def _is_elliptical(task: str, question: str) -> bool:
    """As in "and the loading?", "is it exposed?" or "with load shedding"."""
    if task == "weather":
        return bool(_IT_IN_WEATHER.search(question))
    wide = re.search(r"(?i)\b(which|all|any\w*|every\w*|network|total|most|n-1)\b|哪|所有|全网|最", question)
    return bool(_LEFT_OUT.search(question)) and not wide


def _between(network: "Network", one: Device, other: Device) -> list[Device]:
    if (one.kind, other.kind) != ("bus", "bus"):
        return []
    ends = {network.vertex(one), network.vertex(other)}
    return [each for each in network.devices("line", "trafo") if set(network.item(each).nodes) == ends]


def with_skills(job: Job, tasks: set[str]) -> list[Job]:
    """The skills that do a job, once its devices are known. `tasks` are all those of the turn."""
    task, named = job["task"], bool(job["devices"])
    skills = [task]
    if task == "weather":
        skills = ["weather", "forecast"]
    elif task in ("facts", "tags") and named:
        skills = ["facts"] if "history" in tasks or task == "tags" else ["facts", "last_work"]
    elif task in ("outage", "what_if"):
        no_subject = (
            "supply" if task == "outage" and not re.search("would|could|会", job["text"]) else "contingencies"
        )
        skills = ["what_if" if named or load_scale(job["text"]) is not None else no_subject]
    return [{**job, "task": skill} for skill in skills]
