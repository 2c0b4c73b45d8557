"""The steps of the `sql` graph."""

import json
import re
from datetime import date
from itertools import pairwise
from typing import Literal, TypedDict

from pydantic import BaseModel

from signoff.approvals import sign_off
from signoff.apps.database.engines.relevance import likely_spelling
from signoff.apps.database.engines.spelling import respell
from signoff.apps.database.engines.statement import classify
from signoff.apps.database.engines.typed import could_be_prose, is_sql, unwrap
from signoff.apps.database.sql.replies import outcome_reply, problem_reply, rows_reply, tables_reply
from signoff.apps.database.sql.tools import (
    EXECUTE_SQL,
    Nothing,
    Sql,
    Topic,
    find_tables,
    read_schema,
    run_query,
    team_database,
    try_change,
)
from signoff.blocking import in_thread
from signoff.errors import Problem, Refused
from signoff.language import is_chinese
from signoff.llm import NO_MODEL, ModelError, has_model, load_prompt, structured
from signoff.workflow import TurnState, Update, current_turn, history, question_text

REPAIRS = 2
REMEMBERED_TURNS = 3
LONGEST_QUESTION = 8000
_ASKS_FOR_TABLES = re.compile(
    r"(?i)(?:(?:show|list)(?: me)?(?: all)?(?: the)? tables"
    r"|(?:what|which) tables(?: are there| exist| do \w+ have)?"
    r"|\.tables|\\dt|tables|有哪些表|列出所有表)?[\s;.?？。]*"
)
_SHOWN_SQL = re.compile(r"(`{3,})sql\n(.*)\n\1", re.S)
_DIALECTS = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


class Drafted(TypedDict):
    trace_id: str
    sql: str


class State(TurnState, total=False):
    drafted: Drafted  # a model's write; its trace id keeps it out of later turns


class Draft(BaseModel):
    sql: str


def _drafted_sql(state: State) -> str | None:
    drafted = state.get("drafted")
    return drafted["sql"] if drafted and drafted["trace_id"] == state["trace_id"] else None


async def _writes(sql: str) -> bool:
    """False for what cannot be classified too: running it as a query gives the reason, on the record."""
    try:
        sources = (await current_turn()).sources
    except Refused:
        # A state edit routes again outside any run, where there is no team to give the dialect.
        return await in_thread(lambda: any(_is_write(sql, dialect) for dialect in _DIALECTS))
    try:
        return await in_thread(lambda: team_database(sources).classify(sql).writes)
    except Problem:
        return False


def _is_write(sql: str, dialect: str) -> bool:
    try:
        return classify(sql, dialect).writes
    except Problem:
        return False


async def choose_step(state: State) -> Literal["query", "change", "draft", "list_tables"]:
    text = question_text(state)
    if is_sql(text):
        return "change" if await _writes(unwrap(text)) else "query"
    return "draft" if has_model() and not _ASKS_FOR_TABLES.fullmatch(text) else "list_tables"


def after_draft(state: State) -> Literal["change", "finish"]:
    return "change" if _drafted_sql(state) else "finish"


def after_query(state: State) -> Literal["draft", "finish"]:
    misread = state["result"].get("code") == "invalid_sql" and could_be_prose(unwrap(question_text(state)))
    return "draft" if misread and has_model() else "finish"


async def query(state: State) -> Update:
    sql = unwrap(question_text(state))
    found = await run_query(Sql(sql=sql))
    return problem_reply(found.problem, sql) if found.problem else rows_reply(found.value, sql, chinese=False)


async def change(state: State) -> Update:
    text, drafted = question_text(state), _drafted_sql(state)
    outcome = await sign_off(EXECUTE_SQL, Sql(sql=drafted or unwrap(text)))
    return outcome_reply(outcome, chinese=bool(drafted) and is_chinese(text))


async def list_tables(state: State) -> Update:
    text = question_text(state)
    schema, chinese = (await read_schema(Nothing())).value, is_chinese(text)
    if _ASKS_FOR_TABLES.fullmatch(text):
        return tables_reply(schema, chinese)
    hint = (
        "可以直接输入 SQL；用自然语言提问需要模型。"
        if chinese
        else "Type SQL, or set a model to ask in plain words."
    )
    reason = "No model is set, so the question was not turned into SQL."
    return tables_reply(schema, chinese, f"{hint} {NO_MODEL}") | {"degraded": [reason]}


def _earlier_turns(state: State) -> list[tuple[str, str]]:
    """Each earlier request with the SQL that answered it. The model sees none of the rows."""
    said = history(state, most_chars=6000)
    turns = [
        [("user", request), ("assistant", json.dumps({"sql": shown[2]}, ensure_ascii=False))]
        for (role, request), (_, answer) in pairwise(said)
        if role == "user" and (shown := _SHOWN_SQL.search(answer))
    ]
    return [line for turn in turns[-REMEMBERED_TURNS:] for line in turn]


async def draft(state: State) -> Update:
    """A query is answered here. A write is only tried, and goes on to `change` for its approval."""
    text = question_text(state)
    chinese = is_chinese(text)
    if len(text) > LONGEST_QUESTION:
        raise Problem(f"A question in plain words may have up to {LONGEST_QUESTION:,} characters.")
    try:
        answer = await _draft_and_repair(state, text)
    except ModelError as error:
        schema = (await read_schema(Nothing())).value
        hint = (
            "模型没有给出答案。仍可直接输入 SQL。"
            if chinese
            else "The model gave no answer. Typed SQL still works."
        )
        return tables_reply(schema, chinese, hint, "failed") | {"degraded": [error.message]}
    if answer:
        return answer
    hint = (
        "这些表似乎无法回答这个问题。"
        if chinese
        else "The model found no way to answer that from these tables."
    )
    return tables_reply((await read_schema(Nothing())).value, chinese, hint, "failed")


async def _try(state: State, sql: str) -> Update | Problem:
    if await _writes(sql):
        tried = await try_change(Sql(sql=sql))
        return tried.problem or {"drafted": Drafted(trace_id=state["trace_id"], sql=sql)}
    found = await run_query(Sql(sql=sql))
    return found.problem or rows_reply(found.value, sql, is_chinese(question_text(state)))


async def _draft_and_repair(state: State, text: str) -> Update | None:
    dialogue = _earlier_turns(state)
    briefing = (
        await find_tables(Topic(question=" ".join([text, *(line for _, line in dialogue[-2:])])))
    ).value
    dialect = _DIALECTS[briefing.dialect]
    values = f"Stored values: {', '.join(briefing.values)}." if briefing.values else ""
    system = load_prompt(
        __file__, "draft", dialect=dialect, schema=briefing.schema, today=date.today(), values=values
    )
    message = text
    for repairs in range(REPAIRS + 1):
        sql = unwrap((await structured("sql", Draft, system, message, history=dialogue)).sql)
        if not sql:
            return None
        tried = await _try(state, sql)
        if isinstance(tried, Problem) and tried.code == "invalid_sql":
            mended = await in_thread(respell, sql, (await read_schema(Nothing())).value)
            if mended != sql:
                sql, tried = mended, await _try(state, mended)
        if not isinstance(tried, Problem):
            return tried
        if tried.code != "invalid_sql":
            return problem_reply(tried, sql)
        if repairs == REPAIRS:
            return problem_reply(tried, sql, f"The model's SQL still failed after {REPAIRS} repairs. ")
        # Given back as its own earlier turn, a small model would only say the same again.
        advice = likely_spelling(tried.message, briefing.schema)
        message = load_prompt(
            __file__, "repair", request=text, sql=sql, error=tried.message[:500], advice=advice
        )
    return None
