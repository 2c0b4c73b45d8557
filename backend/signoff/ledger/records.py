"""A team's durable data, such as orders and drafts: JSON values by kind and key."""

import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from signoff.ledger.tables import records


def _of(team: str, kind: str) -> ColumnElement[bool]:
    return (records.c.team == team) & (records.c.kind == kind)


def get(db: Connection, team: str, kind: str, key: str) -> Any:
    """The value, or None."""
    return db.execute(select(records.c.value).where(_of(team, kind), records.c.key == key)).scalar()


def put(db: Connection, team: str, kind: str, key: str, value: Any) -> None:
    if not db.execute(
        update(records).where(_of(team, kind), records.c.key == key).values(value=value)
    ).rowcount:
        db.execute(insert(records).values(team=team, kind=kind, key=key, value=value, created_at=time.time()))


def remove(db: Connection, team: str, kind: str, key: str) -> None:
    db.execute(delete(records).where(_of(team, kind), records.c.key == key))


def values(db: Connection, team: str, kind: str, limit: int | None = None, offset: int = 0) -> list[Any]:
    """Newest first."""
    query = select(records.c.value).where(_of(team, kind)).order_by(records.c.created_at.desc())
    return list(db.execute(query.limit(limit).offset(offset)).scalars())


def count(db: Connection, team: str, kind: str) -> int:
    return db.execute(select(func.count()).where(_of(team, kind))).scalar_one()
