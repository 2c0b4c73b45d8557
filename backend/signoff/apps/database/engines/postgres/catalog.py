"""Reads a PostgreSQL database's schema, and reads it again only when the catalogue has changed."""

import json
from dataclasses import dataclass
from typing import Any

from signoff.apps.database.engines.base import LEDGER_TABLE, OWN_STORE
from signoff.apps.database.engines.postgres.connection import Connection
from signoff.apps.database.engines.preview import fingerprint
from signoff.apps.database.engines.schema import Column, ForeignKey, Schema, Table, Trigger
from signoff.errors import Refused

_FIRST_USER_OID = 16384
_CATALOGS = {
    "pg_class": "oid",
    "pg_attribute": "attrelid",
    "pg_attrdef": "oid",
    "pg_constraint": "oid",
    "pg_trigger": "oid",
    "pg_rewrite": "oid",
    "pg_proc": "oid",
    "pg_namespace": "oid",
}
# Any DDL writes a new version of some catalogue row, and so a new xmin.
_VERSIONS = ", ".join(
    f"(SELECT count(*) || ':' || sum(xmin::text::int8) FROM {name} WHERE {key} >= {_FIRST_USER_OID})"
    for name, key in _CATALOGS.items()
)
_STATE = f"""
SELECT (SELECT oid FROM pg_database WHERE datname = current_database()), current_user,
    current_schemas(false), {_VERSIONS}
"""
_NAMES = """(SELECT json_agg(attname ORDER BY place) FROM unnest({numbers}) WITH ORDINALITY k(number, place)
    JOIN pg_attribute ON attrelid = {table} AND attnum = number)"""
_TABLES = f"""
SELECT c.oid, CASE WHEN pg_table_is_visible(c.oid) THEN relname ELSE nspname || '.' || relname END,
    c.oid::regclass, relkind, coalesce(pg_partition_root(c.oid)::oid, c.oid), relname,
    (SELECT string_agg(pg_get_ruledef(oid), ' ' ORDER BY rulename) FROM pg_rewrite WHERE ev_class = c.oid),
    (SELECT json_agg(json_build_array(attname, quote_ident(attname), format_type(atttypid, atttypmod),
            attgenerated != '', coalesce(pg_get_expr(adbin, adrelid), typdefault, CASE WHEN attidentity != ''
                THEN pg_get_serial_sequence(c.oid::regclass::text, attname) END)) ORDER BY attnum)
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid >= {_FIRST_USER_OID} AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence != 't'
ORDER BY 2
"""
_KEYS = f"""
SELECT conrelid, contype, {_NAMES.format(numbers="conkey", table="conrelid")}, confrelid,
    {_NAMES.format(numbers="confkey", table="confrelid")}, confdeltype, confupdtype
FROM pg_constraint WHERE contype IN ('p', 'f') AND conparentid = 0 AND oid >= {_FIRST_USER_OID}
ORDER BY conname
"""
_TRIGGERS = """
SELECT tgrelid, tgname, tgtype, pg_get_triggerdef(oid) FROM pg_trigger
WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') ORDER BY tgname, tgrelid
"""
_FUNCTIONS = f"""
SELECT lower(proname), lanname IN ('c', 'internal'), lanpltrusted, provolatile = 'v',
    CASE WHEN lanname = 'sql' AND prosrc = '' THEN pg_get_functiondef(p.oid) ELSE prosrc END
FROM pg_proc p JOIN pg_language l ON l.oid = prolang
WHERE (p.oid >= {_FIRST_USER_OID} OR provolatile = 'v') AND NOT 'internal'::regtype = ANY(proargtypes)
    AND NOT (prorettype = 'trigger'::regtype AND lanname IN ('c', 'internal'))
ORDER BY p.oid
"""
_SEQUENCES = "SELECT seqrelid, lower(relname) FROM pg_sequence JOIN pg_class ON oid = seqrelid"
_ACTIONS = {"c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
_EVENT_BITS = {"insert": 4, "delete": 8, "update": 16, "truncate": 32}
_KINDS: dict[str, Any] = {"r": "table", "p": "table", "v": "view", "m": "view", "f": "external"}


@dataclass(frozen=True)
class Catalog:
    identity: str
    schema: Schema
    by_oid: dict[int, Table]  # a partition leads to its root
    sequences: dict[int, str]
    opaque: frozenset[str]  # functions that may do anything, in code that we cannot read


_catalogs: dict[str, tuple[tuple[Any, ...], Catalog]] = {}


def read_catalog(connection: Connection, *, cache: bool = True) -> Catalog:
    info = connection.info
    state = connection.execute(_STATE).fetchall()[0]
    identity = fingerprint(info.host, info.port, info.dbname, *state[:3])
    known = _catalogs.get(identity)
    if known and known[0] == state:
        return known[1]
    catalog = _build(connection, identity)
    if cache:
        _catalogs[identity] = state, catalog
    return catalog


def _build(connection: Connection, identity: str) -> Catalog:
    code: dict[str, str] = {}
    by_oid: dict[int, Table] = {}
    roots = {}
    for oid, name, spelled, kind, root, bare_name, rules, columns in connection.execute(_TABLES):
        if bare_name == LEDGER_TABLE:
            raise Refused(OWN_STORE)
        table = by_oid[oid] = Table(name, spelled, _KINDS[kind], f"{spelled} {columns} {rules or ''}")
        table.columns = [Column(*column[:4]) for column in json.loads(columns or "[]")]
        roots[oid] = root
        if kind == "v":
            code[bare_name.lower()] = f"{code.get(bare_name.lower(), '')} {rules}"
    by_oid = {oid: by_oid[root] for oid, root in roots.items()}
    _add_keys_and_triggers(connection, by_oid)
    opaque = set()
    for name, compiled, trusted, volatile, source in connection.execute(_FUNCTIONS):
        if not compiled:
            code[name] = f"{code.get(name, '')} {source}"
        if volatile if compiled else not trusted:
            opaque.add(name)
    schema = Schema("postgres", {table.name: table for table in by_oid.values()}, code)
    return Catalog(
        identity, schema, by_oid, dict(connection.execute(_SEQUENCES).fetchall()), frozenset(opaque)
    )


def _add_keys_and_triggers(connection: Connection, tables: dict[int, Table]) -> None:
    for oid, kind, columns, parent, parent_columns, on_delete, on_update in connection.execute(_KEYS):
        if oid in tables and kind == "p":
            tables[oid].key = json.loads(columns)
        elif oid in tables:
            link = tuple(json.loads(columns)), tables[parent].name, tuple(json.loads(parent_columns))
            tables[oid].foreign_keys.append(
                ForeignKey(*link, _ACTIONS.get(on_delete), _ACTIONS.get(on_update))
            )
    for oid, name, bits, definition in connection.execute(_TRIGGERS):
        # Each partition repeats its root's triggers.
        if oid in tables and all(trigger.name != name for trigger in tables[oid].triggers):
            events = frozenset(event for event, bit in _EVENT_BITS.items() if bits & bit)
            tables[oid].triggers.append(Trigger(name, events, definition))
