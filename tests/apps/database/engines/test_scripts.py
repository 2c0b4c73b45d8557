"""Several statements as one transaction, and undoing them."""

import sqlite3
import threading
import time
import tracemalloc
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.apps.database.engines.script import read_script
from signoff.errors import Problem, Refused
from tests.apps.database.engines.targets import HISTORY_TRIGGER

MIGRATION = """-- A note; with a semicolon
BEGIN;
ALTER TABLE items ADD COLUMN band TEXT;
UPDATE items SET band = 'dear; very' WHERE price > 10;
INSERT INTO makers (name) VALUES ('east');
UPDATE items SET maker_id = (SELECT id FROM makers WHERE name = 'east') WHERE band IS NOT NULL;
SELECT count(*) AS moved FROM items WHERE band IS NOT NULL;
CREATE TABLE kept AS SELECT id, band FROM items;
DELETE FROM makers WHERE id = 1;
ALTER TABLE items DROP COLUMN price;
COMMIT;
"""


def test_each_statement_of_a_script_is_shown_and_all_are_committed(target):
    before, preview = target.dump(), target.database.preview(MIGRATION)
    steps = preview.details["steps"]
    assert [step["rows_changed"] for step in steps] == [0, 2, 1, 2, 0, 3, 1, 2]
    assert [row[-1] for row in steps[1]["tables"][0]["after"]] == ["dear; very"] * 2
    assert steps[4]["returned"]["rows"] == [[2]]
    assert [(table["table"], table["deleted"]) for table in steps[6]["tables"]] == [
        ("makers", 1),
        ("items", 1),
    ]
    assert (preview.risk, preview.details["undo"]) == (
        "high",
        {"possible": False, "reason": "It changes the schema."},
    )
    assert target.dump() == before
    assert target.sign(MIGRATION, preview)["rows_changed"] == 11
    assert target.query("SELECT name, maker_id FROM items ORDER BY id") == [("relay", 3), ("cable", 3)]


def test_a_script_commits_nothing_unless_all_of_it_holds(target):
    script = "UPDATE items SET price = 0; INSERT INTO makers (name) VALUES ('east')"
    preview = target.database.preview(script)
    target.run("INSERT INTO makers (name) VALUES ('east')")
    before = target.dump()
    with pytest.raises(Problem, match=r"(?i)Statement 2 of 2: .*unique"):
        target.sign(script, preview)
    assert target.dump() == before


def test_a_deferred_key_waits_for_the_end_of_the_script(target):
    target.run("CREATE TABLE late (maker_id INT REFERENCES makers DEFERRABLE INITIALLY DEFERRED)")
    assert target.sign("INSERT INTO late VALUES (7); INSERT INTO makers VALUES (7, 'x')")["rows_changed"] == 2
    with pytest.raises(Problem, match=r"(?i)foreign key"):
        target.sign("INSERT INTO late VALUES (8); INSERT INTO makers VALUES (9, 'y')")


@pytest.mark.parametrize("ending", ["ROLLBACK", "COMMIT; DELETE FROM items", "SAVEPOINT a", "VACUUM"])
def test_a_script_that_steers_its_transaction_is_refused(target, ending):
    with pytest.raises(Refused, match="Statement 2 of"):
        target.database.preview(f"BEGIN; DELETE FROM history; {ending}")


def test_an_unclosed_comment_does_not_swallow_statements(target):
    with pytest.raises(Problem, match="unclosed"):
        target.database.preview("DELETE FROM items; /* the rest\nDELETE FROM makers;")


def test_several_queries_need_no_approval(target):
    assert [found.rows for found in target.database.read_all("SELECT 1; SELECT 2;")] == [[[1]], [[2]]]


@given(
    st.lists(st.text(st.sampled_from("a;'\"-/*$\n\\ ")), min_size=1, max_size=5),
    st.sampled_from(["sqlite", "postgres"]),
)
def test_a_script_splits_only_between_its_statements(texts, dialect):
    statements = ["SELECT '{}' /* ; */ AS \"a;b\"".format(text.replace("'", "''")) for text in texts]
    script = "".join(f"-- it's; a note\r\n{statement};;\n" for statement in statements)
    assert [statement.text for statement in read_script(f"\ufeff{script}", dialect)] == statements


def test_bodies_keep_their_semicolons():
    body = "CREATE TRIGGER t AFTER DELETE ON a BEGIN SELECT CASE 1 WHEN 1 THEN 2 END; DELETE FROM b; END"
    assert [each.text for each in read_script(f"BEGIN; {body}; SELECT 1; END", "sqlite")] == [
        body,
        "SELECT 1",
    ]
    texts = ["SELECT $a$;$$;$a$", r"SELECT E'\';'", "SELECT /* /* ; */ ; */ 1"]
    assert [each.text for each in read_script(";".join(texts), "postgres")] == texts


