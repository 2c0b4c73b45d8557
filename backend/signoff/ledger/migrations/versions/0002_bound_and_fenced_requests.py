"""Requests keep their run's settings and their attempt's lease. Threads and turns say who shaped them."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("ALTER TABLE signoff_requests RENAME COLUMN value TO question")
    op.add_column("signoff_requests", sa.Column("run_settings", sa.JSON))
    op.add_column("signoff_requests", sa.Column("delivered_at", sa.Double))
    op.add_column("signoff_requests", sa.Column("holder", sa.Text))
    op.add_column("signoff_requests", sa.Column("lease_until", sa.Double))
    op.add_column("signoff_turns", sa.Column("actor", sa.Text, nullable=False, server_default=""))
    op.add_column("signoff_threads", sa.Column("created_by", sa.Text))
    op.add_column("signoff_threads", sa.Column("editors", sa.JSON, nullable=False, server_default="[]"))
    op.execute('UPDATE signoff_turns SET actor = "user"')
    op.execute(
        'UPDATE signoff_threads SET created_by = (SELECT turn."user" FROM signoff_turns AS turn '
        "WHERE turn.thread_id = signoff_threads.thread_id ORDER BY turn.started_at LIMIT 1)"
    )
    _recall_state_edits()


def _recall_state_edits() -> None:
    db = op.get_bind()
    editors: dict[str, set[str]] = {}
    edits = "SELECT trace_id, actor, data FROM signoff_audit WHERE type = 'state_edit' ORDER BY seq"
    for trace_id, actor, data in db.execute(sa.text(edits)).all():
        editors.setdefault(json.loads(data)["thread_id"], set()).add(actor)
        db.execute(
            sa.text("UPDATE signoff_turns SET actor = :actor WHERE trace_id = :id"),
            {"actor": actor, "id": trace_id},
        )
    threads = sa.table("signoff_threads", sa.column("thread_id"), sa.column("editors", sa.JSON))
    for thread_id, names in editors.items():
        db.execute(sa.update(threads).where(threads.c.thread_id == thread_id).values(editors=sorted(names)))
