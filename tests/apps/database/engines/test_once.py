"""A change is applied once, wherever the process dies."""

import json
import subprocess
import sys

import pytest

from signoff.apps.database.engines.base import Signed
from signoff.errors import Problem, Refused, Uncertain
from tests.apps.database.engines.targets import Target
from tests.support.postgres import create_database

SQL = "UPDATE items SET price = price + 1 WHERE id = 1"
DYING_WRITER = """
import json, os, sys
from pathlib import Path
from signoff.apps.database.engines import Limits
from signoff.apps.database.engines import open_database
from signoff.apps.database.engines.base import Signed

location, sql, seal, memo, moment = sys.argv[1:]

def die(*_):
    os.kill(os.getpid(), 9)

def remember(value):
    Path(memo).write_text(json.dumps(value))
    if moment == "before":
        die()

open_database(location, Path(), Limits()).apply(sql, Signed(json.loads(seal), "key", remember, print))
die()
"""


@pytest.mark.parametrize(
    ("moment", "found", "price"), [("before", None, 5), ("after", {"rows_changed": 1}, 6)]
)
def test_recovery_knows_whether_a_killed_write_committed(target, tmp_path, moment, found, price):
    seal, memo = target.database.preview(SQL).seal, tmp_path / "memo"
    memo.write_text("null")
    writer = subprocess.run(
        [sys.executable, "-c", DYING_WRITER, target.location, SQL, json.dumps(seal), memo, moment]
    )
    assert writer.returncode == -9
    assert target.database.recover(seal, "key", json.loads(memo.read_text())) == found
    assert target.database.read("SELECT price FROM items WHERE id = 1").rows == [[price]]
    assert sorted(target.database.schema().tables) == ["history", "items", "makers"]


def test_a_sqlite_marker_stops_a_repeat_and_cannot_be_touched(sqlite):
    sql = "INSERT INTO history (token) VALUES ('once')"
    seal = sqlite.database.preview(sql).seal
    for _ in range(2):
        assert sqlite.database.apply(sql, Signed(seal, "key", print, print)) == {"rows_changed": 1}
    assert len(sqlite.query("SELECT * FROM history")) == 1
    sqlite.run("CREATE TRIGGER forget AFTER DELETE ON history BEGIN DELETE FROM _signoff_applied; END")
    for attempt in ("DELETE FROM '_signoff_applied'", "DROP TABLE '_SIGNOFF_applied'", "DELETE FROM history"):
        with pytest.raises(Refused):
            sqlite.database.preview(attempt)


def test_a_signed_write_does_not_follow_the_setting_to_another_database(target, tmp_path, request):
    if target.dialect == "sqlite":
        other = Target.on_sqlite(tmp_path / "other.sqlite").with_shop()
    else:
        other = Target(create_database(request.getfixturevalue("postgres_server"))).with_shop()
    preview = target.database.preview("DELETE FROM history")
    with pytest.raises(Refused, match="setting has changed"):
        other.sign("DELETE FROM history", preview)
    with pytest.raises(Uncertain):
        other.database.recover(preview.seal, "key", {"xid": "3", "epoch": "0"})


def test_a_postgres_connection_lost_at_commit_is_looked_up(postgres):
    def cut_off(memo):
        postgres.query(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            f"WHERE backend_xid = '{memo['xid']}'"
        )

    with pytest.raises(Problem, match="Nothing was changed"):
        postgres.database.apply(SQL, Signed(postgres.database.preview(SQL).seal, "key", cut_off, print))
    assert postgres.sign(SQL) == {"rows_changed": 1}