def test_undo_brings_back_cascaded_rows_and_what_triggers_wrote(target):
    target.run(HISTORY_TRIGGER[target.dialect])
    before = target.dump()
    target.sign("UPDATE items SET price = 0 WHERE id = 3; DELETE FROM makers WHERE id = 1")
    preview = target.database.preview(target.undo)
    assert preview.summary.startswith("Undo the change to 5 rows in ")
    target.sign(target.undo, preview)
    assert target.dump() == before
    target.run("UPDATE items SET price = 1 WHERE id = 1")
    assert len(target.query("SELECT * FROM history")) == 1, "the trigger is back"


@pytest.mark.parametrize(
    ("sql", "since", "told"),
    [
        (
            "UPDATE items SET price = 0",
            "UPDATE items SET price = 9 WHERE id = 2",
            r"items \(id = 2\) now has price = 9, not 0",
        ),
        ("UPDATE items SET price = 0", "DELETE FROM items WHERE id = 3", r"items \(id = 3\) was deleted"),
        (
            "DELETE FROM items WHERE id = 1",
            "INSERT INTO items (id) VALUES (1)",
            r"items \(id = 1\) is now another row",
        ),
        (
            "INSERT INTO makers VALUES (7, 'x')",
            "INSERT INTO items (id, maker_id) VALUES (8, 7)",
            r"items \(id = 8\)",
        ),
        ("DELETE FROM items WHERE id = 3", "DELETE FROM makers WHERE id = 2", "makers"),
        ("DELETE FROM items WHERE id = 1", "INSERT INTO items (name) VALUES ('fuse')", "(?i)unique"),
        ("DELETE FROM items WHERE id = 1", "ALTER TABLE items DROP COLUMN price", "items has been altered"),
    ],
)
def test_undo_names_what_has_changed_since(target, sql, since, told):
    target.sign(sql)
    undo = target.database.preview(target.undo)
    target.run(since)
    before = target.dump()
    with pytest.raises(Refused, match=told):
        target.database.preview(target.undo)
    with pytest.raises(Problem, match=told):
        target.sign(target.undo, undo)
    assert target.dump() == before


def test_undo_loses_nothing_of_a_value(target):
    if target.dialect == "sqlite":
        target.run(
            """CREATE TABLE odd (a, b AS (typeof(a))); INSERT INTO odd VALUES (0.1 + 0.2), (1), (1.0), ('1'),
            (x'00ff'), (CAST(x'e9' AS TEXT)), ('a' || char(0) || 'b'), (9e999), (NULL), (NULL),
                (-9223372036854775807)"""
        )
        dump = "SELECT rowid, typeof(a), hex(a), a = 0.1 + 0.2 FROM odd"
    else:
        target.run(
            r"""CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE odd (a float8, b float4, c numeric,
                d bytea, e json,
                f int[], g char(3), h mood, i point, j interval, k bit(2), l bool, m money,
                n int GENERATED ALWAYS AS IDENTITY, o int GENERATED ALWAYS AS (n * 2) STORED);
            INSERT INTO odd VALUES (0.1::float8 + 0.2, 1.1, 1.500, '\x00ff', '{"a":  "100%\\"}',
                '{1,NULL}', 'a',
                'ok', '(1,2)', '1 mon', '10', true, 3), ('-Infinity', 'NaN', 0.00000001, '', NULL, '{}', NULL,
                NULL, NULL, NULL, NULL, false, NULL)"""
        )
        dump = "SELECT odd::text FROM odd ORDER BY n"
    before = target.query(dump)
    for sql in ("DELETE FROM odd", "UPDATE odd SET a = 5"):
        target.sign(sql)
        target.sign(target.undo)
        assert target.query(dump) == before


def test_undo_of_swapped_unique_values(target):
    before = target.dump()
    names = [(1, "spare"), (2, "fuse"), (1, "relay")]
    target.sign(";".join(f"UPDATE items SET name = '{name}' WHERE id = {key}" for key, name in names))
    target.sign(target.undo)
    assert target.dump() == before


def test_undo_keeps_a_sqlite_search_index_true(sqlite):
    sqlite.run(
        """CREATE VIRTUAL TABLE search USING fts5(name, content=items, content_rowid=id);
        INSERT INTO search (search) VALUES ('rebuild');
        CREATE TRIGGER added AFTER INSERT ON items BEGIN INSERT INTO search (rowid, name)
            VALUES (NEW.id, NEW.name); END;
        CREATE TRIGGER gone AFTER DELETE ON items
            BEGIN INSERT INTO search (search, rowid, name) VALUES ('delete', OLD.id, OLD.name); END"""
    )
    sqlite.sign("DELETE FROM items WHERE id = 1")
    assert sqlite.query("SELECT rowid FROM search('fuse')") == []
    with pytest.raises(Refused, match="holds no rows to show"):
        sqlite.database.preview("INSERT INTO search (rowid, name) SELECT id, name FROM makers")
    sqlite.sign(sqlite.undo)
    assert sqlite.query("SELECT rowid FROM search('fuse')") == [(1,)]


