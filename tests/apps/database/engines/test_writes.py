import time
from contextlib import closing
from pathlib import Path

import pytest

from signoff.apps.database.engines.postgres import hints
from signoff.errors import Problem, Refused, Stale
from tests.apps.database.engines.targets import HISTORY_TRIGGER


@pytest.fixture(params=["sqlite", "postgres", "postgres by index"])
def target(request, monkeypatch):
    if request.param.endswith("index"):
        monkeypatch.setattr(hints, "SMALL_TABLE_BYTES", -1)
    return request.getfixturevalue(request.param.split()[0])


def pairs(preview, *names):
    places = [preview.details["columns"].index(name) for name in names]
    sides = zip(preview.details["before"], preview.details["after"], strict=True)
    return [tuple(row and [row[place] for place in places] for row in pair) for pair in sides]


def effects(preview):
    return [(each["kind"], each["table"], each["rows"]) for each in preview.details["side_effects"]]


def test_each_kind_of_write_is_previewed_without_a_trace_then_applied(target):
    upsert = "ON CONFLICT (name) DO UPDATE SET price = excluded.price"
    for sql, risk, expected in [
        ("UPDATE items SET price = price + 1 WHERE id = 1", "low", [([1, 5], [1, 6])]),
        ("INSERT INTO items (name, price) VALUES ('lamp', 9); -- new", "low", [(None, [4, 9])]),
        ("UPDATE items AS i SET id = 40 WHERE i.id = 4", "low", [([4, 9], [40, 9])]),
        ("WITH o AS (SELECT 40 AS id) DELETE FROM items WHERE id IN (SELECT id FROM o)", "medium",
         [([40, 9], None)]),
        (f"INSERT INTO items VALUES (1, 1, 'fuse', 7, NULL), (8, 1, 'x', 8, NULL) {upsert}", "low",
         [([1, 6], [1, 7]), (None, [8, 8])]),
        ("UPDATE items SET price = 0 WHERE id = 99", "low", []),
    ]:  # fmt: skip
        before = target.dump()
        preview = target.database.preview(sql)
        assert (pairs(preview, "id", "price"), preview.risk) == (expected, risk), sql
        assert target.dump() == before
        assert target.sign(sql, preview) == {"rows_changed": len(expected)}
    assert target.query("SELECT id, price FROM items ORDER BY id") == [(1, 7), (2, 50), (3, 20), (8, 8)]


def test_cascades_and_triggers_are_named(target):
    target.run(HISTORY_TRIGGER[target.dialect])
    deleting = target.database.preview("DELETE FROM makers WHERE id = 1")
    assert (deleting.summary, deleting.risk) == ("Delete 1 row from makers", "high")
    assert effects(deleting) == [("cascade", "items", 2)]
    updating = target.database.preview("UPDATE items SET price = 1")
    assert updating.details["side_effects"] == [
        {"kind": "trigger", "name": "keep_history", "table": "history", "rows": 3}
    ]
    assert (updating.risk, updating.details["notes"]) == ("high", ["This changes every row of items."])
    assert target.sign("UPDATE items SET price = 1", updating) == {"rows_changed": 3}
    assert target.query("SELECT id FROM history ORDER BY 1") == [(1,), (2,), (3,)]


@pytest.mark.parametrize(
    ("sql", "meanwhile"),
    [
        ("DELETE FROM items WHERE price = 5", "UPDATE items SET price = 55 - price WHERE id < 3"),
        ("UPDATE items SET price = 1 WHERE id = 1", "UPDATE items SET name = 'other' WHERE id = 1"),
        ("UPDATE items SET price = 1 WHERE maker_id = 2", "INSERT INTO items (maker_id) VALUES (2)"),
        ("DELETE FROM makers WHERE id = 2", "UPDATE items SET maker_id = 3 - maker_id WHERE id > 1"),
        ("UPDATE items SET price = 1 WHERE id = 1", HISTORY_TRIGGER),
        (
            "UPDATE items SET seen = CURRENT_TIMESTAMP, name = (SELECT max(name) FROM makers) WHERE id = 1",
            "UPDATE makers SET name = 'west' WHERE id = 2",
        ),
        (
            "INSERT INTO history (token) SELECT name FROM makers",
            "UPDATE makers SET name = 'west' WHERE id = 2",
        ),
        ("DROP TABLE history", "INSERT INTO history (token) VALUES ('new')"),
    ],
)
def test_any_difference_at_signing_commits_nothing(target, sql, meanwhile):
    preview = target.database.preview(sql)
    target.run(meanwhile[target.dialect] if isinstance(meanwhile, dict) else meanwhile)
    before = target.dump()
    with pytest.raises(Stale):
        target.sign(sql, preview)
    assert target.dump() == before
    assert target.sign(sql)["rows_changed"] > 0


