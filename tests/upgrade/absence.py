"""A start on the release's folder with two of its apps left out."""

import time
from types import SimpleNamespace

from signoff.server.keeper import INTERVAL_SECONDS
from tests.support.server import message
from tests.upgrade.work import usual_answer

NEEDS_AN_APP = ("order", "device", "map", "writer", "research", "assistant order")


def team_files(server):
    """All but the sample databases, which belong to an app that stays."""
    files = (path for path in (server.home / "teams").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "sample." not in path.name}


def start_without_apps(left):
    """Tries to use the absent apps, and gives what was seen."""
    server, today = left.server, left.server.env
    seen = SimpleNamespace(files_before=team_files(server))
    server.env = today | {"SIGNOFF_DISABLED_APPS": "grid,documents"}
    with server:
        seen.graphs = server.owner.get("/api/me")["graphs"]
        run = {"assistant_id": "dispatch", "input": message("confirm step 2")}
        seen.refusals = [server.owner.http.post(f"{left.dispatcher.path}/runs/wait", json=run)]
        for chat, (question, *_) in (left.waiting[name] for name in NEEDS_AN_APP):
            answer, path = usual_answer(question), f"/api/requests/{question['request_id']}/answer"
            seen.refusals += [
                chat.by(left.signer).try_answer(answer, question),
                left.signer.http.post(path, json=answer),
            ]
        seen.other_work = left.asker.chat("sql").say("SELECT 1").result["rows"]
        time.sleep(2 * INTERVAL_SECONDS)  # The keeper has had its chance to meddle.
    server.env, seen.log, seen.files_after = today, server.log.read_text(), team_files(server)
    return seen
