import dataclasses
import json
import sqlite3

import pytest

from signoff.apps.database.engines import Limits, open_database
from signoff.errors import Problem, Refused
from tests.apps.database.engines.targets import Target

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def test_a_read_gives_columns_and_rows(target):
    rows = target.database.read("select name, price from items where name like '%e%' order by price; -- all")
    assert rows.as_result() == {
        "columns": ["name", "price"],
        "rows": [["fuse", 5], ["cable", 20], ["relay", 50]],
        "truncated": False,
    }
    assert target.database.read("SELECT name FROM items WHERE price < 0").columns == ["name"]


def test_caps_on_rows_and_bytes_are_reported(target):
    capped = target.limited(rows=3).read(ENDLESS.format("i"))
    assert (capped.rows, capped.truncated) == ([[1], [2], [3]], True)
    assert not target.limited(rows=3).read("SELECT * FROM items").truncated
    heavy = target.limited(size=250).read(ENDLESS.format(f"'{'x' * 100}'"))
    assert (len(heavy.rows), heavy.truncated) == (2, True)


def test_a_slow_read_is_stopped(target):
    with pytest.raises(Problem, match=r"time limit of 0\.2 s"):
        target.limited(seconds=0.2).read(ENDLESS.format("count(*)"))


def test_sqlite_values_lose_nothing(sqlite):
    rows = sqlite.database.read(
        "SELECT 9007199254740993, 0.1, x'00ff', 1e999, NULL, CAST(x'e9' AS TEXT)"
    ).rows
    assert rows == [["9007199254740993", 0.1, "\\x00ff", "Infinity", None, "\\xe9"]]


def test_postgres_values_lose_nothing(postgres):
    rows = postgres.database.read(
        """SELECT 0.99, 12345678901234567890.123, 'NaN'::float, 'NaN'::numeric, '\\x00ff'::bytea, true,
        'infinity'::date, '1 month'::interval, '{"n": 12345678901234567890}'::jsonb, ARRAY[1, 2],
        7::numeric"""
    ).rows
    assert json.dumps(rows[0][:6]) == '[0.99, "12345678901234567890.123", "NaN", "NaN", "\\\\x00ff", true]'
    assert rows[0][6:] == ["infinity", "1 mon", '{"n": 12345678901234567890}', "{1,2}", 7]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM items",
        "ATTACH '{}' AS other",
        "VACUUM INTO '{}'",
        "COMMIT",
        "SELECT 1; DELETE FROM items",
    ],
)
def test_the_database_holds_even_if_a_write_were_taken_for_a_read(target, tmp_path, sql):
    before, outside = target.dump(), tmp_path / "outside"
    disguised = dataclasses.replace(target.database.script("SELECT 1")[0], text=sql.format(outside))
    with pytest.raises(Problem):
        target.database._read(disguised, Limits())
    assert target.dump() == before
    assert not outside.exists()


def test_pragmas_may_report_and_not_change(sqlite):
    assert len(sqlite.database.read("PRAGMA table_info(items)").rows) == 5
    assert len(sqlite.database.read("SELECT * FROM pragma_table_info('items')").rows) == 5
    for sql in ("PRAGMA user_version = 3", "PRAGMA journal_mode(wal)", "PRAGMA optimize"):
        with pytest.raises(Refused, match="PRAGMA"):
            sqlite.database.read(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT pg_switch_wal()",
        "SELECT query_to_xml('select 1', true, true, '')",
        "SELECT ('PG_VERSION'::text).pg_read_file",
        "SELECT nextval('items_id_seq')",
        "SELECT * FROM items FOR UPDATE",
        "SELECT wipe()",
        "SELECT * FROM rewinding",
    ],
)
def test_postgres_functions_with_effects_are_refused(postgres, sql):
    postgres.run(
        """CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM items';
        CREATE VIEW rewinding AS SELECT pg_stat_reset()::text"""
    )
    with pytest.raises(Refused):
        postgres.database.read(sql)


def test_harmless_postgres_functions_run(postgres):
    sql = "SELECT pg_total_relation_size('items') > 0, random() < 1, gen_random_uuid() IS NULL"
    assert postgres.database.read(sql).rows == [[True, True, False]]
    assert postgres.database.read("EXPLAIN SELECT * FROM items").columns == ["QUERY PLAN"]


def test_a_mistyped_path_is_an_error_and_makes_no_file(tmp_path):
    for location in (f"{tmp_path}/typo.db", f"sqlite:///{tmp_path}/typo.db"):
        with pytest.raises(Problem, match="no database file"):
            open_database(location, tmp_path, Limits()).schema()
    assert not list(tmp_path.iterdir())


def test_odd_paths_and_other_files(tmp_path):
    assert Target.on_sqlite(tmp_path / "50% of #1?.db").with_shop().database.read("SELECT 1").rows == [[1]]
    (tmp_path / "parts.csv").write_text("id,name\n" * 200)
    with pytest.raises(Problem, match="not a database"):
        Target(tmp_path / "parts.csv").database.schema()


def test_a_password_stays_out_of_errors(postgres_server):
    server = postgres_server.replace("postgres@", "postgres:hunter2@")
    for url in (f"{server}/missing", f"{server}/x?bad option", server.replace("hunter2", "%zzhunter2")):
        with pytest.raises(Problem) as caught:
            Target(url).database.schema()
        assert "hunter2" not in str(caught.value)


def test_the_ledger_is_not_a_target(target):
    target.run("CREATE TABLE signoff_audit_head (id INTEGER)")
    for attempt in (
        lambda: target.database.read("SELECT 1"),
        lambda: target.database.preview("DELETE FROM items"),
    ):
        with pytest.raises(Refused, match="own records"):
            attempt()


def test_the_schema_follows_changes(target):
    assert target.database.schema() is target.database.schema()
    target.run("ALTER TABLE items RENAME COLUMN price TO cost")
    items = target.database.schema().tables["items"]
    assert [column.name for column in items.columns][3] == "cost"
    assert (items.key, items.foreign_keys[0].parent_columns) == (["id"], ("id",))


def test_the_sample_is_made_once_and_is_consistent(tmp_path):
    database = open_database(None, tmp_path, Limits())
    assert database.read("SELECT count(*) FROM parts WHERE category = 'fuse'").rows == [[6]]
    assert database.read("PRAGMA foreign_key_check").rows == []
    with sqlite3.connect(database.path) as connection:
        connection.execute("DELETE FROM outages")
    connection.close()
    assert open_database(None, tmp_path, Limits()).read("SELECT * FROM outages").rows == []


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT "prise" FROM items',
        'SELECT sum("prise") AS total FROM items',
        'SELECT count(*) FROM items WHERE "prise" > 10',
        'SELECT name FROM items ORDER BY "prise" DESC',
        'DELETE FROM items WHERE "prise" IS NOT NULL',
        'UPDATE OR IGNORE items SET price = "prise" * 2',
    ],
)
def test_a_mistyped_name_in_quotes_is_not_taken_for_text(sqlite, sql):
    database = sqlite.database
    run = database.preview if database.script(sql)[0].writes else database.read
    with pytest.raises(Problem, match="no such column: prise"):
        run(sql)
    run(sql.replace("prise", "price"))


def test_sqlite_text_in_double_quotes_still_works(sqlite):
    for condition in ('name = "fuse"', '"fuse" = name', '"name" IN ("fuse", "none")', 'name LIKE "fu%"'):
        assert sqlite.database.read(f'SELECT "price" FROM items WHERE {condition}').rows == [[5]]
    assert sqlite.sign('UPDATE items SET name = "link" WHERE id = 1') == {"rows_changed": 1}
