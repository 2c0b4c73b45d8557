"""The steps of the `report` graph. Each asks its question only if the request left that part out."""

from datetime import date
from typing import Any, Literal

from signoff.approvals import Choice, MultiFieldRequest, Option, ask
from signoff.apps.database.databases import Addressed
from signoff.apps.database.report.output import label, report_reply
from signoff.apps.database.report.plan import AGGREGATES, BUCKETS, COUNT, Plan, fields_of, needs_dates
from signoff.apps.database.report.tokens import find_table
from signoff.apps.database.report.tools import Planned, Request, compute_report, plan_report
from signoff.apps.database.sql.tools import Chosen, read_schema
from signoff.blocking import in_thread
from signoff.errors import Problem
from signoff.language import is_chinese
from signoff.workflow import TurnState, Update, question_text

LONGEST_REQUEST = 2000
MOST_GROUPS = 2
NO_GROUPING = "none"
_WORDING = {
    "table": ("Which table is the report about?", "报表使用哪张表？"),
    "period": (
        "Which dates should it cover? Leave an end empty for no limit.",
        "统计哪段时间？留空表示不限。",
    ),
    "start": ("From", "开始日期"),
    "end": ("To (inclusive)", "结束日期（含）"),
    "metrics": ("What should it measure?", "统计哪些指标？"),
    "metric": ("Metrics", "指标"),
    "groups": ("How should it be grouped?", "如何分组？"),
    NO_GROUPING: ("no grouping", "不分组"),
    "date_field": ("Which date should it go by?", "以哪个日期为准？"),
    "order": ("How are dates such as {} written?", "{} 这样的日期是什么顺序？"),
    "day": ("day, month, year", "日、月、年"),
    "month": ("month, day, year", "月、日、年"),
}
Step = Literal["ask_period", "ask_metrics", "ask_grouping", "ask_date_field", "compute"]


class State(TurnState, total=False):
    plan: Plan
    ambiguous_date: str | None
    database: str | None  # chosen by USE, for the rest of the thread


def _chinese(state: State) -> bool:
    return is_chinese(question_text(state))


def _say(state: State, key: str) -> str:
    return _WORDING[key][_chinese(state)]


async def _choose(question: str, options: dict[str, str]) -> str:
    listed = [Option(value=value, label=text) for value, text in options.items()]
    return await ask(Choice(question=question, options=listed))


async def _fill_in(
    state: State, topic: str, properties: dict[str, Any], required: list[str], **more: Any
) -> Any:
    form = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    context = {"table": state["plan"]["table"]}
    return await ask(MultiFieldRequest(question=_say(state, topic), context=context, form=form), **more)


def next_step(state: State) -> Step:
    plan = state["plan"]
    if "period" not in plan:
        return "ask_period"
    if "metrics" not in plan:
        return "ask_metrics"
    if "groups" not in plan:
        return "ask_grouping"
    return "ask_date_field" if needs_dates(plan) and "date_field" not in plan else "compute"


def after_compute(state: State) -> Literal["ask_date_order", "finish"]:
    return "ask_date_order" if state["ambiguous_date"] else "finish"


async def choose_table(state: State) -> Update:
    message = Addressed.read(question_text(state))
    request, database = message.text, message.database or state.get("database")
    if len(request) > LONGEST_REQUEST:
        raise Problem(f"A report request may have up to {LONGEST_REQUEST:,} characters.")
    schema = (await read_schema(Chosen(database=database))).value
    if not schema.tables:
        raise Problem("This database has no tables to report on.")
    table = await in_thread(find_table, request, schema)
    table = table or await _choose(_say(state, "table"), {name: name for name in schema.tables})
    return {"plan": Plan(table=table), "database": database}


async def read_request(state: State) -> Update:
    text, table = Addressed.read(question_text(state)).text, state["plan"]["table"]
    plan = (await plan_report(Request(request=text, table=table, database=state.get("database")))).value
    if len(plan.get("groups", [])) > MOST_GROUPS:
        names = ", ".join(label(group, False) for group in plan["groups"])
        raise Problem(f"A report can be grouped by up to {MOST_GROUPS} things, and this names: {names}.")
    if "metrics" not in plan and not fields_of(plan, "measure"):
        plan["metrics"] = [COUNT]
    return {"plan": plan}


def _period(answer: dict[str, Any]) -> list[str | None]:
    try:
        ends = [date.fromisoformat(answer[end]) if answer.get(end) else None for end in ("start", "end")]
    except ValueError as error:
        raise Problem("Write each date as YYYY-MM-DD.") from error
    if ends[0] and ends[1] and ends[0] > ends[1]:
        raise Problem("The time range ends before it starts.")
    return [str(end) if end else None for end in ends]


async def ask_period(state: State) -> Update:
    ends = {end: {"type": "string", "format": "date", "title": _say(state, end)} for end in ("start", "end")}
    answer = await _fill_in(state, "period", ends, [], check=_period)
    return {"plan": state["plan"] | {"period": _period(answer)}}


async def ask_metrics(state: State) -> Update:
    plan = state["plan"]
    metrics = [COUNT, *(f"{how}:{field}" for field in fields_of(plan, "measure") for how in AGGREGATES)]
    # The labels are the values, so that any client's form is readable.
    by_label = {label(metric, _chinese(state)): metric for metric in metrics}
    listing = {
        "type": "array",
        "title": _say(state, "metric"),
        "items": {"type": "string", "enum": list(by_label)},
        "minItems": 1,
        "uniqueItems": True,
        "default": list(by_label)[:1],
    }
    answer = await _fill_in(state, "metrics", {"metrics": listing}, ["metrics"])
    return {"plan": plan | {"metrics": [by_label[name] for name in answer["metrics"]]}}


async def ask_grouping(state: State) -> Update:
    plan = state["plan"]
    groups = [f"per:{unit}" for unit in BUCKETS if fields_of(plan, "date")]
    groups += [f"by:{field}" for field in fields_of(plan, "category")]
    options = {group: label(group, _chinese(state)) for group in groups}
    chosen = await _choose(_say(state, "groups"), options | {NO_GROUPING: _say(state, NO_GROUPING)})
    return {"plan": plan | {"groups": [] if chosen == NO_GROUPING else [chosen]}}


async def ask_date_field(state: State) -> Update:
    plan = state["plan"]
    chosen = await _choose(_say(state, "date_field"), {name: name for name in fields_of(plan, "date")})
    return {"plan": plan | {"date_field": chosen}}


async def ask_date_order(state: State) -> Update:
    question = _say(state, "order").format(state["ambiguous_date"])
    first = await _choose(question, {part: _say(state, part) for part in ("day", "month")})
    return {"plan": state["plan"] | {"day_first": first == "day"}}


async def compute(state: State) -> Update:
    plan = state["plan"]
    done = (await compute_report(Planned(plan=dict(plan), database=state.get("database")))).value
    if done.found is None:
        return {"ambiguous_date": done.dates.ambiguous}
    answer = await in_thread(report_reply, plan, done.dates, done.sql, done.found, _chinese(state))
    return answer | {"ambiguous_date": None}