def test_a_change_past_the_limit_says_that_it_cannot_be_undone(target):
    promise = target.limited(undo_rows=2).preview("DELETE FROM items").details["undo"]
    assert promise == {"possible": False, "reason": "It changes more than 2 rows."}


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ("SELECT * FROM items WHERE name = ‘it’s’", "curly quote .* WHERE name = 'it’s'"),
        ("DELETE FROM “items”", 'curly quote .* DELETE FROM "items"'),
        ("SELECT 1;\nSELECT * FROM items；", r"Line 2 has a full-width semicolon .* FROM items;"),
        ("SELECT id，name FROM items", "full-width comma .* SELECT id,name FROM"),
    ],
)
def test_punctuation_from_a_word_processor_is_named(target, sql, told):
    with pytest.raises(Problem, match=f"(?s){told}"):
        target.database.read(sql)
    assert target.database.read("SELECT '“a”；' -- it’s").rows == [["“a”；"]]


def test_a_mixed_case_postgres_name_is_offered_in_quotes(postgres):
    postgres.run('CREATE TABLE "Track" ("UnitPrice" INT, name TEXT)')
    with pytest.raises(Problem, match=r'lower case .* Write: SELECT name, "UnitPrice" FROM "Track"'):
        postgres.database.read("SELECT name, UnitPrice FROM Track")
    with pytest.raises(Problem, match='Write: UPDATE "Track" SET "UnitPrice" = 1'):
        postgres.database.preview('UPDATE "Track" SET unitprice = 1')


def test_sqlite_has_regexp(sqlite):
    assert sqlite.database.read("SELECT name FROM items WHERE name REGEXP '^(f|c).*e$' ORDER BY 1").rows == [
        ["cable"],
        ["fuse"],
    ]
    assert sqlite.sign(r"DELETE FROM items WHERE price REGEXP '^\d0$'") == {"rows_changed": 2}
    with pytest.raises(Problem, match="not a valid regular expression"):
        sqlite.database.read("SELECT 'a' REGEXP '('")


def test_values_over_the_cap_are_not_loaded(target):
    blob = "zeroblob(10000000)" if target.dialect == "sqlite" else "convert_to(repeat('a', 10000000), 'utf8')"
    target.run(f"CREATE TABLE files (id INT, body {'BLOB' if target.dialect == 'sqlite' else 'BYTEA'})")
    target.run(f"INSERT INTO files VALUES (1, NULL), (2, {blob})")
    tracemalloc.start()
    found = target.limited(size=1000).read("SELECT id, body, body AS again FROM files")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.columns, found.rows, found.truncated) == (["id", "body", "again"], [[1, None, None]], True)
    assert peak < 3_000_000
    assert target.database.read("SELECT length(body) FROM files WHERE id = 2").rows == [[10_000_000]]


def test_a_signing_that_waits_for_a_slow_reader_lets_other_readers_by(sqlite):
    sql = "UPDATE items SET price = 6 WHERE id = 1"
    preview = sqlite.database.preview(sql)
    with closing(sqlite3.connect(sqlite.location)) as slow:
        reading = slow.execute("SELECT * FROM items")
        signing = threading.Thread(target=sqlite.sign, args=(sql, preview))
        signing.start()
        for _ in range(5):
            time.sleep(0.1)
            assert sqlite.limited(seconds=3).read("SELECT price FROM items WHERE id = 1").rows == [[5]]
        reading.close()
    signing.join()
    assert sqlite.query("SELECT price FROM items WHERE id = 1") == [(6,)]


@pytest.mark.parametrize("content", ["", ", content=items, content_rowid=id"])
def test_undo_of_a_trigger_that_fills_a_search_index_and_a_log(sqlite, content):
    remove = "INSERT INTO search (search, rowid, name) VALUES ('delete', OLD.id, OLD.name)"
    sqlite.run(
        f"""CREATE VIRTUAL TABLE search USING fts5(name{content});
        CREATE TRIGGER added AFTER INSERT ON items BEGIN
            INSERT INTO search (rowid, name) VALUES (NEW.id, NEW.name);
            INSERT INTO history (token) VALUES ('added; end'); END;
        CREATE TRIGGER removed AFTER DELETE ON items BEGIN
            INSERT INTO history (token) VALUES ('removed'); {f"{remove};" if content else ""} END"""
    )
    before = sqlite.dump()
    sqlite.sign("INSERT INTO items (name) VALUES ('busbar')")
    assert sqlite.query("SELECT rowid FROM search('busbar')") == [(4,)]
    sqlite.sign(sqlite.undo)
    assert (sqlite.dump(), sqlite.query("SELECT rowid FROM search('busbar')")) == (before, [])
