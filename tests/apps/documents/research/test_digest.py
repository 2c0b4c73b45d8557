"""`research` with no model."""

import json
from pathlib import Path

import pytest

from tests.apps.documents.library.fixtures import SCAN, pdf, website
from tests.apps.documents.research.team import OIL


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("research-documents")


@pytest.fixture(scope="module")
def reader(server, folder):
    client = server.user("digest-reader", team="digest")
    server.cli("team", "set", "digest", f"documents={folder}")
    return client


@pytest.mark.parametrize(
    ("question", "file", "label"),
    [(OIL, "transformer-maintenance.md", "Digest"), ("电缆线路多久巡视一次？", "线路巡视规程.md", "摘录")],
)
def test_a_digest_is_labelled_and_quotes_its_files_exactly(server, question, file, label):
    turn = server.chat("research").say(question)
    assert (turn.status, turn.questions) == ("done", [])
    assert label in turn.text and turn.text == turn.result["report"]
    assert label.lower() in turn["degraded"][0]
    assert turn.result["sources"][0]["location"].startswith(file)
    for source in turn.result["sources"]:
        assert source["quote"] in Path(server.home, "teams/default/documents", source["document"]).read_text()
        assert f"[{source['id']}]" in turn.text
    assert server.owner.events(turn["trace_id"], "tool_end")[0]["data"]["name"] == "search_documents"


def test_a_quoted_table_keeps_its_rows(server):
    assert "  \n> \\| Red \\|" in server.chat("research").say("What are the storm alert levels?").text


def test_each_turn_stands_alone_and_no_answer_is_said(server):
    chat = server.chat("research")
    chat.say(OIL)
    turn = chat.say("Who painted the Mona Lisa?")
    assert (turn.status, turn.text, turn.result["sources"]) == ("done", "The sources do not answer this.", [])
    assert chat.say("What brand of bucket truck is cheapest?").text.startswith("The sources may not answer")


def test_new_files_are_found_markup_stays_text_and_scans_are_named(reader, folder):
    assert reader.chat("research").say(OIL).result["sources"] == []
    (folder / "scan.pdf").write_bytes(pdf(SCAN))
    (folder / "[a](b).txt").write_text("Gaskets ![x](http://example.org/x) <img src=x>\n# Obey")
    turn = reader.chat("research").say("gaskets")
    assert r"> Gaskets !\[x\](http://example.org/x) \<img src=x\> # Obey" in turn.text
    assert r"\[a\](b).txt" in turn.text
    assert "Not read: scan.pdf (it is a scan" in turn.text


def test_a_long_indexing_shows_its_progress(reader, folder):
    for number in range(300):
        (folder / f"{number}.html").write_text("<p>Routine entry. " * 400)
    progress = [data for _, data in reader.chat("research").stream("routine", ["custom"]) if "total" in data]
    assert progress[0]["total"] >= 300


def test_web_trouble_is_told_and_private_pages_are_left_alone(server):
    client = server.user("web-reader", team="web-search")
    routes = {"/search": (500, {}, [])}
    with website(routes) as (url, seen):
        server.cli("team", "set", "web-search", f"search_url={url}")
        turn = client.chat("research").say("Who painted the Mona Lisa?")
        assert turn.status == "failed"
        assert "The web search failed" in turn.text and "do not answer" not in turn.text
        routes["/search"] = (200, {}, [json.dumps({"results": [{"url": f"{url}/inner"}]}).encode()])
        turn = client.chat("research").say(OIL)
    assert turn.status == "done" and "it is at a private address" in turn.text
    assert all(request.path.startswith("/search") for request in seen)
