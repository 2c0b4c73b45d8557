"""The `stock` specialist: parts and quantities, from whichever table of the team's database holds them."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from signoff.apps.database.databases import team_database
from signoff.apps.database.engines.schema import Column, Schema, Table
from signoff.apps.database.sql.tools import backstop
from signoff.blocking import in_thread
from signoff.errors import Problem
from signoff.language import Say, language_of
from signoff.sources import Sources
from signoff.supervisor import Specialist
from signoff.tools import tool
from signoff.workflow import TurnState, Update, as_text, current_turn, question_text, reply

LISTED = 30
MOST_TERMS = 12
# For each role, the names that a column may have, best first.
_QUANTITY = (
    r"(?:quantity|qty|units|stock)?(?:onhand|instock|available)|stock(?:level|qty|quantity)?|quantity"
    r"|qty|库存量?|数量"
)
_NAME = r"(?:part|item|product|material)?(?:name|title)|part|item|product|description|名称|品名"
_REORDER = r"reorder(?:level|point)|min(?:imum)?(?:stock|quantity|qty|level)|安全库存"
_PLACE = r"warehouse|location|store|bin|仓库"
_OTHER = r"category|type|kind|sku|code|part(?:no|number)|类别|型号"
_STOCK_TABLE = re.compile(r"(?i)stock|inventor|part|spare|product|material|item|库存|备件|物料")
_FILLER_WORDS = """
    a about all an any anything are at available be below by can check could count current currently do does
    email enough find for from get give got hand has have how i in inventory is it item items its know left
    level levels like list look low mail many me much need needs now number of on our out part parts please
    quantities quantity remain remaining reorder reordering right running s see send shelf shelves short
    show spare spares still stock stocked store tell the there to today under up us want warehouse we what
    whats which with you