def test_time_chance_and_other_rows_do_not_spoil_an_approval(target):
    touch = {
        "sqlite": """CREATE TRIGGER touch AFTER UPDATE OF price ON items
            BEGIN UPDATE items SET seen = datetime('now') WHERE id = NEW.id; END""",
        "postgres": """CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN NEW.seen := now(); RETURN NEW; END $$;
            CREATE TRIGGER touch BEFORE UPDATE ON items FOR EACH ROW EXECUTE FUNCTION touch()""",
    }
    target.run(f"{touch[target.dialect]}; CREATE VIEW clock AS SELECT CURRENT_TIMESTAMP AS t")
    statements = [
        "UPDATE items SET seen = CURRENT_TIMESTAMP, price = random() WHERE id = 1",
        "UPDATE items SET price = 2, seen = NULL WHERE id = 2",
        "DELETE FROM makers WHERE id IN (SELECT id FROM makers WHERE id > 2 ORDER BY random() LIMIT 1)",
        "INSERT INTO items (name) VALUES ('lamp')",
        "INSERT INTO history (at) SELECT t FROM clock",
        "INSERT INTO history (item_id, at) SELECT 1, s.t FROM (SELECT CURRENT_TIMESTAMP AS t) s",
    ]
    target.run("INSERT INTO makers (name) VALUES " + ", ".join(f"('m{n}')" for n in range(50)))
    previews = [target.database.preview(sql) for sql in statements]
    target.run("INSERT INTO items (name) VALUES ('first'); UPDATE items SET price = 0 WHERE id = 3")
    time.sleep(1.05 if target.dialect == "sqlite" else 0)  # SQLite's clock counts whole seconds
    for sql, preview in zip(statements, previews, strict=True):
        assert target.sign(sql, preview) == {"rows_changed": 1}, sql
    assert not target.query(f"SELECT * FROM makers WHERE id = {previews[2].details['before'][0][0]}")


def test_returning_rows_come_back(target):
    result = target.sign("UPDATE items SET price = 1 WHERE id = 2 RETURNING name")
    assert (result["rows_changed"], result["rows"]) == (1, [["relay"]])


def test_a_broken_constraint_fails_in_the_preview(target):
    with pytest.raises(Problem, match=r"(?i)foreign key"):
        target.database.preview("UPDATE items SET maker_id = 9")


def test_schema_changes(target):
    for sql, rows, risk in [
        ("CREATE TABLE copy AS SELECT name, price FROM items", 3, "low"),
        ("CREATE INDEX by_price ON items (price)", 0, "low"),
        ("ALTER TABLE copy ADD COLUMN note TEXT", 0, "medium"),
        ("ALTER TABLE copy DROP COLUMN price", 3, "high"),
        ("DROP TABLE copy", 3, "high"),
    ]:
        before = target.dump()
        preview = target.database.preview(sql)
        assert (preview.details["rows_changed"], len(preview.details["before"]), preview.risk) == (
            rows,
            rows,
            risk,
        )
        assert target.dump() == before
        target.sign(sql, preview)
    assert sorted(target.database.schema().tables) == ["history", "items", "makers"]


def test_a_dropped_column_shows_as_emptied(target):
    preview = target.database.preview("ALTER TABLE items DROP COLUMN price")
    assert pairs(preview, "name", "price")[0] == (["fuse", 5], ["fuse", None])


