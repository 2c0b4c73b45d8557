"""Typed SQL through the real server, with no model."""

import pytest

from tests.apps.database.engines.targets import Target
from tests.apps.database.sql.teams import Team
from tests.support.postgres import create_database
from tests.support.server import message

PRICE = "SELECT price FROM items WHERE id = 1"


@pytest.fixture(scope="module")
def team(server):
    return Team(server)


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def shop(request, team, tmp_path_factory):
    if request.param == "sqlite":
        target = Target.on_sqlite(tmp_path_factory.mktemp("shop") / "shop.sqlite")
    else:
        target = Target(create_database(request.getfixturevalue("postgres_server")))
    team.use(target.with_shop().location)
    return target


@pytest.fixture
def chat(team, shop):
    shop.run("UPDATE items SET price = 5 WHERE id = 1")
    return team.asker.chat("sql")


def test_a_read_runs_at_once(chat):
    turn = chat.say("```sql\nSELECT name, price FROM items WHERE id < 3 ORDER BY id\n```")
    assert (turn.status, turn["degraded"], turn.result["truncated"]) == ("done", [], False)
    assert (turn.result["columns"], turn.result["rows"]) == (["name", "price"], [["fuse", 5], ["relay", 50]])
    assert chat.say("SELECT '![x](y)' AS a").text.startswith(r"a: !\[x\](y)")
    assert len(chat.client.events(turn["trace_id"], "tool_end")) == 1


def test_a_write_is_previewed_signed_and_applied_through_the_sdk(team, chat, shop):
    sql = "UPDATE items SET price = price + 2 WHERE id = 1"
    (asked,) = team.asker.sdk.runs.wait(chat.thread_id, "sql", input=message(sql))["__interrupt__"]
    question = asked["value"]
    assert (question["kind"], question["sql"], question["risk_level"]) == ("approval", sql, "low")
    preview = question["preview"]
    assert (preview["rows_changed"], preview["before"][0][3], preview["after"][0][3]) == (1, 5, 7)
    assert shop.query(PRICE) == [(5,)]
    state = team.signer.sdk.runs.wait(chat.thread_id, "sql", command={"resume": {asked["id"]: True}})
    assert state["result"] == {"status": "done", "rows_changed": 1, "sql": sql}
    assert chat.by(team.signer).try_answer(True, question).status_code == 409
    assert shop.query(PRICE) == [(7,)]


def test_rejecting_changes_nothing(team, chat, shop):
    chat.say("DELETE FROM makers")
    turn = team.decide(chat, {"approved": False, "comment": "Too broad."})
    assert (turn.status, "Too broad." in turn.text) == ("rejected", True)
    assert shop.query(PRICE) == [(5,)]


def test_an_edit_is_checked_and_previewed_afresh(team, chat, shop):
    chat.say("UPDATE items SET price = 0")
    for bad in ("VACUUM", "SELECT 1", "UPDATE nowhere SET a = 1"):
        refused = chat.by(team.signer).answer({"approved": True, "edited": {"sql": bad}})
        assert refused.question["kind"] == "validation_error"
    edited = {"sql": "UPDATE items SET price = 6 WHERE id = 1"}
    again = team.decide(chat, {"approved": True, "edited": edited}).question
    assert (again["sql"], again["preview"]["rows_changed"]) == (edited["sql"], 1)
    assert shop.query(PRICE) == [(5,)]


def test_changed_rows_are_asked_about_again(team, chat, shop):
    chat.say("UPDATE items SET price = price * 2 WHERE id = 1")
    shop.run("UPDATE items SET price = 100 WHERE id = 1")
    again = team.decide(chat, True).question
    assert (again["preview"]["after"][0][3], shop.query(PRICE)) == (200, [(100,)])
    assert team.decide(chat, True, again).status == "done"
    assert shop.query(PRICE) == [(200,)]


def test_refusals_and_mistakes_give_their_reason(chat):
    for sql, status, reason in [
        ("ATTACH 'other.db' AS other", "refused", "other database files"),
        ("DELETE FROM items; ROLLBACK", "refused", "one transaction"),
        ("SELECT nothing_here FROM items", "failed", "nothing_here"),
        ("UPDATE items SET nothing_here = 1", "failed", "nothing_here"),
    ]:
        turn = chat.say(sql)
        assert (turn.status, turn.questions) == (status, [])
        assert reason in turn.text.partition("```")[0]


def test_plain_words_without_a_model_get_the_tables(server):
    chat = server.chat("sql")
    turn = chat.say("How many fuses are in stock?")
    assert "work_orders" in turn.text and "SIGNOFF_MODEL" in turn.text and turn["degraded"]
    assert chat.say("show tables;")["degraded"] == []


def test_a_changed_setting_the_ledger_and_a_mistyped_path(server, tmp_path):
    team = Team(server)
    chat = team.asker.chat("sql")
    chat.say("DELETE FROM outages WHERE id = 1")
    team.use(Target.on_sqlite(tmp_path / "other.sqlite").location)
    assert "setting has changed" in team.decide(chat, True).text
    stores = [path for path in server.home.iterdir() if path.suffix in (".sqlite", ".db", ".sqlite3")]
    assert len(stores) >= 2
    for store in stores:
        with pytest.raises(Exception, match="own records"):
            Target(store).database.read("SELECT 1")
    team.use(tmp_path / "typo.sqlite")
    assert "no database file" in chat.say("CREATE TABLE t (a)").text
    assert not (tmp_path / "typo.sqlite").exists()


def test_a_state_edit_keeps_the_waiting_write(team, chat, shop):
    question = chat.say("UPDATE items SET price = 6 WHERE id = 1").question
    team.asker.sdk.threads.update_state(chat.thread_id, {"degraded": ["noted by hand"]})
    assert team.decide(chat, True, question).status == "done"
    assert shop.query(PRICE) == [(6,)]
