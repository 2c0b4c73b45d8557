"""Nothing that hangs holds up a signed action."""

import threading

from tests.apps.grid.dispatch.teams import new_team
from tests.support.lines import DEPLOYS, job
from tests.support.model import FakeModel
from tests.support.server import Server, eventually, message

HUNG = 100


def test_another_team_signs_while_runs_hang_on_a_model_and_on_threads(tmp_path):
    release, let_go = tmp_path / "release", threading.Event()
    with FakeModel() as model, Server(tmp_path, graphs=DEPLOYS, **model.env) as server:
        model.respond = lambda _: let_go.wait(120) and {"colour": "blue"}
        team = new_team(server)
        try:
            for graph, text in [("probe", job("use_model")), ("hangs", str(release))] * HUNG:
                server.owner.post(f"{server.chat(graph).path}/runs", assistant_id=graph, input=message(text))
            chat = team.requester.chat("sql")
            assert chat.say("SELECT 1").status == "done"
            chat.say("UPDATE parts SET quantity = 1 WHERE id = 1")
            assert chat.by(team.approver).answer(True).status == "done"
            assert server.owner.post("/threads/count", status="busy") == 2 * HUNG
        finally:
            release.touch()
            let_go.set()


def test_a_long_action_with_no_run_is_left_to_finish(server, lines):
    chat = server.chat("probe")
    asked = chat.say(lines.in_turn("a", seconds=6)).question
    run = chat.try_answer(True, asked, "runs").json()
    eventually(lambda: lines.written)
    chat.client.http.post(f"{chat.path}/runs/{run['run_id']}/cancel").raise_for_status()
    assert chat.finished().status == "done"
    assert len(chat.client.events(asked["trace_id"], "effect_start")) == 1
    assert len(chat.client.get(f"{chat.path}/runs")) <= 3
