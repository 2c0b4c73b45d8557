"""The work that people leave behind on the first release, and how they answer each kind of question."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.support.model import Failure, ToolCalls
from tests.support.server import eventually, message

MAIL = 'Email {}@example.com with subject "Fuses" and body "Please reorder."'
CODE = "```python\nprint(1)\n```"
ANSWERS = {
    "approval": True,
    "approval_request": True,
    "switching_order": True,
    "request_viewport": {"lat": 48.41, "lon": 7.78, "zoom": 14},
    "multi_field_request": {},
    "input": "Oslo",
    "code_edit": "print(2)",
    "text_edit": "Edited text",
}
# Their previews and checks may be worked out more exactly now, and then need a new signature.
MAY_BE_ASKED_AFRESH = ("approval", "switching_order")


@dataclass
class Waiting:
    graph: str
    text: str
    kinds: str  # of the questions that are left open
    answered: list = field(default_factory=list)  # before the upgrade
    then: int = 0  # further questions that the turn goes on to


WAITING = {
    "sql": Waiting("sql", "UPDATE parts SET quantity = quantity + 1000 WHERE id = 1", "approval"),
    "order": Waiting("dispatch", "Take Line 5 out of service", "switching_order"),
    "device": Waiting("dispatch", "What is Line 9999?", "choice"),
    "map": Waiting("map", "Show the lines", "multi_field_request request_viewport"),
    "report": Waiting("report", "按月和原因统计停电次数", "multi_field_request"),
    "code": Waiting("coder", CODE, "code_edit"),
    "invalid": Waiting("coder", CODE, "validation_error", answered=["def f(:"]),
    "writer": Waiting("writer", "Write a playful invitation to the picnic.", "text_edit"),
    "research": Waiting("research", "Research our rules for oil and wind.", "text_edit"),
    "own choice": Waiting("refunds", "A1", "choice", then=1),
    "own action": Waiting("refunds", "A2", "approval_request", answered=["100"]),
    "own edited": Waiting(
        "refunds",
        "A3",
        "approval_request",
        answered=["100", {"approved": True, "edited": {"order": "A3", "percent": 20}}],
    ),
    "own agent": Waiting("desk", "Refund B1 and B2", "approval_request approval_request"),
    "assistant sql": Waiting(
        "assistant", "UPDATE parts SET quantity = quantity + 2000 WHERE id = 2", "approval"
    ),
    "assistant order": Waiting("assistant", "Take Line 100 out of service", "switching_order"),
    "assistant mails": Waiting(
        "assistant", f"{MAIL.format('ann')} and\n{MAIL.format('bob')}", "approval_request approval_request"
    ),
    "assistant place": Waiting("assistant", "Will it rain tonight?", "input"),
    "assistant code": Waiting("assistant", CODE, "code_edit"),
    "assistant own": Waiting("assistant", "Give C1 their money back", "choice", then=1),
}


def respond(call):
    """The model. It plays only what the waiting questions need, and the rules stand in for the rest."""
    if call.body.get("tools"):
        if call.body["messages"][-1]["role"] == "tool":
            return "Both are refunded."
        return ToolCalls([("refund", {"order": order, "percent": 50}) for order in ("B1", "B2")])
    if "money back" in call.user:
        return {"steps": [{"specialist": "refunds", "request": "C1", "after": False}]}
    if call.shape == "Plan" and "picnic" in call.user:
        return {"title": "Picnic", "style": "playful", "sections": [{"heading": "When", "points": ["noon"]}]}
    scripted = {
        "Plan": {"directions": ["How often is oil sampled?", "When does wind stop work?"]},
        "OutlineCheck": {"enough": True, "lacking": ""},
        "Proof": {"issues": [], "revised_sections": ["## When\n\nAt noon."], "ready": True},
        None: "## When\n\nAt noon.",
    }
    return scripted.get(call.shape, Failure(400))


def usual_answer(question):
    question = question.get("original", question)
    return question["options"][0]["value"] if question["kind"] == "choice" else ANSWERS[question["kind"]]


def leave_work(server, weather_url):
    """Uses the server as two teams would, and gives what the tests need to find that work again."""
    owner, left = server.owner, SimpleNamespace()
    left.asker = server.user("asker", team="north")
    left.signer = server.user("signer", "approver", "north")
    left.editor = server.user("editor", "approver", "north")
    left.reader = server.user("reader", "auditor", "north")
    sources = [
        f"weather_url={weather_url}",
        "mail_from=north@example.com",
        f"alerts={server.folder}/gone.cap",
    ]
    server.cli("team", "set", "north", *sources)
    left.teams, left.people = server.cli("team", "list").stdout, server.cli("user", "list").stdout

    _leave_things(owner, left)
    _leave_questions(left)
    _leave_deploys(owner, left)
    _leave_grid_work(owner, left)
    _leave_runs(server, left)
    left.threads = [client.get("/api/threads", limit=1000)["items"] for client in (owner, left.asker)]
    left.audit = server.cli("audit", "export").stdout
    return left


def _leave_questions(left):
    left.waiting = {}
    for name, waiting in WAITING.items():
        chat = left.asker.chat(waiting.graph)
        turn = chat.say(waiting.text)
        for answer in waiting.answered:
            turn = chat.by(left.editor if isinstance(answer, dict) else left.asker).answer(
                answer, turn.question
            )
        assert sorted(question["kind"] for question in turn.questions) == waiting.kinds.split(), (name, turn)
        left.waiting[name] = chat, turn.questions
    left.plain = left.asker.chat("plain")
    assert left.plain.say("Hello").questions == ["Your name?"]
    left.asker.chat("dispatch").say("Which overhead lines are under a weather warning?")
    [left.review] = left.asker.get("/api/requests", kind="review")["items"]


def _leave_deploys(owner, left):
    staging = {"config": {"configurable": {"env": "staging"}}}
    by_run = owner.chat("deploys")
    by_assistant = owner.chat(owner.post("/assistants", graph_id="deploys", **staging)["assistant_id"])
    left.deploys = [
        (by_run, by_run.say("Go", **staging).question),
        (by_assistant, by_assistant.say("Go").question),
    ]


def _leave_grid_work(owner, left):
    left.dispatcher = owner.chat("dispatch")
    left.dispatcher.answer(True, left.dispatcher.say("Take Line 5 out of service").question)
    owner.post("/api/orders/1/steps/1/confirm")
    assert left.dispatcher.say("tag Switch 100").status == "done"
    left.order = owner.get("/api/orders/1")


def _leave_things(owner, left):
    upload = left.asker.http.put("/api/documents/uploads/birds.txt", content=b"Ospreys nest on pole 17.")
    upload.raise_for_status()
    left.assistant = left.asker.post("/assistants", graph_id="sql", name="Night desk")
    left.on_assistant = left.asker.chat(left.assistant["assistant_id"])
    left.on_assistant.say("UPDATE parts SET quantity = quantity + 3000 WHERE id = 3")
    schedule = {"assistant_id": "sql", "schedule": "0 0 1 1 *", "input": message("SELECT 1")}
    left.cron = left.asker.post("/runs/crons", **schedule)
    for client, team in ((owner, "default"), (left.asker, "north")):
        client.http.put("/store/items", json={"namespace": ["notes"], "key": team, "value": {"by": "sdk"}})
    left.item = left.asker.get("/store/items", namespace="notes", key="north")
    left.asker.chat("notes").say("remembered")


def _leave_runs(server, left):
    left.broken, left.hanging, left.slow = (server.chat(graph) for graph in ("risky", "risky", "slow"))
    left.unknown = left.broken.say("break").question
    assert left.broken.answer(True, left.unknown).status == "unknown"
    left.cut_off = left.hanging.say("hang").question
    left.hanging.try_answer(True, left.cut_off, endpoint="runs").raise_for_status()
    eventually(lambda: "hang" in (server.folder / "transfers.log").read_text())
    path = f"{left.slow.path}/runs"
    left.runs = [server.owner.post(path, assistant_id="slow", input=message("the first"))]
    eventually((server.folder / "slow.started").exists)
    left.runs += [server.owner.post(path, assistant_id="slow", input=message("the second"))]
