"""Tells typed SQL from plain words, cheaply: "Delete the old orders" starts like SQL and is not."""

import re

_FENCE = re.compile(
    r"(?:```|~~~)[`~]*+(?:[\w-]*+[ \t]*+\r?\n|sql )?(.*[^`~])(?:`{3,}|~{3,})|`([^`]+)`", re.I | re.S
)
_LEADING = re.compile(r"(?:[\s;(\ufeff]++|--[^\n]*+|/\*.*?\*/)*+", re.S)
_QUOTED = re.compile(r"""'[^']*+'|"[^"]*+"|--[^\n]*+|/\*.*?(?:\*/|$)""", re.S)
_PROSE = re.compile(r"(?i)(?<![\w.])(?:the|me|please|which|whose|that|those|my|our|every)(?![\w.])")
_SQL_MARKS = re.compile(r"[*=;；(<>]")
_NAME = r"""(?:[\w$.]++|"[^"]*+"|`[^`]*+`|\[[^\]]*+\])++"""
_END = r"\s*+(?:[;；]|--|/\*|$)"
_OBJECT = (
    r"(?:table|index|view|trigger|schema|sequence|type|domain|database|function|procedure|extension|role"
    r"|user|rule|policy|system|server|owned|tablespace|publication|subscription)\b"
)
_SHAPES = (
    r"select\b",
    r"values\s*\(",
    rf"table\s+{_NAME}{_END}",
    rf"with\s+(?:recursive\s+)?{_NAME}\s*(?:\([^)]*\)\s*)?as\s*(?:(?:not\s+)?materialized\s*)?\(",
    r"(?:insert|replace|merge)\s+(?:or\s+\w+\s+)?into\b",
    rf"update\s+(?:or\s+\w+\s+|only\s+)?{_NAME}\s*(?:(?:as\s+)?{_NAME}\s+){{0,3}}set\b",
    r"delete\s+from\b",
    rf"(?:create|alter|drop)\s+(?:(?:or|replace|unique|temp\w*|virtual|materialized|unlogged)\s+)*{_OBJECT}",
    rf"truncate\s+(?:table\s+|only\s+)*{_NAME}(?:{_END}|\s*,|\s+(?:cascade|restart|restrict|continue)\b)",
    r"comment\s+on\s+(?:table|column|view|index)\b",
    r"explain\s*(?:\(|(?:(?:query|plan|analy[sz]e|verbose)\s+)*(?:select|with|insert|update|delete)\b)",
    r"pragma\s",
    # In capitals, a verb alone is enough: a slip then gets the database's own message.
    r"(?-i:INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|TRUNCATE|COPY|SET|RESET|SHOW(?!\s+(?i:tables))|ANALYZE|ATTACH"
    r"|DETACH|BEGIN|ROLLBACK|RELEASE|LOCK|GRANT|REVOKE|CALL|PREPARE|EXECUTE|NOTIFY|LISTEN|CLUSTER|DISCARD)\s",
    r"(?:attach|detach)\s+(?:database\b|['\"(])",
    rf"copy\s+(?:\(|{_NAME}\s*(?:\([^)]*\)\s*)?(?:to|from)\s+(?:'|std|program))",
    r"(?:vacuum|reindex|savepoint)\b",
    rf"(?:begin|commit|rollback|abort|end|analy[sz]e|checkpoint){_END}",
    r"(?:begin|start|commit|rollback|end|set|prepare)\s+(?:transaction|immediate|exclusive|deferred|work)\b",
    r"(?:grant|revoke)\s+(?:all|select|insert|update|delete|usage)\b",
    r"set\s+(?:role\b|session\b|local\b|search_path\b|[\w.]+\s*=|\w+_\w+\s+to\b)",
    r"(?:do\s+(?:\$|')|call\s+[\w.]+\(|lock\s+table\b|load\s+'|refresh\s+materialized\b)",
    rf"show\s+(?:time\s*zone|datestyle|work_mem){_END}",
    rf"show\s+(?:server|search|max|default|transaction|statement|shared)_\w+{_END}",
)
_STARTS_AS_SQL = re.compile("|".join(_SHAPES), re.I)


def unwrap(message: str) -> str:
    """The message without the Markdown code fence that pasted SQL often comes in."""
    text = message.strip().lstrip("\ufeff")
    fenced = _FENCE.fullmatch(text)
    return (fenced[1] or fenced[2] or "").strip() if fenced else text


def is_sql(message: str) -> bool:
    """Whether a message is meant as a SQL statement, valid or not."""
    text = unwrap(message)
    leading = _LEADING.match(text)
    if not _STARTS_AS_SQL.match(text, leading.end() if leading else 0):
        return False
    code = _QUOTED.sub(" ", text)
    return bool(_SQL_MARKS.search(code)) or not _PROSE.search(code)


def could_be_prose(sql: str) -> bool:
    """Some sentences, such as "Select customers from Brazil", are valid SQL too."""
    return not _SQL_MARKS.search(sql) and not sql.split(maxsplit=1)[0].isupper()
