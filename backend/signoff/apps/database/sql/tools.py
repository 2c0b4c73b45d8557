"""The team's database as tools that read and one action that writes."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from signoff.approvals import Action, Effect
from signoff.apps.database.engines import Database, Limits, open_database
from signoff.apps.database.engines.relevance import outline_schema, rank_tables, spelled_values
from signoff.apps.database.engines.schema import Schema
from signoff.apps.database.engines.values import Rows
from signoff.apps.database.questions import SqlApproval
from signoff.apps.database.settings import DatabaseSettings
from signoff.sources import Sources
from signoff.tools import tool


class Sql(BaseModel):
    sql: str = Field(min_length=1)


class Topic(BaseModel):
    question: str


class Nothing(BaseModel):
    pass


@dataclass(frozen=True)
class Briefing:
    """What a model needs to know of the database to answer one question."""

    dialect: str
    schema: str
    values: list[str]


def team_database(sources: Sources) -> Database:
    settings = DatabaseSettings.current()
    return open_database(
        sources.database, sources.folder, Limits(settings.sql_timeout, settings.sql_max_rows)
    )


def backstop() -> float:
    """The database stops a slow statement itself; this is for a server that has gone silent."""
    return 4 * DatabaseSettings.current().sql_timeout + 10


@tool(timeout=backstop, summary=lambda rows: {"rows": len(rows.rows), "truncated": rows.truncated})
def run_query(args: Sql, sources: Sources) -> Rows:
    return team_database(sources).read(args.sql)


@tool(timeout=backstop, summary=lambda schema: {"tables": len(schema.tables)})
def read_schema(args: Nothing, sources: Sources) -> Schema:
    return team_database(sources).schema()


@tool(timeout=backstop, summary=lambda briefing: briefing.schema)
def find_tables(args: Topic, sources: Sources) -> Briefing:
    database = team_database(sources)
    schema = database.schema()
    ranked = rank_tables(schema, args.question)
    values = spelled_values(database, ranked, args.question)
    return Briefing(schema.dialect, outline_schema(schema, ranked, args.question), values)


@tool(timeout=backstop)
def try_change(args: Sql, sources: Sources) -> str:
    """Rolled back: it shows a model's mistakes before a person is asked."""
    return team_database(sources).preview(args.sql).summary


def _describe(args: Sql, sources: Sources) -> SqlApproval:
    preview = team_database(sources).preview(args.sql)
    shown = {"sql": args.sql, "risk_level": preview.risk, "preview": preview.details}
    return SqlApproval.model_validate({"question": f"{preview.summary}?", **shown, "seal": preview.seal})


def _perform(args: Sql, effect: Effect) -> dict[str, Any]:
    return team_database(effect.sources).apply(args.sql, effect.signed["seal"], effect.key, effect.remember)


def _recover(args: Sql, effect: Effect) -> dict[str, Any] | None:
    return team_database(effect.sources).recover(effect.signed["seal"], effect.key, effect.memo)


EXECUTE_SQL = Action(
    name="execute_sql", arguments=Sql, describe=_describe, perform=_perform, recover=_recover
)
