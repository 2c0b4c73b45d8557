"""The sql, report and coder graphs through the SDK, and large writes beside the bare driver."""

import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.figure import Figure
from tests.apps.database.engines.targets import Target
from tests.support.postgres import create_database, find_programs, running_cluster
from tests.support.server import Server, message

REPORT = "count and total amount of readings by month and meter, all time"
WHOLE_TABLE = "UPDATE readings SET amount = amount + 1"
ONE_ROW = f"{WHOLE_TABLE} WHERE id = 77"


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - started))
    return statistics.median(taken)


def fill(target: Target, rows: int, tables: int) -> None:
    day = (
        "date('2020-01-01', (i % 1500) || ' days')"
        if target.dialect == "sqlite"
        else "date '2020-01-01' + i % 1500"
    )
    others = "".join(
        f"CREATE TABLE area_{n} (id INTEGER PRIMARY KEY, name TEXT, total REAL);" for n in range(tables)
    )
    target.run(
        f"""BEGIN; {others}
        CREATE TABLE readings (id INTEGER PRIMARY KEY, meter TEXT, taken_on DATE, amount FLOAT);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
        INSERT INTO readings SELECT i, 'meter ' || (i % 7), {day}, i % 1000 * 0.25 FROM n;
        ANALYZE; COMMIT"""
    )


def peak_growth_mb(work: Callable[[], object]) -> float:
    process, worker = psutil.Process(), threading.Thread(target=work)
    start = peak = process.memory_info().rss
    worker.start()
    while worker.is_alive():
        peak = max(peak, process.memory_info().rss)
        worker.join(0.01)
    return (peak - start) / 1e6


def large_write(target: Target, name: str) -> Iterator[Figure]:
    def bare() -> None:
        with closing(target.connect()) as connection:
            for sql in ("BEGIN", WHOLE_TABLE, "ROLLBACK"):
                connection.execute(sql)

    database = target.limited(seconds=120)
    database.schema()
    yield Figure(
        f"{name}: memory growth in a preview", peak_growth_mb(lambda: database.preview(WHOLE_TABLE)), "MB"
    )
    preview, baseline = milliseconds(lambda: database.preview(WHOLE_TABLE), 3), milliseconds(bare, 3)
    yield Figure(f"{name}: preview every row", preview, "ms", baseline, "bare UPDATE, rolled back")


def scripts_and_undo(target: Target, name: str) -> Iterator[Figure]:
    target = Target(target.location, seconds=120)
    script = ";".join(f"{WHOLE_TABLE} WHERE id = {row}" for row in range(1, 101))
    yield Figure(
        f"{name}: preview 100 statements", milliseconds(lambda: target.database.preview(script)), "ms"
    )
    sql = "DELETE FROM readings WHERE id <= 100000"
    preview = target.database.preview(sql)
    yield Figure(
        f"{name}: sign a delete of 100,000 rows", milliseconds(lambda: target.sign(sql, preview)), "ms"
    )
    yield Figure(f"{name}: preview and sign its undo", milliseconds(lambda: target.sign(target.undo)), "ms")


def through_the_server(target: Target, name: str, folder: Path) -> Iterator[Figure]:
    with Server(folder, SIGNOFF_DATABASE=target.location, SIGNOFF_SQL_TIMEOUT=120) as server:
        sdk = server.owner.sdk

        def turn(graph: str, text: str, times: int = 15) -> float:
            threads = [sdk.threads.create()["thread_id"] for _ in range(times + 1)]

            def send() -> None:
                state = sdk.runs.wait(threads.pop(), graph, input=message(text))
                assert "__interrupt__" in state or state["result"]["status"] == "done", state

            send()
            return milliseconds(send, times)

        yield Figure(f"{name}: message to rows, p50", turn("sql", "SELECT * FROM readings LIMIT 100"), "ms")
        yield Figure(f"{name}: message to one-row approval, p50", turn("sql", ONE_ROW), "ms")
        report = server.chat("report").say(REPORT).result
        assert len(report["rows"]) > 300, report
        sql = report["sql"]
        bare = milliseconds(lambda: target.query(sql))
        yield Figure(f"{name}: message to report", turn("report", REPORT, 1), "ms", bare, "its query alone")
        if target.dialect == "sqlite":
            lines = len(target.database.schema().tables) * 10
            yield Figure(f"coder: {lines:,} lines to editor, p50", turn("coder", "x = f(1)\n" * lines), "ms")


def chinook(data: Path, folder: Path) -> Iterator[Figure]:
    copy = shutil.copy(data / "chinook" / "Chinook_Sqlite.sqlite", folder)
    with Server(folder / "chinook", SIGNOFF_DATABASE=copy) as server:
        chat = server.chat("sql")

        def cycle() -> None:
            chat.say("UPDATE Track SET UnitPrice = UnitPrice + 1 WHERE GenreId = 2")
            assert chat.answer(True).result["rows_changed"] == 130

        yield Figure("Chinook: ask, preview 130 rows, approve, commit, p50", milliseconds(cycle, 21), "ms")


def run(data: Path | None) -> Iterable[Figure]:
    def measure(target: Target, rows: int, tables: int) -> Iterator[Figure]:
        fill(target, rows, tables - 1)
        name = f"{target.dialect}, {tables} tables, {rows:,} rows"
        yield from through_the_server(target, name, folder / f"{target.dialect}-{rows}")
        yield from large_write(target, name)
        yield from scripts_and_undo(target, name)

    sizes = ((100_000, 50), (1_000_000, 500))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if data:
            yield from chinook(data, folder)
        for rows, tables in sizes:
            yield from measure(Target.on_sqlite(folder / f"{rows}.sqlite"), rows, tables)
        if programs := find_programs():
            with running_cluster(programs) as cluster:
                for rows, tables in sizes:
                    yield from measure(Target(create_database(cluster)), rows, tables)
