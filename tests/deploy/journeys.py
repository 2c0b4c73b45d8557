"""What must work on the samples, however Signoff is installed and served."""

MESSAGES = {
    "assistant": "What is 17 * 23?",
    "dispatch": "Which overhead lines are under a weather warning?",
    "sql": "SELECT count(*) FROM parts",
    "report": "SELECT cause, count(*) FROM outages GROUP BY cause",
    "map": "Show the lines",
    "coder": "```python\nprint(1)\n```",
    "research": "How often is transformer oil sampled?",
    "writer": "Write a note on storm response",
}


def sign_a_change(client):
    chat = client.chat("sql")
    question = chat.say("UPDATE parts SET unit_price = 7 WHERE id <= 3").question
    assert question["preview"]["rows_changed"] == 3
    assert chat.answer({"approved": True}, question).result["rows_changed"] == 3
    assert chat.say("SELECT count(*) FROM parts WHERE unit_price = 7").result["rows"] == [[3]]
    return chat


def sign_a_mail(server):
    chat = server.chat("assistant")
    question = chat.say('Email ann@example.com with subject "Fuses" and body "Please reorder."').question
    assert chat.answer(True, question).status == "done"
    [saved] = (server.home / "teams/default/outbox").glob("*.eml")
    assert "Subject: Fuses" in saved.read_text()


def sign_a_refund(server):
    """With `refunds.py` of docs/own-graphs.md."""
    chat = server.chat("refunds")
    question = chat.answer("50", chat.say("A1").question).question
    assert chat.answer(True, question).text == "Refunded 50% of A1."
    assert (server.folder / "refunds.log").read_text() == "A1 50\n"


def draft_an_order(client):
    question = client.chat("dispatch").say("Take Line 5 out of service").question
    assert question["kind"] == "switching_order"
    assert "open" in [step["action"] for step in question["steps"]]


def run_every_graph(client):
    for graph in sorted(MESSAGES.keys() & set(client.get("/api/me")["graphs"])):
        turn = client.chat(graph).say(MESSAGES[graph])
        assert turn.questions or turn.status == "done" or "needs a model" in turn.text, (graph, turn.text)
        assert turn.questions or "Error" not in str(turn["degraded"]), (graph, turn["degraded"])
