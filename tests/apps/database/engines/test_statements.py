from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.apps.database.engines.script import read_script
from signoff.apps.database.engines.typed import is_sql, unwrap
from signoff.apps.database.engines.values import to_json
from signoff.errors import Problem, Refused

seeded = settings(derandomize=True, deadline=None, max_examples=150)
READS = [
    "select 1;;",
    "-- note\n(SELECT 'a; DELETE FROM t')",
    "WITH a AS (SELECT replace(x, 'a', 'b') FROM t) SELECT (replace(x, 'c', 'd')) FROM a",
    'SELECT "delete", updated FROM t /* ; DROP TABLE t */',
    "EXPLAIN SELECT 1",
    "VALUES (1)",
]
WRITES = [
    "update t set a = 1",
    'UPDATE "my table" AS m SET a = 1',
    "WITH a AS (SELECT 1) DELETE FROM t",
    "WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a",
    'WITH a AS (SELECT 1) UPDATE "t" SET a = 1',
    "INSERT INTO t VALUES ('the; end')",
    "create unique index i on t (a)",
    "DROP TABLE t",
]
REFUSALS = {
    "ATTACH 'x.db' AS x": "other database files",
    "vacuum into 'x.db'": "files",
    "COPY t TO PROGRAM 'true'": "files or programs",
    "BEGIN": "transaction",
    "SET ROLE admin": "settings",
    "GRANT ALL ON t TO public": "who may do what",
    "CREATE EXTENSION dblink": "reaches past",
    "ALTER SYSTEM SET fsync = off": "reaches past",
    "CREATE TEMP TABLE t (a int)": "temporary",
    "DELETE FROM t; COMMIT; DELETE FROM u": "Statement 2 of 3: .* one transaction",
    "SELECT 1 -- x\n, LOAD_EXTENSION /**/ ('x')": "load_extension",
    "UPDATE t SET a = \"pg_read_file\"('x')": "pg_read_file",
    "SELECT http_post('x', 'y')": "http_post",
    "EXPLAIN ANALYZE DELETE FROM t": "carry out",
    "DELETE FROM t -- \u202e1 = di EREHW": "invisible",
}


def classify(sql, dialect):
    return read_script(sql, dialect)[0]


@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
def test_classification(dialect):
    assert [sql for sql in READS + WRITES if classify(sql, dialect).writes] == WRITES
    for sql, reason in REFUSALS.items():
        with pytest.raises(Refused, match=reason):
            classify(sql, dialect)


def test_typed_sql_is_told_from_plain_words():
    assert [sql for sql in [*READS, *WRITES, *REFUSALS, "```sql\nSELECT 1\n```"] if not is_sql(sql)] == []
    assert unwrap("```sql\nSELECT 1\n```") == unwrap("`SELECT 1`") == "SELECT 1"
    for opening, closing in (("```sqlite3", "```"), ("~~~sql", "~~~"), ("````", "````")):
        assert unwrap(f"{opening}\r\nSELECT `a`\r\n{closing}") == "SELECT `a`"
    sentences = [
        "Select the five dearest parts",
        "Update the price of fuses to 7",
        "Delete from the list all that are cancelled",
        "Create a report of outages",
        "With which crew did we spend most?",
        "Explain how a relay works",
        "Begin with outages",
        "Drop me a line",
        "Show work_orders",
        "SHOW TABLES",
        "Copy this to Crew A",
        "有多少熔断器？",
        "",
    ]
    assert [text for text in sentences if is_sql(text)] == []


@seeded
@given(st.text(), st.sampled_from(["sqlite", "postgres"]))
def test_what_a_string_holds_never_changes_the_class(text, dialect):
    quoted = "".join(filter(str.isprintable, text)).replace("'", "''")
    assert not classify(f"SELECT '{quoted}; DELETE FROM t'", dialect).writes
    assert classify(f"WITH a AS (SELECT '{quoted}') DELETE FROM t", dialect).writes


@seeded
@given(
    st.lists(st.sampled_from([*" ".join(READS + WRITES).split(), "'", "(", ")", ";", "$$", "\n"]), max_size=9)
)
def test_any_jumble_is_classified_or_explained(words):
    try:
        statement = classify(" ".join(words), "postgres")
    except Problem as problem:
        assert problem.message
    else:
        assert statement.text in " ".join(words)


@seeded
@given(st.integers() | st.decimals(allow_nan=False))
def test_numbers_survive_a_reader_that_knows_only_doubles(number):
    value = to_json(number)
    assert Decimal(value if isinstance(value, str) else repr(float(value))) == number
