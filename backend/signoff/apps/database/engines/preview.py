"""What a write does, for a person to judge, and a seal that holds it to exactly that."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Any, Literal, TypedDict

from signoff.apps.database.engines.schema import Operation, Schema, Table, Trigger, names_in
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.values import Rows, Value, to_json
from signoff.errors import Refused, Stale

SAMPLE_ROWS = 10
SAMPLE_CELL = 2000  # characters
MANY_ROWS = 1000
FEW_ROWS = 10

Risk = Literal["low", "medium", "high"]
Row = tuple[object, ...]


class Seal(TypedDict):
    database: str  # identifies the database, and reveals nothing about it
    digest: str
    seed: int  # random() repeats from it, so `ORDER BY random()` picks the rows that were shown


@dataclass
class TableChange:
    """What a trial run did to one table."""

    table: Table
    counts: dict[Operation, int]
    digest: str = ""  # of the rows as they were, and of their pinned new values
    pairs: list[tuple[Row | None, Row | None]] = field(default_factory=list)  # samples: before, after
    whole: bool = False  # every row of the table is changed

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    def show_altered(self, names: list[str], rows: Iterable[Row]) -> None:
        """Put the altered table's first rows beside the old ones. A dropped column shows as empty."""
        altered = [dict(zip(names, row, strict=True)) for row in rows]
        self.pairs = [
            (before, tuple(after.get(column.name) for column in self.table.columns))
            for (before, _), after in zip(self.pairs, altered, strict=False)
        ]


@dataclass
class Trial:
    """What a write did in a transaction that is still open."""

    statement: Statement
    schema: Schema
    rows_changed: int
    direct: list[TableChange]  # on the tables that the statement names
    indirect: list[TableChange]
    triggers: list[tuple[Table, Trigger]]
    returned: Rows = field(default_factory=Rows)
    consequences: list[str] = field(default_factory=list)  # told to the person, and sealed
    remarks: list[str] = field(default_factory=list)  # only told

    def digest(self) -> str:
        changes = [
            (change.table.name, change.table.definition, sorted(change.counts.items()), change.digest)
            for change in (*self.direct, *self.indirect)
        ]
        code = [self.schema.with_called_code(trigger.definition) for _, trigger in self.triggers]
        return fingerprint(self.statement.text, self.rows_changed, changes, code, self.consequences)

    def result(self, seal: Seal) -> dict[str, Any]:
        """The result to report once committed. Raises `Stale` if this is not what was signed."""
        if self.digest() != seal["digest"]:
            raise Stale("The affected rows have changed since the preview, so nothing was committed.")
        return {"rows_changed": self.rows_changed} | (
            self.returned.as_result() if self.returned.columns else {}
        )


@dataclass(frozen=True)
class Preview:
    summary: str
    risk: Risk
    details: dict[str, Any]
    seal: Seal


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def require_same_database(seal: Seal, identity: str) -> None:
    if seal["database"] != identity:
        raise Refused("The database setting has changed since this was previewed. Nothing was run.")


def count_rows(rows: int) -> str:
    return f"{rows:,} row" + "s" * (rows != 1)


def build_preview(trial: Trial, identity: str, seed: int) -> Preview:
    changes = [*trial.direct, *trial.indirect]
    # Show the most destructive part; through a view, that is in a table which the statement does not name.
    shown = max(
        [change for change in trial.direct if change.table.kind != "view"] or changes,
        key=lambda change: (change.counts.get("delete", 0), change.counts.get("update", 0)),
        default=None,
    )
    side_effects, notes = _side_effects(trial, shown)
    if shown and shown.whole and shown.rows > 1 and not trial.statement.changes_schema:
        notes.insert(0, f"This changes every row of {shown.table.name}.")
    if not trial.statement.changes_schema and not (
        trial.rows_changed or any(change.rows for change in changes)
    ):
        notes.append("No row matches, so this changes nothing.")
    pairs = shown.pairs if shown else []
    details = {
        "rows_changed": trial.rows_changed,
        "table": shown.table.name if shown else None,
        "operation": _operation(trial.statement),
        "columns": [column.name for column in shown.table.columns] if shown else [],
        "before": [_sample(before) for before, _ in pairs],
        "after": [_sample(after) for _, after in pairs],
        "side_effects": side_effects,
        "notes": [*notes, *trial.consequences, *trial.remarks],
    }
    seal = Seal(database=identity, digest=trial.digest(), seed=seed)
    return Preview(_summary(trial, shown), _risk(trial), details, seal)


def _sample(row: Row | None) -> list[Value] | None:
    if row is None:
        return None
    return [
        f"{value[:SAMPLE_CELL]}…" if isinstance(value, str) and len(value) > SAMPLE_CELL else value
        for value in map(to_json, row)
    ]


