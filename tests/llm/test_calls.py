from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.lines import PROBE, job
from tests.support.model import Failure, FakeModel, ToolCalls
from tests.support.server import Server

RED = {"colour": "red"}


def pick(server):
    return server.chat("probe").say(job("use_model"))


def test_a_structured_call_is_counted_and_never_streams(model_server, model):
    model.script(RED)
    chat = model_server.chat("probe")
    chunks = [data[0] for event, data in chat.stream(job("use_model")) if event == "messages"]
    assert [chunk["content"] for chunk in chunks] == ["red"]
    turn = chat.state()
    [recorded] = model_server.owner.events(turn["trace_id"], "model_call")
    assert recorded["data"]["total_tokens"] == turn.result["tokens"] > 0


def test_prose_streams_and_reports_its_usage(model_server, model):
    model.script("A sentence of several chunks.")
    chat = model_server.chat("probe")
    chunks = [data[0] for event, data in chat.stream(job("use_model", prose=True)) if event == "messages"]
    tokens = [chunk["content"] for chunk in chunks if chunk["type"] == "AIMessageChunk" and chunk["content"]]
    assert (len(tokens) > 1, "".join(tokens)) == (True, "A sentence of several chunks.")
    assert model_server.owner.events(chat.state()["trace_id"], "model_call")[0]["data"]["output_tokens"] > 0


@pytest.mark.parametrize("answer", [Failure(400), Failure(401), "prose, not JSON", {"shade": "red"}])
def test_what_cannot_pass_is_not_retried(model_server, model, answer):
    model.script(answer)
    assert (pick(model_server).status, len(model.calls)) == ("failed", 1)


def test_retry_after_is_honoured(model_server, model):
    model.script(Failure(429, {"retry-after": "1.5"}), RED)
    assert pick(model_server).text == "red"
    assert model.calls[1].started - model.calls[0].ended >= 1.5


def test_a_run_can_do_without_the_model(model_server, model):
    turn = model_server.chat("sql").say("what is in stock?", context={"use_model": False})
    assert "SIGNOFF_MODEL" in turn.text
    assert model.calls == []


def test_settings_and_a_dead_endpoint(tmp_path):
    settings = {
        "SIGNOFF_MODEL_FOR_ROUTER": "small",
        "SIGNOFF_MODEL_OUTPUT": "function_calling",
        "SIGNOFF_MODEL_CONCURRENCY": 1,
    }
    with FakeModel() as model, Server(tmp_path, graphs=PROBE, **model.env, **settings) as server:
        model.script(*[ToolCalls([("Colour", RED)])] * 3)
        model.delay = 0.1
        with ThreadPoolExecutor(3) as pool:
            assert [turn.text for turn in pool.map(pick, [server] * 3)] == ["red"] * 3
        assert (model.calls_in_sequence(), model.calls[0].body["model"]) == (3, "small")
        model.script(*[Failure(503)] * 3)
        assert pick(server).result["code"] == "model_down"
        first, second, third = model.calls
        assert (second.started - first.ended >= 1, third.started - second.ended >= 3) == (True, True)
        assert (pick(server).result["code"], len(model.calls)) == ("model_down", 3)
