"""Readiness, metrics, webhooks and traces, on one server that has all of them on."""

import json
import sqlite3
from contextlib import closing

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from signoff.server.operations.traces import forwarder
from tests.deploy.receiver import Receiver
from tests.support.lines import PROBE
from tests.support.model import FakeModel
from tests.support.server import Server, eventually

SECRET = "sk-0123456789abcdef0123"


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture(scope="module")
def watched(tmp_path_factory, receiver):
    with FakeModel() as model:
        model.respond = lambda call: {"colour": "red"}
        settings = model.env | {
            "SIGNOFF_WEBHOOK_URL": f"{receiver.url}/hook",
            "SIGNOFF_PUBLIC_URL": "https://signoff.example",
            "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        }
        with Server(tmp_path_factory.mktemp("watched"), graphs=PROBE, **settings) as server:
            yield server


def job(do, **more):
    return json.dumps({"do": do, **more})


def propose(client, folder, text="one"):
    chat = client.chat("probe")
    return chat, chat.say(job("append", path=str(folder / "out"), texts=[text])).question


def samples(client):
    families = text_string_to_metric_families(client.http.get("/metrics").raise_for_status().text)
    return [sample for family in families for sample in family.samples]


def total(client, name, **labels):
    return sum(s.value for s in samples(client) if s.name == name and labels.items() <= s.labels.items())


def spans(receiver, trace_id):
    exports = map(ExportTraceServiceRequest.FromString, receiver.bodies("/v1/traces"))
    scopes = [scope for export in exports for source in export.resource_spans for scope in source.scope_spans]
    found = [span for scope in scopes for span in scope.spans]
    return {span.name: span for span in found if span.trace_id.hex() == trace_id.replace("-", "")}


def test_probes_need_no_token_and_metrics_do(watched):
    statuses = [httpx.get(watched.url + path).status_code for path in ("/ok", "/ready", "/metrics")]
    assert statuses == [200, 200, 401]


def test_metrics_count_the_callers_team_alone(watched, tmp_path):
    north = watched.user("nora", team="north")
    chat, question = propose(north, tmp_path)
    north.chat("probe").say(job("use_model"))
    (tmp_path / "note").write_text("The second reading falls back on the first.")
    for _ in range(2):
        north.chat("probe").say(job("use_tool", tool="read_file", args={"path": str(tmp_path / "note")}))
        (tmp_path / "note").unlink(missing_ok=True)
    assert total(north, "signoff_open_requests") == 1
    assert total(north, "signoff_oldest_open_request_seconds") > 0
    assert total(north, "signoff_reply_seconds_count", graph="probe") == 4
    assert total(north, "signoff_answers_total") == 3
    assert total(north, "signoff_degraded_answers_total") == 1
    assert (
        total(north, "signoff_tokens_total") == sum(t["tokens"] for t in north.get("/api/audit")["items"]) > 0
    )
    chat.by(watched.user("nils", "approver", team="north")).answer(False, question)
    assert total(north, "signoff_open_requests") == 0
    assert total(north, "signoff_requests", status="rejected") == 1
    assert total(north, "signoff_decision_seconds_bucket", le="+Inf") == 1
    assert {sample.labels["team"] for sample in samples(watched.owner)} == {"default"}


def test_a_notice_is_retried_until_it_arrives_and_holds_no_secret(watched, receiver, tmp_path):
    receiver.failures["/hook"] = [503]
    _, question = propose(watched.owner, tmp_path, f"<!channel> {SECRET}")
    [notice] = eventually(lambda: receiver.notices(question))
    assert not receiver.failures["/hook"]
    assert notice["event"] == "request.opened"
    assert notice["url"] == f"https://signoff.example/#/inbox/{question['request_id']}"
    assert notice["question"] == "Append <!channel> [hidden]?"
    assert "channel" not in notice["text"]
    assert f"{receiver.url}/hook" not in watched.log.read_text()


def test_a_refused_notice_does_not_hold_up_the_next(watched, receiver, tmp_path):
    receiver.failures["/hook"] = [400]
    (_, refused), (_, taken) = propose(watched.owner, tmp_path), propose(watched.owner, tmp_path)
    eventually(lambda: receiver.notices(taken))
    assert [event["data"]["status"] for event in watched.owner.events(refused["trace_id"], "webhook")] == [
        400
    ]


def test_approvers_hear_before_a_request_expires(watched, receiver, tmp_path):
    _, question = propose(watched.owner, tmp_path)
    nearly_over = (
        "UPDATE signoff_requests SET created_at = created_at - 86000, expires_at = expires_at - 86000"
    )
    with closing(sqlite3.connect(watched.home / "ledger.sqlite")) as ledger, ledger:
        ledger.execute(f"{nearly_over} WHERE request_id = ?", [question["request_id"]])
    eventually(lambda: len(receiver.notices(question)) == 2)
    assert [notice["event"] for notice in receiver.notices(question)] == [
        "request.opened",
        "request.expiring",
    ]


def test_a_turn_is_one_trace_without_its_text(watched, receiver, tmp_path):
    chat, question = propose(watched.owner, tmp_path, "private words")
    chat.answer(True)
    found = eventually(lambda: spans(receiver, question["trace_id"]))
    assert found.keys() == {"probe", "wait approval_request", "act"}
    assert found["act"].parent_span_id == found["probe"].span_id
    assert found["probe"].start_time_unix_nano <= found["act"].start_time_unix_nano
    for span in found.values():
        attributes = {item.key: item.value.string_value for item in span.attributes}
        assert (attributes["user.id"], attributes["session.id"]) == ("owner", chat.thread_id)
    assert b"private words" not in b"".join(receiver.bodies("/v1/traces"))


def test_a_turn_that_the_collector_refuses_is_dropped_alone(watched, receiver, monkeypatch):
    bad = watched.chat("probe")
    monkeypatch.setattr(receiver, "refuses", lambda body: bad.thread_id.encode() in body)
    receiver.failures["/v1/traces"] = [503] * 2  # Meanwhile the turns gather into one batch.
    chats = [watched.chat("probe"), watched.chat("probe"), bad, watched.chat("probe")]
    traces = [chat.say(job("echo", text="hello"))["trace_id"] for chat in chats]
    eventually(lambda: spans(receiver, traces[-1]))
    assert [bool(spans(receiver, trace_id)) for trace_id in traces] == [True, True, False, True]
    [dropped] = [line for line in watched.log.read_text().splitlines() if "trace dropped" in line]
    assert traces[2] in dropped and "HTTP 400" in dropped


@pytest.mark.parametrize(
    ("exporters", "is_on"), [("none", False), ("console", False), ("console, OTLP", True), ("", True)]
)
def test_the_export_can_be_turned_off(monkeypatch, receiver, exporters, is_on):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", exporters)
    assert bool(forwarder()) == is_on


def test_a_model_call_carries_its_usage(watched, receiver):
    turn = watched.chat("probe").say(job("use_model"))
    call = eventually(lambda: spans(receiver, turn["trace_id"]))["chat scripted"]
    usage = [item.value.int_value for item in call.attributes if item.key.startswith("gen_ai.usage.")]
    assert sum(usage) == turn.result["tokens"] > 0
