"""The ledger's tables. Times are seconds since the epoch. A change here needs a migration."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData()

teams = Table(
    "signoff_teams",
    metadata,
    Column("name", Text, primary_key=True),
    Column("sources", JSON, nullable=False),
)

users = Table(
    "signoff_users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
)

threads = Table(
    "signoff_threads",
    metadata,
    Column("thread_id", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("graph_id", Text),
    Column("title", Text),
    Column("metadata", JSON, nullable=False),
    Column("authors", JSON, nullable=False),  # everyone who has shaped its state
    Column("trace_id", Text),  # its latest turn
    Column("deleted", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Index("signoff_threads_by_time", "team", "deleted", "updated_at"),
)

turns = Table(
    "signoff_turns",
    metadata,
    Column("trace_id", Text, primary_key=True),
    Column("origin", Text, nullable=False),  # the turn of the last message; a replay keeps it
    Column("team", Text, nullable=False),
    Column("thread_id", Text),
    Column("graph_id", Text),
    Column("user", Text, nullable=False),
    Column("authors", JSON, nullable=False),  # may not sign what this turn proposes
    Column("query", Text, nullable=False),
    Column("status", Text),
    Column("tokens", BigInteger, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("degraded", JSON),
    Column("result", JSON),
    Index("signoff_turns_by_time", "team", "started_at"),
    Index("signoff_turns_by_thread", "thread_id"),
)

requests = Table(
    "signoff_requests",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("place", Text, nullable=False, unique=True),  # the call, in one task, that waits on it
    Column("checkpoint_id", Text),
    Column("fingerprint", Text),
    Column("team", Text, nullable=False),
    Column("thread_id", Text),
    Column("trace_id", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("graph_id", Text),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("requested_by", Text, nullable=False),
    Column("authors", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("decided_by", Text),
    Column("decided_at", Double),
    Column("comment", Text),
    Column("due_at", Double),  # set while a decision has yet to take effect
    Column("nudges", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("notices", Integer, nullable=False),
    Column("value", JSON, nullable=False),
    Column("action", JSON),
    Column("answer", JSON),
    Column("invalid", JSON),
    Column("memo", JSON),
    Column("outcome", JSON),
    Index("signoff_requests_by_team", "team", "status", "expires_at"),
    Index("signoff_requests_by_expiry", "status", "expires_at"),
    Index("signoff_requests_by_thread", "thread_id", "status"),
    Index("signoff_requests_by_due", "due_at"),
)

audit = Table(
    "signoff_audit",
    metadata,
    Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False),
    Column("team", Text, nullable=False),
    Column("trace_id", Text),
    Column("type", Text, nullable=False),
    Column("actor", Text),
    Column("data", Text, nullable=False),  # JSON, as the very text that was hashed
    Column("hash", Text, nullable=False),
    Index("signoff_audit_by_trace", "trace_id"),
    Index("signoff_audit_by_team", "team", "seq"),
)

# One row. Without it, a chain with its last records cut off would look whole.
audit_head = Table(
    "signoff_audit_head",
    metadata,
    Column("seq", BigInteger, nullable=False),
    Column("hash", Text, nullable=False),
)

records = Table(
    "signoff_records",
    metadata,
    Column("team", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("value", JSON, nullable=False),
)
