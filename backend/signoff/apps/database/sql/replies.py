"""What the `sql` graph says."""

from signoff.approvals import Outcome
from signoff.apps.database.engines.preview import count_rows
from signoff.apps.database.engines.schema import Schema
from signoff.apps.database.engines.values import Rows
from signoff.apps.database.sql.tools import Sql
from signoff.errors import Problem, Refused
from signoff.redaction import redact
from signoff.workflow import Update, as_code, as_text, reply

_LISTED_TABLES = 60
_SPOKEN_CHARACTERS = 300


def _with_sql(text: str, sql: str) -> str:
    return f"{text}\n\n{as_code(sql, 'sql')}"


def _summary(found: Rows, chinese: bool) -> str:
    count = len(found.rows)
    if found.truncated:
        if chinese:
            return f"结果超出上限，仅显示前 {count:,} 行。请缩小查询范围。"
        return (
            f"The result hit its limit and was cut off after {count_rows(count)}. Narrow the query for more."
        )
    if not count:
        return "没有符合条件的行。" if chinese else "No rows match."
    # A short answer is given in the message itself.
    if count == 1:
        pairs = zip(found.columns, found.rows[0], strict=True)
        spoken = ", ".join(f"{name}: {'NULL' if value is None else value}" for name, value in pairs)
        if len(spoken) <= _SPOKEN_CHARACTERS:
            return as_text(" ".join(spoken.split()))
    return f"共 {count:,} 行。" if chinese else f"Found {count_rows(count)}."


def rows_reply(results: list[Rows], sql: str, chinese: bool) -> Update:
    """Of several queries, the last gives the result's own table."""
    *earlier, last = results
    if not earlier:
        return reply(_with_sql(_summary(last, chinese), sql), sql=sql, **last.as_result())
    text = "\n".join(f"{number}. {_summary(found, chinese)}" for number, found in enumerate(results, 1))
    tables = [found.as_result() for found in earlier]
    return reply(_with_sql(text, sql), sql=sql, earlier=tables, **last.as_result())


def problem_reply(problem: Problem, sql: str, lead: str = "") -> Update:
    status = "refused" if isinstance(problem, Refused) else "failed"
    return reply(_with_sql(lead + as_text(redact(problem.message)), sql), status, sql=sql, code=problem.code)


def outcome_reply(outcome: Outcome[Sql], chinese: bool) -> Update:
    text, result = as_text(outcome.message), outcome.result
    if "rows_changed" in result:
        by, rows = as_text(outcome.decided_by), result["rows_changed"]
        text = (
            f"{by} 已批准，更改了 {rows:,} 行。"
            if chinese
            else f"Approved by {by}: {count_rows(rows)} changed."
        )
    elif outcome.status not in ("done", "unknown"):
        result = {"rows_changed": 0} | ({} if outcome.decided_by else {"reason": redact(outcome.message)})
    return reply(_with_sql(text, outcome.arguments.sql), outcome.status, sql=outcome.arguments.sql, **result)


def tables_reply(schema: Schema, chinese: bool, closing: str = "", status: str = "done") -> Update:
    tables = list(schema.tables.values())
    names = ", ".join(as_text(table.name) for table in tables[:_LISTED_TABLES])
    names += ", …" if len(tables) > _LISTED_TABLES else ""
    if chinese:
        text = f"数据库中有 {len(tables):,} 张表：{names}"
    else:
        text = (
            f"Tables in this database ({len(tables):,}): {names}."
            if tables
            else "This database has no tables."
        )
    rows = [[table.name, ", ".join(column.name for column in table.columns)] for table in tables]
    return reply(
        f"{text}\n\n{closing}".strip(), status, columns=["table", "columns"], rows=rows, truncated=False
    )
