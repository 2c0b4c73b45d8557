"""The specialists of the database app."""

import re

from signoff.apps.assistant.specialists.phrases import MAKE, PLEASE
from signoff.apps.assistant.specialists.stock import STOCK
from signoff.apps.database.databases import Addressed, team_database
from signoff.apps.database.engines.typed import could_be_prose, is_sql, unwrap
from signoff.apps.database.report.graph import graph as report
from signoff.apps.database.sql.graph import graph as sql
from signoff.apps.database.undoing import is_undo
from signoff.blocking import in_thread
from signoff.errors import Problem
from signoff.supervisor import Specialist
from signoff.workflow import current_turn

_ABOUT_DATA = re.compile(
    r"(?i)\b(?:how many|list|show|count|which|total|average|top|most|update|set|delete|remove|add|change)\b"
)
_GROUPED = re.compile(r"(?i)\b(?:count|sum|total|average|number of)\b.* (?:by|per) \w")


def _is_typed_sql(message: str) -> bool:
    """ "Select a colour for me" is left to the other rules."""
    addressed = Addressed.read(unwrap(message))
    text = unwrap(addressed.text)
    if is_undo(text) or (addressed.database and not text and ("USE" in message or ";" in message)):
        return True
    return is_sql(text) and not (
        could_be_prose(text) and re.match(r"(?i)select\b(?!.*\bfrom\b)\s*\D", text, re.DOTALL)
    )


async def _names_a_table(words: str) -> bool:
    if not _ABOUT_DATA.search(words):
        return False
    sources, said = (await current_turn()).sources, f" {' '.join(re.findall('[a-z0-9]+', words.lower()))} "
    try:
        tables = await in_thread(lambda: team_database(sources).schema().tables)
    except Problem:
        return False
    names = (name.rpartition(".")[2].lower().replace("_", " ").removesuffix("s") for name in tables)
    return any(f" {name} " in said or f" {name}s " in said for name in names)


async def _sums_up_a_table(words: str) -> bool:
    return bool(_GROUPED.search(words)) and await _names_a_table(words)


SQL = Specialist(
    "sql",
    "looks up or changes records in the team's database",
    sql,
    examples=["Which crew closed the most work orders?"],
    takes_whole=_is_typed_sql,
    claims=re.compile(
        r"(?i)\b(?:in|from|query) (?:the|our|my) (?:database|db)\b|\b(?:in|from) the \w+ table\b"
        r"(?<!periodic table)"
        r"|^(?:show|list|what|which)(?: me| all| the)* tables\b|^(?-i:SELECT|UPDATE|INSERT|DELETE) "
        r"|数据库[里中]|哪些表"
    ).search,
    might=_names_a_table,
    remembers=["database"],
    long_requests=True,
)
REPORT = Specialist(
    "report",
    "a chart or a report of figures from the database",
    report,
    examples=["How have repair costs moved month by month?"],
    claims=re.compile(
        rf"{PLEASE}(?:(?:chart|plot|graph) (?!of\b)|report (?:on|of)\b.* (?:by|per) |"
        rf"(?:{MAKE}|(?:show me |draw )?an? (?:\w+ )?)"
        r"(?:chart|plot|(?<!weather )report(?:\b.* (?:by|per)|(?=\W*$)))\b)|报表|图表|柱状图|折线图|趋势图"
    ).search,
    might=_sums_up_a_table,
    long_requests=True,
)
SPECIALISTS = (REPORT, STOCK, SQL)
