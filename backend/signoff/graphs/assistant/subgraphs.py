"""The other graphs as specialists."""

import re

from signoff.blocking import in_thread
from signoff.database.typed import could_be_prose, is_sql, unwrap
from signoff.errors import Problem
from signoff.graphs.assistant.weather.wording import may_be_about_weather
from signoff.graphs.coder.graph import graph as coder
from signoff.graphs.dispatch.graph import graph as dispatch
from signoff.graphs.dispatch.routing.commands import read_command, reports_progress
from signoff.graphs.dispatch.routing.rules import plainly_for_dispatch, route_by_rules
from signoff.graphs.map.graph import graph as map_graph
from signoff.graphs.report.graph import graph as report
from signoff.graphs.research.graph import graph as research
from signoff.graphs.sql.graph import graph as sql
from signoff.graphs.sql.tools import team_database
from signoff.graphs.writer.graph import graph as writer
from signoff.supervisor import Specialist
from signoff.workflow import current_turn

GRID_CHARS = 300  # enough to tell a grid question; dispatch itself reads all of it
_PLEASE = (
    r"(?i)^(?:please |(?:can|could|would) you (?:please )?|(?:i|we) (?:need|want) (?:you )?to |help me )*"
)
_MAKE = (
    r"(?:write|draft|create|generate|make|compose|prepare|give me)\b"
    r"(?: (?!about\b|on\b|for\b)[\w+#'-]+){0,4}? "
)
_ABOUT_DATA = re.compile(
    r"(?i)\b(?:how many|list|show|count|which|total|average|top|most|update|set|delete|remove|add|change)\b"
)
_GROUPED = re.compile(r"(?i)\b(?:count|sum|total|average|number of)\b.* (?:by|per) \w")
_STAYS_IN_THE_CONTROL_ROOM = re.compile(r"(?i)\b(?:warnings?|alerts?|load shedding)\b|预警|甩负荷")
_RULE = re.compile(
    r"(?i)\b(?:how (?:often|long|soon|quickly)|procedures?|polic(?:y|ies)|manuals?|handbook|documents?"
    r"|must|allowed|required|who (?:may|can)|what is an?)\b|多久|多长时间|规程|规定|制度|必须|要求"
    r"|什么是"
)


def _is_typed_sql(message: str) -> bool:
    """ "Select a colour for me" is left to the other rules."""
    text = unwrap(message)
    return is_sql(message) and not (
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


def _asks_for_a_rule(words: str) -> bool:
    """How often transformers are inspected is in the documents; when Transformer 1 was is in the grid."""
    return bool(_RULE.search(words)) and not re.search(r"\d", words)


def _is_about_the_grid(words: str) -> bool:
    if read_command(words).verb == "confirm":
        return True
    return plainly_for_dispatch(words[:GRID_CHARS]) and not _asks_for_a_rule(words)


def _may_be_about_the_grid(words: str) -> bool:
    routing = route_by_rules(words[:GRID_CHARS])
    elsewhere = routing.route == ["weather"] or may_be_about_weather(words) or _asks_for_a_rule(words)
    return routing.plain and not elsewhere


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
    long_requests=True,
)
REPORT = Specialist(
    "report",
    "a chart or a report of figures from the database",
    report,
    examples=["How have repair costs moved month by month?"],
    claims=re.compile(
        rf"{_PLEASE}(?:(?:chart|plot|graph) (?!of\b)|report (?:on|of)\b.* (?:by|per) |"
        rf"(?:{_MAKE}|(?:show me |draw )?an? (?:\w+ )?)"
        r"(?:chart|plot|(?<!weather )report(?:\b.* (?:by|per)|(?=\W*$)))\b)|报表|图表|柱状图|折线图|趋势图"
    ).search,
    might=_sums_up_a_table,
    long_requests=True,
)
MAP = Specialist(
    "map",
    "shows places or equipment on a map",
    map_graph,
    claims=re.compile(
        r"(?i)\b(?:on|in|open|show(?: me)?|draw) (?:the|a|this|my) map\b|^map\b|\b(?:in|current) "
        r"(?:the |this |my )?view(?:port)?\b(?! of)|地图"
    ).search,
    long_requests=True,
)
DISPATCH = Specialist(
    "dispatch",
    "the power grid: lines, buses, transformers, loading, faults, storm risk and switching orders",
    dispatch,
    examples=["Who goes dark if we lose that feeder?"],
    claims=_is_about_the_grid,
    follows=lambda words: reports_progress(words) or _STAYS_IN_THE_CONTROL_ROOM.search(words),
    hands_back=True,
    might=_may_be_about_the_grid,
    long_requests=True,
    remembers=("focus", "last_tasks", "last_order"),
)
CODER = Specialist(
    "coder",
    "writes or changes program code",
    coder,
    examples=["I need something in Python that renames files"],
    takes_whole=lambda message: message.startswith("```") and not is_sql(message),
    remembers=("code",),
    claims=re.compile(
        rf"{_PLEASE}(?:{_MAKE}|(?:fix|refactor|debug|implement|review) (?:[\w+#]+ ){{0,3}})"
        r"(?:code|function|script|program|regex|unit tests?|(?:python|java|typescript) class)\b"
        r"|写.{0,20}(?:代码|函数|脚本|程序)"
    ).search,
    long_requests=True,
)
RESEARCH = Specialist(
    "research",
    "researches a topic in depth, and writes a report with sources",
    research,
    claims=re.compile(
        rf"{_PLEASE}(?:research\b|do (?:some )?research|{_MAKE}(?:research|cited) report)|^(?:请|帮我)*"
        r"(?:调研|研究一下)"
    ).search,
    long_requests=True,
)
WRITER = Specialist(
    "writer",
    "writes a long document from an outline",
    writer,
    claims=re.compile(
        rf"{_PLEASE}{_MAKE}(?:article|document|guide|manual|memo|essay|proposal|briefing|white ?paper"
        r"|blog post|(?<!research )(?<!cited )(?<!weather )report (?:on|about)(?!.* (?:by|per) ))\b"
        r"|(?:写|起草).{0,30}(?:文章|文档|方案|指南|手册|报告)"
    ).search,
    long_requests=True,
)