def test_stored_random_values_do_not_follow_from_the_recorded_seed(target):
    sql = "INSERT INTO history (token) VALUES (random())"
    preview = target.database.preview(sql)
    target.sign(sql, preview)
    assert target.query("SELECT token FROM history") != [tuple(pairs(preview, "token")[0][1])]


def test_system_tables_are_refused(target):
    with pytest.raises(Refused, match="system table"):
        target.database.preview(
            f"DELETE FROM {'sqlite_master' if target.dialect == 'sqlite' else 'pg_description'}"
        )


def test_a_preview_holds_no_lock(target):
    target.database.preview("INSERT INTO items (name) VALUES ('lamp')")
    target.run("DROP TABLE items")
    assert "items" not in target.database.schema().tables


def test_a_write_waits_only_so_long_for_another(target):
    with closing(target.connect()) as other:
        other.execute("BEGIN")
        other.execute("UPDATE items SET price = 0")
        with pytest.raises(Problem, match="Another transaction"):
            target.limited(seconds=0.3).preview("DELETE FROM items")


def test_sqlite_preview_leaves_the_file_as_it_was(sqlite):
    before = Path(sqlite.location).read_bytes()
    assert effects(sqlite.database.preview("DROP TABLE makers")) == [("cascade", "items", 3)]
    assert Path(sqlite.location).read_bytes() == before


@pytest.mark.parametrize("triggers", [False, True])
def test_sqlite_replace_shows_the_rows_that_it_removes(sqlite, triggers):
    sqlite.run(HISTORY_TRIGGER["sqlite"] if triggers else "")
    sql = "REPLACE INTO items (id, name, price) VALUES (1, 'relay', 9)"
    preview = sqlite.database.preview(sql)
    assert sorted(pairs(preview, "id", "price"), key=str) == [([1, 5], [1, 9]), ([2, 50], None)]
    assert preview.details["notes"] == ["This also changes or replaces 2 rows in items."]
    sqlite.run("UPDATE items SET price = 51 WHERE id = 2")
    with pytest.raises(Stale):
        sqlite.sign(sql, preview)


def test_sqlite_tables_of_every_kind(sqlite):
    sqlite.run(
        """CREATE TABLE "a b" ("x""y" TEXT, n INT, twice AS (n * 2), PRIMARY KEY ("x""y", n)) WITHOUT ROWID;
        INSERT INTO "a b" VALUES ('k', 1);
        CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('old'), ('kept');
        CREATE VIEW cheap AS SELECT id, price FROM items WHERE price < 10"""
    )
    sqlite.sign(
        """CREATE TRIGGER reprice INSTEAD OF UPDATE ON cheap
        BEGIN UPDATE items SET price = NEW.price WHERE id = OLD.id; SELECT CASE WHEN 1 THEN 2 END; END;"""
    )
    for sql, column, expected in [
        ("UPDATE [a b] SET n = 2", "twice", ([2], [4])),
        ("UPDATE notes SET body = 'new' WHERE notes MATCH 'old'", "body", (["old"], ["new"])),
        ("UPDATE cheap SET price = 6", "price", ([5], [6])),
        ("UPDATE OR IGNORE items SET price = 7 WHERE id = 1", "price", ([6], [7])),
    ]:
        preview = sqlite.database.preview(sql)
        assert pairs(preview, column) == [expected]
        assert sqlite.sign(sql, preview) == {"rows_changed": 1}
    assert sqlite.database.read("SELECT * FROM notes('new')").rows == [["new"]]


