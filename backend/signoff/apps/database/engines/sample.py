"""The sample database: a utility's spare parts, work orders and outages, all generated."""

import os
import random
import sqlite3
import tempfile
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

_SCHEMA = """
CREATE TABLE substations (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, region TEXT NOT NULL, voltage_kv INTEGER NOT NULL
);
CREATE TABLE parts (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, category TEXT NOT NULL, warehouse TEXT NOT NULL,
    quantity INTEGER NOT NULL CHECK (quantity >= 0), reorder_level INTEGER NOT NULL, unit_price REAL NOT NULL
);
CREATE TABLE work_orders (
    id INTEGER PRIMARY KEY, substation_id INTEGER NOT NULL REFERENCES substations, title TEXT NOT NULL,
    priority TEXT NOT NULL, status TEXT NOT NULL, crew TEXT, opened_on DATE NOT NULL, hours REAL, cost REAL
);
CREATE TABLE work_order_parts (
    work_order_id INTEGER NOT NULL REFERENCES work_orders ON DELETE CASCADE,
    part_id INTEGER NOT NULL REFERENCES parts, quantity INTEGER NOT NULL, PRIMARY KEY (work_order_id, part_id)
);
CREATE TABLE outages (
    id INTEGER PRIMARY KEY, substation_id INTEGER NOT NULL REFERENCES substations, cause TEXT NOT NULL,
    started_at DATETIME NOT NULL, duration_minutes INTEGER NOT NULL, customers_affected INTEGER NOT NULL
);
CREATE TABLE stock_movements (
    id INTEGER PRIMARY KEY, part_id INTEGER NOT NULL REFERENCES parts ON DELETE CASCADE,
    change INTEGER NOT NULL, moved_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TRIGGER log_stock_movement AFTER UPDATE OF quantity ON parts WHEN NEW.quantity != OLD.quantity
BEGIN
    INSERT INTO stock_movements (part_id, change) VALUES (NEW.id, NEW.quantity - OLD.quantity);
END;
"""
_PARTS = {  # category: name, ratings, the smallest one's price
    "fuse": ("Fuse link", ("10 A", "25 A", "40 A", "63 A", "100 A", "200 A"), 12),
    "insulator": ("Post insulator", ("10 kV", "20 kV", "35 kV", "110 kV"), 45),
    "arrester": ("Surge arrester", ("10 kV", "20 kV", "35 kV", "110 kV"), 130),
    "breaker": ("Vacuum circuit breaker", ("630 A", "1250 A", "2000 A"), 4200),
    "cable": ("Cable joint", ("95 mm2", "150 mm2", "240 mm2", "400 mm2"), 85),
    "relay": ("Protection relay", ("overcurrent", "distance", "differential"), 950),
    "transformer": ("Distribution transformer", ("250 kVA", "400 kVA", "630 kVA"), 7800),
}
_REGIONS = ("North", "South", "East", "West")
_SITES = ("Harbour", "Quarry", "Ridge")
_JOBS = ("Replace blown fuse", "Inspect transformer", "Repair cable joint", "Test relay", "Clear vegetation")
_CAUSES = ("storm", "equipment failure", "vegetation", "wildlife", "digging", "planned work")
_DAYS = 730


def ensure_sample(folder: Path) -> Path:
    path = folder / "sample.sqlite"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch) / path.name
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript(f"BEGIN; {_SCHEMA}")
                _fill(connection)
                connection.commit()
                connection.execute("PRAGMA journal_mode = WAL")
            # A link never replaces a sample that another thread has made and begun to use.
            with suppress(FileExistsError):
                os.link(draft, path)
    return path


def _fill(connection: sqlite3.Connection) -> None:
    """The same values every time, on dates that end today so that "last month" has data."""
    dice = random.Random(2024)
    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)

    def insert(table: str, rows: list[tuple[object, ...]], key: str = "NULL, ") -> None:
        connection.executemany(f"INSERT INTO {table} VALUES ({key}{', '.join('?' * len(rows[0]))})", rows)

    def moments(count: int) -> list[datetime]:
        return sorted(today - timedelta(minutes=dice.randrange(1, _DAYS * 1440)) for _ in range(count))

    def stock() -> tuple[str, int, int]:
        return dice.choice(_REGIONS), dice.randint(2, 120), dice.choice((10, 20, 40))

    def work_order(opened: datetime) -> tuple[object, ...]:
        recent = (today - opened).days < 45
        status = dice.choice(("open", "in progress", "done") if recent else ("done",) * 15 + ("cancelled",))
        hours = dice.randint(2, 32) / 2 if status == "done" else None
        job = dice.choice(_JOBS), dice.choice(("low", "normal", "normal", "urgent")), status
        cost = hours and round(hours * dice.uniform(90, 160), 2)
        return (
            dice.randint(1, len(sites)),
            *job,
            f"Crew {dice.choice('ABCD')}",
            str(opened.date()),
            hours,
            cost,
        )

    def outage(start: datetime) -> tuple[object, ...]:
        size = 5 + int(dice.expovariate(1 / 80)), 10 + int(dice.expovariate(1 / 600))
        return dice.randint(1, len(sites)), dice.choice(_CAUSES), str(start), *size

    sites = [(region, site) for region in _REGIONS for site in _SITES]
    parts: list[tuple[object, ...]] = [
        (f"{name} {rating}", category, *stock(), round(price * (1 + step * 0.35), 2))
        for category, (name, ratings, price) in _PARTS.items()
        for step, rating in enumerate(ratings)
    ]
    insert("substations", [(f"{region} {site}", region, dice.choice((35, 110))) for region, site in sites])
    insert("parts", parts)
    orders = [work_order(opened) for opened in moments(400)]
    insert("work_orders", orders)
    used: list[tuple[object, ...]] = [
        (order, part, dice.randint(1, 4))
        for order in range(1, len(orders) + 1)
        for part in dice.sample(range(1, len(parts) + 1), dice.randint(1, 3))
    ]
    insert("work_order_parts", used, key="")
    insert("outages", [outage(start) for start in moments(300)])
    movements: list[tuple[object, ...]] = [
        (dice.randint(1, len(parts)), dice.choice((-4, -2, -1, -1, 10)), str(at)) for at in moments(200)
    ]
    insert("stock_movements", movements)
