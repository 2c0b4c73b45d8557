"""What a statement did to one table: counts, samples, and a digest of every row before and after."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from signoff.apps.database.engines.expressions import Kind
from signoff.apps.database.engines.marks import Marker
from signoff.apps.database.engines.schema import Operation, Table
from signoff.apps.database.engines.values import Row, Value, to_json

SAMPLE_ROWS = 10
SAMPLE_CELL = 2000  # characters
# After this many rows, the database is asked to sum up the rest itself.
PROBE_ROWS = 24

Pair = tuple[Row | None, Row | None]  # before, after; a row may have a locator after its last column
Counts = Counter[Operation]


class NeedsEveryRow(Exception):
    """The statement must run again, and be observed row by row."""


class Diff(ABC):
    """An engine's view of one table's changed rows, while the transaction is still open."""

    table: Table
    is_partial = False  # `pairs` gives only the first rows, so `digest` must be used

    @abstractmethod
    def pairs(self) -> Iterator[Pair]:
        """Each changed row once, however often it was changed."""

    @abstractmethod
    def inserted(self) -> Iterator[Row]: ...

    @abstractmethod
    def counts(self) -> Counts:
        """Quick, and exact whenever `digest` gives one."""

    @abstractmethod
    def digest(self, columns: list[str]) -> str | None:
        """Of the old rows, and of these columns of the new ones. None if only `pairs` can tell."""

    @abstractmethod
    def has_more_rows_than(self, rows: int) -> bool: ...


@dataclass(frozen=True)
class Sample:
    before: list[Value] | None
    after: list[Value] | None
    marks: list[Kind | None]


@dataclass(eq=False)
class TableChange:
    table: Table
    counts: Counts = field(default_factory=Counter)
    digest: str = ""
    samples: list[Sample] = field(default_factory=list)
    whole: bool = False  # every row of the table is changed
    size: int = 0  # roughly, in bytes
    kinds: set[Kind] = field(default_factory=set)  # of all its marks

    @property
    def rows(self) -> int:
        return self.counts.total()

    def altered_to(self, after: "TableChange") -> "TableChange":
        """Join a table's rows before and after an ALTER. A dropped column shows as emptied."""
        old, new = ([column.name for column in side.table.columns] for side in (self, after))
        columns = [*self.table.columns, *(column for column in after.table.columns if column.name not in old)]

        def spread(names: list[str], cells: list[Any] | None) -> list[Any]:
            return [dict(zip(names, cells or (), strict=False)).get(column.name) for column in columns]

        samples = [
            Sample(spread(old, first.before), spread(new, second.after), spread(new, second.marks))
            for first, second in zip(self.samples, after.samples, strict=False)
        ]
        table = replace(self.table, columns=columns)
        return TableChange(table, Counter({"update": self.rows}), self.digest + after.digest, samples)


def sum_up(diff: Diff, marker: Marker, keep: Callable[[Pair], None] | None, *, quick: bool) -> TableChange:
    """`keep` gets every pair. `quick` allows the database to sum up a large change."""
    change, total = TableChange(diff.table), 0
    width = len(diff.table.columns)
    # A generated column follows from the rest of its row.
    places = (place for place, column in enumerate(diff.table.columns) if column.generated)
    generated: dict[int, Any] = dict.fromkeys(places)
    marked: Counter[int] = Counter()
    pairs = diff.pairs()
    for old, new in pairs:
        change.counts["update" if old and new else "delete" if old else "insert"] += 1
        marks = marker.new(old, new) if new else {}
        if old:
            total += _hash(change, b"old", old[:width], marker.old(old) | generated)
        if new:
            total += _hash(change, b"new", new[:width], marks | generated)
        if marks:
            marked.update(marks.keys())
            change.kinds.update(kind for kind, _ in marks.values())
        if len(change.samples) < SAMPLE_ROWS:
            change.samples.append(Sample(_shown(old, width), _shown(new, width), marker.for_display(marks)))
        if keep:
            keep((old, new))
        if quick and change.rows == PROBE_ROWS and _sum_up_the_rest(diff, marker, change, marked):
            break
    else:
        if diff.is_partial:
            raise NeedsEveryRow
        change.digest = f"{total:x}"
    for pair in pairs if keep else ():
        keep(pair)  # type: ignore[misc]
    counts = change.counts
    if counts["update"] + counts["delete"] > 1:
        change.whole = not diff.has_more_rows_than(counts["update"] + counts["insert"])
    return change


def _sum_up_the_rest(diff: Diff, marker: Marker, change: TableChange, marked: Counter[int]) -> bool:
    """Only where the marks fill whole columns, which the database can then leave out."""
    counts = diff.counts()
    varying = [marker.varying(how == "insert").keys() for how in ("insert", "update") if counts[how]]
    written = change.counts["insert"] + change.counts["update"]
    if marker.may_mark_copies or any(dict.fromkeys(places, written) != marked for places in varying):
        return False
    digest = diff.digest(
        [
            column.name
            for place, column in enumerate(diff.table.columns)
            if place not in marked and not column.generated
        ]
    )
    if digest is None:
        return False
    change.size = change.size * counts.total() // change.rows
    change.counts, change.digest = +counts, digest
    return True


def _hash(change: TableChange, side: bytes, row: Row, stand_ins: Mapping[int, object]) -> int:
    """Also adds the row to the change's size."""
    if bytes in map(type, row):  # written out, a blob would take four times its size
        change.size += sum(len(value) for value in row if type(value) is bytes)
        row = tuple([hashlib.sha256(value).digest()] if type(value) is bytes else value for value in row)
    if stand_ins:
        row = tuple(stand_ins.get(place, value) for place, value in enumerate(row))
    text = repr(row).encode()
    change.size += len(text)
    return int.from_bytes(hashlib.sha256(side + text).digest())


def _shown(row: Row | None, width: int) -> list[Value] | None:
    if row is None:
        return None
    cells = (to_json(type(v)(v[:SAMPLE_CELL]) if isinstance(v, bytes) else v) for v in row[:width])
    return [f"{v[:SAMPLE_CELL]}…" if isinstance(v, str) and len(v) > SAMPLE_CELL else v for v in cells]