def test_postgres_writes_of_every_kind(postgres):
    postgres.run(
        """CREATE SCHEMA "Far"; CREATE TABLE "Far"."Log 100%" (n int) PARTITION BY RANGE (n);
        CREATE TABLE low PARTITION OF "Far"."Log 100%" FOR VALUES FROM (0) TO (100);
        CREATE VIEW cheap AS SELECT id, price FROM items WHERE price < 10"""
    )
    log = '"Far"."Log 100%"'
    for sql, rows, column, expected in [
        ("UPDATE cheap SET price = 6", 1, "price", ([5], [6])),
        ("WITH u AS (UPDATE items SET price = 7 WHERE id = 1 RETURNING id) SELECT * FROM u", 1, "price",
         ([6], [7])),
        (f"WITH d AS (DELETE FROM items WHERE id = 1 RETURNING price) INSERT INTO {log} TABLE d", 2, "id",
         ([1], None)),
        (f"UPDATE {log} SET n = n + 1", 1, "n", ([7], [8])),
        ("MERGE INTO items i USING makers m ON i.id = m.id WHEN MATCHED THEN UPDATE SET price = 3", 1,
         "price", ([50], [3])),
        ("SELECT 1 AS n INTO single", 1, "n", (None, [1])),
    ]:  # fmt: skip
        preview = postgres.database.preview(sql)
        assert pairs(preview, column) == [expected], sql
        assert postgres.sign(sql, preview)["rows_changed"] == rows, sql
    assert effects(postgres.database.preview("TRUNCATE makers CASCADE")) == [("cascade", "items", 2)]
    assert "view cheap" in postgres.database.preview("DROP TABLE items CASCADE").details["notes"][0]


def test_postgres_preview_leaves_sequences_alone(postgres):
    postgres.run("CREATE TABLE tags (id int GENERATED ALWAYS AS IDENTITY, n int); CREATE SEQUENCE tickets")
    postgres.run(HISTORY_TRIGGER["postgres"])
    positions = "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1"
    before = postgres.query(positions)
    postgres.database.preview("INSERT INTO tags (n) VALUES (nextval('tickets'))")
    postgres.database.preview("UPDATE items SET price = 0")
    assert postgres.query(positions) == before


def test_postgres_trigger_with_outside_effects_is_not_previewed(postgres):
    postgres.run(
        """CREATE FUNCTION rewind() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN PERFORM setval('makers_id_seq', 1); RETURN OLD; END $$;
        CREATE TRIGGER rewind AFTER DELETE ON items FOR EACH ROW EXECUTE FUNCTION rewind()"""
    )
    with pytest.raises(Refused, match=r"trigger rewind on items uses setval"):
        postgres.database.preview("DELETE FROM makers WHERE id = 1")
    assert postgres.sign("UPDATE items SET price = 1 WHERE id = 1") == {"rows_changed": 1}


def test_postgres_needs_only_ordinary_privileges(postgres):
    clerk = postgres.location.rpartition("/")[2]
    postgres.run(
        f"""CREATE ROLE {clerk} LOGIN; GRANT SELECT, INSERT, UPDATE ON items TO {clerk};
        GRANT USAGE ON items_id_seq TO {clerk}"""
    )
    limited = type(postgres)(postgres.location.replace("postgres@", f"{clerk}@"))
    assert limited.sign("UPDATE items SET price = 1 WHERE id = 1") == {"rows_changed": 1}
    assert (
        "items_id_seq"
        in limited.database.preview("INSERT INTO items (name) VALUES ('x')").details["notes"][0]
    )


def test_a_table_named_like_a_refused_function(target):
    target.sign("CREATE TABLE http_requests (path TEXT)")
    assert target.sign("INSERT INTO http_requests (path) VALUES ('/')") == {"rows_changed": 1}


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE makers SET name = (SELECT max(name) FROM items WHERE seen <= CURRENT_TIMESTAMP) WHERE id = 1",
        "INSERT INTO history (token) SELECT CASE WHEN seen <= CURRENT_TIMESTAMP THEN name END FROM items",
        "CREATE TABLE recent AS SELECT name FROM items WHERE seen <= CURRENT_TIMESTAMP",
    ],
)
def test_values_picked_by_the_clock_are_held_to_the_preview(target, sql):
    preview = target.database.preview(sql)
    target.run("UPDATE items SET name = 'zinc' WHERE id = 3")
    with pytest.raises(Stale):
        target.sign(sql, preview)
    assert target.sign(sql)["rows_changed"]


def test_a_long_union_is_previewed(postgres):
    rows = " UNION ALL ".join(f"SELECT {number}" for number in range(1200))
    assert postgres.database.preview(f"INSERT INTO history (item_id) {rows}").details["rows_changed"] == 1200
