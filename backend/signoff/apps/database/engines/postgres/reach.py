"""Keeps a statement inside its transaction: no function or trigger may act where a rollback cannot follow."""

import re

import psycopg

from signoff.apps.database.engines.postgres.catalog import Catalog
from signoff.apps.database.engines.postgres.connection import Connection, literal
from signoff.apps.database.engines.schema import Table, names_in
from signoff.apps.database.engines.statement import Statement, reaches_outside, refuse_function
from signoff.errors import Refused

# Volatile, in PostgreSQL's terms, only because each call may give another answer.
_HARMLESS = re.compile(
    r"random\w*|gen_random_\w+|gen_salt|uuid\w+|clock_timestamp|timeofday|nextval|currval|lastval|pg_sleep\w*"
    r"|pg_\w+_size|pg_is_in_recovery|pg_partition_\w+|pg_blocking_pids|pg_lock_status|pg_stat_get_\w+"
    r"|pg_current_wal_\w*lsn|pg_last_\w+|pg_stat_statements|current_query|array_(sample|shuffle)|pgp_\w+"
    r"|st_\w+|normal_rand"
)
# These wait for the commit or end with the transaction, so a trigger may use them.
_TRANSACTIONAL = re.compile(r"pg_notify|set_config|pg_(try_)?advisory_xact_\w+|lo_unlink")
_SEQUENCE_WAIT = "250ms"


def _is_outside(function: str, catalog: Catalog) -> bool:
    return reaches_outside(function) or (function in catalog.opaque and not _HARMLESS.fullmatch(function))


def _check_code(code: str, owner: str, catalog: Catalog) -> None:
    code = catalog.schema.with_called_code(code).lower()
    calls = sorted(set(re.findall(r'(\w+)"?\s*\(', code)))
    found = [
        f"{name}()" for name in calls if _is_outside(name, catalog) and not _TRANSACTIONAL.fullmatch(name)
    ]
    if re.search(r"\bcopy\b[^;]*\b(to|from)\s+(program\b|['%])", code):
        found.append("COPY")
    if found:
        raise Refused(f"{owner} uses {found[0]}, which reaches past the data. No rollback would undo that.")


def check_functions(statement: Statement, catalog: Catalog) -> None:
    for name in sorted(statement.calls & catalog.opaque):
        if _is_outside(name, catalog):
            raise refuse_function(name)
    for name in sorted(statement.names & catalog.schema.code.keys()):
        _check_code(catalog.schema.code[name], name, catalog)


def check_reach(statement: Statement, targets: list[Table], catalog: Catalog) -> set[str]:
    """Check all that a write may set off. Returns the names that this code mentions, sequences among them."""
    schema = catalog.schema
    verbs = {"insert", "update", "delete", "truncate"}
    events = verbs if statement.verb == "MERGE" else verbs & {word.lower() for word in statement.words}
    fills_defaults = "insert" in events or "DEFAULT" in statement.words
    mentioned = names_in(schema.with_called_code(statement.text)) if "nextval" in statement.calls else set()
    by_word: dict[str, list[Table]] = {}
    for name, table in schema.tables.items():
        by_word.setdefault(name.rpartition(".")[2].lower(), []).append(table)

    queue = [(table, frozenset(events), fills_defaults) for table in targets]

    def follow(code: str) -> None:
        words = names_in(schema.with_called_code(code))
        mentioned.update(words)
        if ways := frozenset(words & verbs):
            queue.extend((other, ways, "insert" in ways) for word in words for other in by_word.get(word, []))

    follow(" ".join(sorted(statement.calls & schema.code.keys())))
    seen = set()
    for table, ways, defaults in queue:
        if (table.name, ways, defaults) in seen:
            continue
        seen.add((table.name, ways, defaults))
        if table.kind == "external":
            raise Refused(f"{table.name} is a foreign table, so a change to it cannot be previewed.")
        if table.kind == "view":
            bases = (base for word in names_in(table.definition) for base in by_word.get(word, []))
            queue.extend((base, ways, defaults) for base in bases)
        if defaults or "CREATE RULE" in table.definition:
            _check_code(table.definition, f"The table {table.name}", catalog)
            follow(table.definition)
        for trigger in table.triggers:
            if trigger.events & ways:
                _check_code(trigger.definition, f"The trigger {trigger.name} on {table.name}", catalog)
                follow(trigger.definition.partition(" EXECUTE ")[2])
        for child, key in schema.children(table.name) if ways - {"insert"} else []:
            if key.on_delete or key.on_update or "truncate" in ways:
                queue.append((child, ways - {"insert"} | {"update"}, False))
    return mentioned


def hold_sequences(connection: Connection, mentioned: set[str], catalog: Catalog) -> list[str]:
    """A sequence ignores a rollback unless its transaction altered it. Returns those that we could not."""
    oids = [oid for oid, name in catalog.sequences.items() if name in mentioned]
    if not oids:
        return []
    sequences = connection.execute(
        "SELECT seqrelid::regclass, seqincrement, current_setting('lock_timeout') FROM pg_sequence "
        f"WHERE seqrelid = ANY({literal(oids)}::oid[]) ORDER BY seqrelid"
    ).fetchall()
    loose = []
    for name, increment, usual_wait in sequences:
        try:
            connection.execute(
                f"SAVEPOINT hold; SET LOCAL lock_timeout = '{_SEQUENCE_WAIT}';"
                f"ALTER SEQUENCE {name} INCREMENT BY {increment};"
                f"SET LOCAL lock_timeout = {literal(usual_wait)}; RELEASE hold"
            )
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.LockNotAvailable):
            connection.execute("ROLLBACK TO hold; RELEASE hold")
            loose.append(name)
    return loose