def _operation(statement: Statement) -> str:
    upserts = statement.verb == "INSERT" and ("DO", "UPDATE") in pairwise(statement.words)
    return "upsert" if upserts else statement.verb.lower()


def _summary(trial: Trial, shown: TableChange | None) -> str:
    statement, rows = trial.statement, count_rows(trial.rows_changed)
    where = ", ".join(change.table.name for change in trial.direct or filter(None, [shown]))
    if not statement.changes_schema:
        plain = len(trial.direct) == 1 and _operation(statement) in ("insert", "update", "delete")
        verb = statement.verb.capitalize() if plain else "Change"
        preposition = {"Insert": "into", "Delete": "from"}.get(verb, "in")
        return f"{verb} {rows} {preposition} {where or 'the database'}"
    if shown is None:
        return f"Change the schema with this {statement.verb} statement"
    return {
        "CREATE": f"Create the table {where} with {rows}",
        "DROP": f"Drop {where}, with {rows}",
        "TRUNCATE": f"Delete all {rows} from {where}",
    }.get(statement.verb, f"Alter {where}, which drops or rewrites values in {rows}")


def _risk(trial: Trial) -> Risk:
    statement, changes = trial.statement, [*trial.direct, *trial.indirect]
    if statement.changes_schema:
        destroys = statement.verb in ("DROP", "TRUNCATE") or (statement.verb == "ALTER" and changes)
        if destroys:
            return "high"
        return (
            "medium" if statement.verb == "ALTER" or {"TRIGGER", "REPLACE"} & set(statement.words) else "low"
        )
    deleted = sum(change.counts.get("delete", 0) for change in changes)
    overwritten = deleted + sum(change.counts.get("update", 0) for change in changes)
    unfiltered = statement.verb in ("UPDATE", "DELETE") and "WHERE" not in statement.words
    whole = any(change.whole and change.rows > 1 for change in trial.direct)
    cascades_deletes = deleted > trial.rows_changed
    if unfiltered or whole or cascades_deletes or overwritten >= MANY_ROWS:
        return "high"
    modest = overwritten <= FEW_ROWS and trial.rows_changed < MANY_ROWS
    return "low" if modest and not (deleted or trial.indirect or trial.triggers) else "medium"


def _side_effects(trial: Trial, shown: TableChange | None) -> tuple[list[dict[str, Any]], list[str]]:
    """Name the cause of each change beyond the statement's own rows, and every trigger in play."""
    effects: list[dict[str, Any]] = []
    notes = []
    for change in (*trial.direct, *trial.indirect):
        rows = change.rows
        if any(change is own for own in trial.direct):
            rows = rows - trial.rows_changed if len(trial.direct) == 1 else 0
            if change is not shown and change.rows:
                notes.append(f"This includes {count_rows(change.rows)} in {change.table.name}.")
        if rows <= 0:
            continue
        causes = list(_causes(change, trial))
        # With several causes, the table's total stands beside the first.
        for (kind, name), share in zip_longest(causes, [rows][: len(causes)]):
            effects.append({"kind": kind, "name": name, "table": change.table.name, "rows": share})
        if (not causes and change is not shown) or (not causes and trial.rows_changed < change.rows):
            notes.append(f"This also changes or replaces {count_rows(rows)} in {change.table.name}.")
    named = {effect["name"] for effect in effects}
    effects += [
        {"kind": "trigger", "name": trigger.name, "table": table.name, "rows": None}
        for table, trigger in trial.triggers
        if trigger.name not in named
    ]
    return effects, notes


def _causes(change: TableChange, trial: Trial) -> Iterator[tuple[str, str]]:
    counts = {other.table.name: other.counts for other in (*trial.direct, *trial.indirect)}
    for key in change.table.foreign_keys:
        parent = counts.get(key.parent, {})
        link = f"{change.table.name}({', '.join(key.columns)}) → {key.parent}"
        if parent and trial.statement.verb == "TRUNCATE":
            yield "cascade", f"{link} TRUNCATE CASCADE"
        elif key.on_delete and parent.get("delete"):
            yield "cascade", f"{link} ON DELETE {key.on_delete}"
        elif key.on_update and parent.get("update") and change.counts.get("update"):
            yield "cascade", f"{link} ON UPDATE {key.on_update}"
    bare_name = change.table.name.rpartition(".")[2].lower()
    for _, trigger in trial.triggers:
        # Skip the header, which names the trigger's own table.
        body = trial.schema.with_called_code(trigger.definition).lower().partition("begin")[2]
        if bare_name in names_in(body):
            yield "trigger", trigger.name
