"""Connections and locks. Writers take turns, so each transaction sees every earlier one whole."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from pydantic_core import to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, OperationalError

from signoff.blocking import hand_over
from signoff.errors import Problem, Unavailable
from signoff.settings import get_settings

P = ParamSpec("P")
T = TypeVar("T")

LEDGER_FILE = "ledger.sqlite"
MOVED_FILE = "ledger.moved"
_WRITER_LOCK, _ACTION_LOCK = 0x5160, 0x5161

_writer = ThreadPoolExecutor(1, "ledger-write")
_readers = ThreadPoolExecutor(4, "ledger-read")
_writing = threading.Lock()
_opening = threading.Lock()
_action_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()


def dump_json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null", bytes_mode="base64", fallback=str).decode()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")


def open_ledger(location: str | Path) -> Engine:
    """Open a SQLite file or a PostgreSQL URL, and bring its tables up to date."""
    options: dict[str, Any] = {"json_serializer": dump_json, "json_deserializer": json.loads}
    options |= {"pool_size": 8, "max_overflow": 64, "hide_parameters": True}
    if isinstance(location, Path):
        location.touch(mode=0o600)
        url = URL.create("sqlite", database=str(location))
        opened = create_engine(url, connect_args={"timeout": 30}, **options)
        event.listen(opened, "connect", _configure_sqlite)
    else:
        opened = create_engine(_postgres_url(location), pool_pre_ping=True, **options)
    _migrate(opened)
    return opened


def _postgres_url(text: str) -> URL:
    try:
        url = make_url(text)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    raise Problem("The ledger's URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.")


def _migrate(ledger: Engine) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", "signoff.ledger:migrations")
    with transaction(ledger) as db:
        config.attributes["connection"] = db
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Problem("The ledger was written by a newer Signoff. Upgrade Signoff.") from error


@cache
def _configured() -> Engine:
    settings = get_settings()
    if not settings.ledger_url and (settings.home / MOVED_FILE).exists():
        raise Problem("The ledger was moved to PostgreSQL. Set SIGNOFF_LEDGER_URL.")
    return open_ledger(settings.ledger_url or settings.private_home() / LEDGER_FILE)


def engine() -> Engine:
    with _opening:
        return _configured()


@contextmanager
def reading(ledger: Engine | None = None) -> Iterator[Connection]:
    try:
        with (ledger or engine()).connect() as db:
            yield db
    except OperationalError as error:
        reason = str(error.orig).splitlines()[0]
        raise Unavailable(f"The ledger cannot be used ({reason}). Nothing was recorded.") from error


@contextmanager
def transaction(ledger: Engine | None = None) -> Iterator[Connection]:
    """Commits all or nothing, with no other writer in between, in this process or another."""
    with reading(ledger) as db, _writing, db.begin():
        if db.dialect.name == "sqlite":
            db.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            db.execute(select(func.pg_advisory_xact_lock(_WRITER_LOCK, 0)))
        yield db


@contextmanager
def exclusive(key: str) -> Iterator[None]:
    """Held by one thread of one instance at a time, and let go when its holder dies."""
    with _opening:
        lock = _action_locks.setdefault(key, threading.Lock())
    with lock:
        if engine().dialect.name == "sqlite":
            yield  # A SQLite ledger has one server.
            return
        with reading() as db, db.begin():
            db.execute(select(func.pg_advisory_xact_lock(_ACTION_LOCK, zlib.crc32(key.encode()) >> 1)))
            yield


def wait_for_actions() -> None:
    """Returns once this process has no action under way."""
    with _opening:
        locks = list(_action_locks.values())
    for lock in locks:
        with lock:
            pass


async def write(work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    def run() -> T:
        with transaction() as db:
            return work(db, *args, **kwargs)

    return await hand_over(_writer, run)


async def read(work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    def run() -> T:
        with reading() as db:
            return work(db, *args, **kwargs)

    return await hand_over(_readers, run)
