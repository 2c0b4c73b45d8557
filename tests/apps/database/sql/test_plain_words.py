"""Plain words through the real server, with a scripted model."""

from signoff.apps.database.engines.relevance import SCHEMA_CHARACTERS, outline_schema, rank_tables
from tests.apps.database.engines.targets import Target
from tests.support.model import Failure

FUSES = "SELECT count(*) AS kinds FROM parts WHERE category = 'fuse'"
BROKEN = {"sql": "SELECT colour FROM parts"}


def test_a_question_is_answered_with_its_sql_and_can_be_followed_up(model_server, model):
    model.script({"sql": FUSES}, *[{"sql": "SELECT name FROM parts LIMIT 1"}] * 5)
    chat = model_server.chat("sql")
    turn = chat.say("How many kinds of fuses are there?")
    assert (turn.result["rows"], turn.result["sql"], FUSES in turn.text) == ([[6]], FUSES, True)
    assert "reorder_level" in model.calls[0].system and "parts.category = 'fuse'" in model.calls[0].system
    for _ in range(5):
        chat.say("And the next?")
    assert FUSES in str(model.calls[1].body["messages"][2]["content"])
    assert len(model.calls[-1].body["messages"]) == 8
    assert "Fuse link" not in str([call.body for call in model.calls])


def test_sql_is_repaired_twice_and_no_more(model_server, model):
    model.script(BROKEN, {"sql": "SELECT * FROM prats"}, {"sql": FUSES})
    assert model_server.chat("sql").say("Count fuses").result["rows"] == [[6]]
    assert "no such column: colour" in model.calls[1].user
    assert "Use parts in place of prats." in model.calls[2].user
    model.script(BROKEN, BROKEN, BROKEN)
    turn = model_server.chat("sql").say("Count fuses")
    assert (turn.status, "after 2 repairs" in turn.text, len(model.calls)) == ("failed", True, 3)


def test_names_in_another_style_are_mended_without_a_repair(model_server, model):
    model.script({"sql": "UPDATE Part SET reorderLevel = 3 WHERE part.name <> 'unitPrice' AND unitPrice < 0"})
    question = model_server.chat("sql").say("Lower some reorder levels").question
    assert (
        question["sql"]
        == "UPDATE parts SET reorder_level = 3 WHERE parts.name <> 'unitPrice' AND unit_price < 0"
    )


def test_a_models_write_waits_and_does_not_linger_into_the_next_turn(model_server, model):
    sql = "UPDATE parts SET reorder_level = 33 WHERE category = 'fuse'"
    model.script({"sql": "UPDATE parts SET colour = 1"}, {"sql": sql})
    chat = model_server.chat("sql")
    question = chat.say("Set the reorder level of fuses to 33").question
    assert (question["sql"], question["preview"]["rows_changed"]) == (sql, 6)
    assert chat.answer(True).result["rows_changed"] == 6
    assert chat.say("DELETE FROM outages WHERE id = 1").question["preview"]["table"] == "outages"
    assert len(model.calls) == 2


def test_a_sentence_that_starts_like_sql_reaches_the_model(model_server, model):
    model.script({"sql": FUSES})
    assert model_server.chat("sql").say("Select fuses from stock").result["rows"] == [[6]]


def test_a_model_that_fails_declines_or_oversteps(model_server, model):
    model.script(Failure(400), {"sql": ""}, {"sql": "VACUUM INTO 'copy.db'"})
    chat = model_server.chat("sql")
    failed = chat.say("Count fuses")
    assert (failed.status, bool(failed["degraded"]), "outages" in failed.text) == ("failed", True, True)
    assert "no way to answer" in chat.say("Will it rain?").text
    assert chat.say("Make a backup").status == "refused"


def test_the_relevant_tables_are_found_among_500(tmp_path):
    target = Target.on_sqlite(tmp_path / "wide.sqlite")
    filler = "".join(f"CREATE TABLE area_{n} (id INT, name TEXT, total_{n} REAL);" for n in range(497))
    target.run(
        f"""BEGIN; {filler} CREATE TABLE Party (id INTEGER PRIMARY KEY, label TEXT);
        CREATE TABLE Category (id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE PurchaseInvoice (payer INT REFERENCES Party, kind INT REFERENCES Category,
            total REAL); COMMIT"""
    )
    schema, question = target.database.schema(), "Total of purchase invoices for all categories, by name"
    outline = outline_schema(schema, rank_tables(schema, question), question)
    assert all(f"TABLE {name} " in outline for name in ("PurchaseInvoice", "Category", "Party"))
    assert len(outline) < SCHEMA_CHARACTERS * 1.1