"""
_FILLER = set(_FILLER_WORDS.split())
_FILLER_ZH = re.compile(
    r"请问?|帮我|查询|查看|查|一下|我们|仓库里?|库存量?|存货|备件|配件|还有|还剩|剩余?|多少|有没有|哪些"
    r"|快?用完了?|不够|数量|情况|不足|缺货|需要|补货|现在|目前|所有|[的有几个吗呢是把将那]"
)
_IN_ENGLISH = {
    "熔断器": "fuse", "保险丝": "fuse", "绝缘子": "insulator", "避雷器": "arrester", "断路器": "breaker",
    "电缆接头": "cable", "电缆": "cable", "继电器": "relay", "变压器": "transformer",
}  # fmt: skip
_LOW = re.compile(r"(?i)\b(?:low|reorder\w*|short|running out)\b(?![- ]voltage)|用完|不够|不足|补货|缺货")
_ABOUT_STOCK = re.compile(
    r"(?i)\b(?:in|out of|low|on|our|check(?: the)?|much) stock\b|\bstock "
    r"(?:of|levels?|for|check|count)\b|\binventory\b"
    r"|^(?:\w+ ){0,2}stock$|\bhow many spare|\bspares\b|\b(?:in the (?:warehouse|stores?)|on hand)$"
    r"|\bneeds? reordering|\brunning (?:low on|out of) anything|库存|存货|备件.{0,6}(?:用完|不够|不足)"
)
_NOT_A_LOOK_UP = re.compile(
    r"(?i)\b(?:market|exchange|prices?|shares?|invest\w*|buy|sell|trading|dow|nasdaq|chicken|photos?"
    r"|value|worth)\b"
    r"|^(?:please )?(?:set|update|change|add|remove|delete|reduce|increase|why|how (?:do|to|often))\b|股"
    r"|改为|设为"
)


@dataclass(frozen=True)
class Shelf:
    table: Table
    columns: dict[str, Column]  # by role
    searched: list[Column]


class Lookup(BaseModel):
    wanted: list[list[str]]  # for each kind of part, the words that name it
    low_only: bool


@dataclass(frozen=True)
class Stock:
    items: list[dict[str, Any]]
    unmatched: list[str]
    truncated: bool


def _named(table: Table, pattern: str) -> list[Column]:
    return [each for each in table.columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", each.name.lower()))]


def _shelf(schema: Schema) -> Shelf:
    shelves = []
    for table in schema.tables.values():
        roles = {"name": _NAME, "quantity": _QUANTITY, "reorder_level": _REORDER, "location": _PLACE}
        columns = {role: found[0] for role, pattern in roles.items() if (found := _named(table, pattern))}
        is_sales = re.search(r"(?i)order|invoice|sale|movement", table.name)
        if {"name", "quantity"} <= columns.keys() and not is_sales:
            shelves.append(Shelf(table, columns, _named(table, f"{_NAME}|{_PLACE}|{_OTHER}")))
    if not shelves:
        raise Problem("The database has no table with a name and a quantity for each part.", code="no_stock")
    return max(shelves, key=lambda shelf: (bool(_STOCK_TABLE.search(shelf.table.name)), len(shelf.columns)))


def _stem(word: str) -> str:
    """Short enough to begin both the singular and the plural."""
    return re.sub(r"(?<=\w{3})(?:ies|y|(?:(?<=[sx])|(?<=[cs]h))es|(?<!s)s)$", "", word)


def read_request(request: str) -> Lookup:
    text = re.sub(r"\S+@\S+", " ", request[:1000].lower())
    # "100 A" is a rating, and its "a" is no article.
    text = re.sub(r"(?<=\d) (?=(?:a|k?va?|mm2?)\b)", "", _FILLER_ZH.sub(" ", text))
    groups = [
        [word for word in re.findall(r"[a-z0-9]+(?:\.\d\w*)?|[^\W\da-z_]+", part) if word not in _FILLER]
        for part in re.split(r"\b(?:and|or)\b|[,，、和]", text)
    ]
    return Lookup(wanted=[group for group in groups if group], low_only=bool(_LOW.search(request)))


def _has(term: str, text: str) -> bool:
    if term.isascii():
        spaced = re.sub(r"(?<=\d)(?=[a-z])", " ?", re.escape(_stem(term)))
        return bool(re.search(rf"(?<![a-z0-9]){spaced}(?!\d)", text))
    return term in text or (term in _IN_ENGLISH and _has(_IN_ENGLISH[term], text))


def _query(shelf: Shelf, lookup: Lookup) -> str:
    """Terms hold only letters, digits and dots, so they can stand in a literal."""
    text = " || ' ' || ".join(f"COALESCE(LOWER(CAST({each.sql} AS TEXT)), '')" for each in shelf.searched)
    terms = {_stem(term) for group in lookup.wanted for term in group}
    terms |= {_IN_ENGLISH[term] for term in terms & _IN_ENGLISH.keys()}
    likes = (f"REPLACE({text}, ' ', '') LIKE '%{term}%'" for term in sorted(terms)[: 2 * MOST_TERMS])
    score = " + ".join(f"CASE WHEN {like} THEN 1 ELSE 0 END" for like in likes)
    columns = ", ".join(column.sql for column in shelf.columns.values())
    where, order = (f"WHERE {score} > 0", f"{score} DESC, 1") if score else ("", "1")
    return f"SELECT {columns}, {text} FROM {shelf.table.sql} {where} ORDER BY {order}"


def _is_low(item: dict[str, Any]) -> bool:
    return float(item["quantity"] or 0) <= float(item.get("reorder_level") or 0)


@tool(timeout=backstop, summary=lambda stock: {"parts": len(stock.items), "unmatched": stock.unmatched})
def check_stock(args: Lookup, sources: Sources) -> Stock:
    database = team_database(sources)
    shelf = _shelf(database.schema())
    found = database.read(_query(shelf, args))
    texts = [str(row[-1]) for row in found.rows]
    chosen: set[int] = set()
    unmatched = []
    for group in args.wanted or [[]]:
        known = [term for term in group if any(_has(term, text) for text in texts)]
        rows = {at for at, text in enumerate(texts) if all(_has(term, text) for term in known)}
        if group and not (known and rows):
            unmatched.append(" ".join(group))
        else:
            unmatched += [term for term in group if term not in known]
            chosen |= rows
    items = [dict(zip(shelf.columns, found.rows[at], strict=False)) for at in sorted(chosen)]
    return Stock([item for item in items if _is_low(item) or not args.low_only], unmatched, found.truncated)


def _line(item: dict[str, Any], say: Say) -> str:
    notes = [as_text(item["location"])] if item.get("location") else []
    if item.get("reorder_level") and _is_low(item):
        level = as_text(item["reorder_level"])
        notes.append(say(f"low: reorder at {level}", f"不足，补货点 {level}"))
    quantity = say("not recorded", "未记录") if item["quantity"] is None else as_text(item["quantity"])
    return f"- {as_text(item['name'])}: **{quantity}**" + (f" ({'; '.join(notes)})" if notes else "")


async def stock(state: TurnState) -> Update:
    request = question_text(state)
    say, lookup = language_of(request), read_request(request)
    found = (await check_stock(lookup)).value
    items, lines = found.items, []
    if found.unmatched:
        words = ", ".join(f"“{as_text(words)}”" for words in found.unmatched)
        lines.append(say(f"No part matches {words}.", f"没有与{words}匹配的备件。"))
    total = sum(item["quantity"] for item in items if isinstance(item["quantity"], int | float))
    if items:
        kinds = f"{len(items)} {'low ' * lookup.low_only}part{'s' * (len(items) > 1)}"
        lines.append(
            say(
                f"In stock: {round(total, 6)} in all, of {kinds}.",
                f"库存共 {round(total, 6)}，{len(items)} 种。",
            )
        )
        lines.append("\n".join(_line(item, say) for item in items[:LISTED]))
    elif not found.unmatched:
        lines.append(
            say("No part is low.", "没有库存不足的备件。")
            if lookup.low_only
            else say("No parts are listed.", "没有备件记录。")
        )
    result: dict[str, Any] = {"items": items[:LISTED], "total": total, "truncated": found.truncated}
    if len(items) > LISTED:
        lines.append(
            say(
                f"The first {LISTED} are listed; the table has the rest.",
                f"仅列出前 {LISTED} 种，其余见表格。",
            )
        )
        result |= {"columns": list(items[0]), "rows": [list(item.values()) for item in items]}
    if found.truncated:
        lines.append(
            say(
                "More parts match than were read, so this is partial. Name the part more closely.",
                "匹配的备件过多，结果不完整，请缩小范围。",
            )
        )
    return reply("\n\n".join(lines), **result)


async def _names_a_part(words: str) -> bool:
    if not re.search(
        r"(?i)\b(?:do we have|have we got|(?:are|is) left|we have left|running (?:low|out)|are we out of"
        r"|got any|(?:any|is there(?: a)?) spare|on the shel(?:f|ves))\b|还[有剩](?:多少|几)|仓库里",
        words,
    ):
        return False
    lookup, sources = read_request(words), (await current_turn()).sources
    try:
        return not (await in_thread(check_stock.function, lookup, sources)).unmatched
    except Problem:
        return False


STOCK = Specialist(
    "stock",
    "whether we have a spare part, and how many",
    stock,
    claims=lambda words: _ABOUT_STOCK.search(words) and not _NOT_A_LOOK_UP.search(words),
    might=_names_a_part,
    restated=True,
)
