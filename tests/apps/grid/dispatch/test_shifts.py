"""Random shifts through the real server, watched by an oracle. SIGNOFF_TEST_SHIFTS=50 runs many more."""

import os
import random
from collections import Counter

import pandapower as pp
import pandapower.networks as pn
import pytest

from tests.apps.grid.dispatch.oracle import Field
from tests.apps.grid.dispatch.teams import new_team
from tests.apps.grid.network.networks import substation

SHIFTS, TURNS = int(os.environ.get("SIGNOFF_TEST_SHIFTS", "1")), 45
# Each with lines close enough together for their orders to meet.
NETWORKS = {
    "substation": (substation, [0, 1, 2, 3, 4]),
    "case33bw": (pn.case33bw, [5, 6, 8, 12, 18, 25, 27, 32]),
    "mv_oberrhein": (pn.mv_oberrhein, [5, 6, 10, 12, 44, 100, 162]),
}


class Shift:
    def __init__(self, team, net, lines, seed):
        self.team, self.field, self.random = team, Field(net), random.Random(seed)
        self.lines = [f"line:{index}" for index in lines]
        self.names = {key: each["name"] for key, each in self.on_map().items()}
        self.switches = {
            switch for line in self.lines for *_, switch in self.field.wires.edges(line, "switch") if switch
        }
        self.orders, self.counts = {}, Counter()

    def on_map(self):
        features = self.team.requester.get("/api/network")["features"]
        return {each["id"]: each["properties"] for each in features if "id" in each}

    def pick(self, choices):
        return self.random.choice(sorted(choices))

    def post(self, **event):
        print(event)
        return self.team.requester.http.post("/api/network/events", json=event)

    def order(self, message, work, returns=False):
        print(message)
        chat = self.team.chat()
        turn = chat.say(message)
        assert not turn["degraded"], turn.text
        if not turn.questions:
            print("   ", turn.text)
            return turn
        question, signer = turn.question, chat.by(self.team.approver)
        self.switches |= {step["key"] for step in question["steps"] if step["action"] in ("open", "close")}
        if self.random.random() < 0.4:
            question, work, returns = self.edit(signer, question, work, returns)
        if returns:
            self.field.check_return(question["steps"], work)
        print("   ", [step["text"] for step in question["steps"]])
        number = chat.by(self.team.second_approver).answer(True, question).result["order"]["number"]
        self.orders[number] = work
        self.carry_on(number)
        return turn

    def edit(self, signer, question, work, returns):
        steps = [{"action": step["action"], "device": step["key"]} for step in question["steps"]]
        for _ in range(self.random.randint(1, 2)):
            self.mutate(steps)
        keeps_goal = self.random.random() < 0.6
        edited = (question["action_requests"][0]["args"] if keeps_goal else {}) | {"steps": steps}
        again = signer.answer({"approved": True, "edited": edited}, question).question
        self.counts[f"edit {again['kind']}"] += 1
        if again["kind"] == "validation_error":
            return question, work, returns
        if not keeps_goal:
            # With no goal it is a typed order, whose work is the first that it names.
            named = (step["holder"] for step in again["steps"])
            return again, next(named), False
        return again, work, returns

    def mutate(self, steps):
        at, field = self.random.randrange(len(steps)), self.field
        kind = self.random.choice(["drop", "drop tags", "swap", "move", "move", "lift"])
        if kind == "drop" and steps[1:]:
            del steps[at]
        elif kind == "drop tags":
            steps[:] = [step for step in steps if step["action"] != "tag"] or steps
        elif kind == "swap":
            steps.insert(self.random.randrange(len(steps)), steps.pop(at))
        elif kind == "lift" and field.earths:
            other = self.pick(field.earths)
            tags = [{"action": "untag", "device": key} for key, held in field.tags.items() if other in held]
            steps[at:at] = [{"action": "remove_earth", "device": other}, *tags][self.random.randint(0, 1) :]
        else:
            switch = self.pick(self.switches)
            steps.insert(at, {"action": "open" if field.closed[switch] else "close", "device": switch})

    def carry_on(self, number):
        """Most orders are finished at once. The others wait part-way, while other things happen."""
        order = self.team.requester.get(f"/api/orders/{number}")
        steps = order["steps"][order["done"] :]
        for step in steps if self.random.random() < 0.7 else steps[: self.random.randrange(len(steps))]:
            reply = self.team.confirm(number, step["number"])
            print("   ", number, step["text"], reply.status_code)
            if reply.status_code != 200:
                assert reply.status_code == 409 and order["status"] == "suspended", reply.text
                self.counts["held back"] += 1
                break
            self.field.carry_out(step["action"], step["key"], self.orders[number])
            self.counts[step["action"]] += 1

    def open_orders(self):
        listed = self.team.requester.get("/api/orders", status="issued,in_progress,suspended")["items"]
        return {order["number"]: order for order in listed}

    def outage(self):
        line = self.pick(self.lines)
        self.order(f"Take {self.names[line]} out of service despite existing violations", line)

    def fault(self):
        line = self.pick(self.lines)
        is_new = line not in self.field.faults and self.field.is_live(line)
        self.field.fault(line)
        turn = self.order(f"{self.names[line]} has a fault", line)
        assert turn.questions or not is_new or "already dealing" in turn.text, turn.text
        self.counts["fault"] += 1

    def fault_somewhere(self):
        switch = self.pick(self.switches)
        if switch.startswith("switch") and (suspects := self.field.behind(switch)):
            self.post(type="fault", device=switch).raise_for_status()
            self.field.fault(switch, suspects)

    def repair(self):
        if broken := sorted(self.field.stuck) or sorted(self.field.faults):
            device = self.pick(broken)
            of = "defect" if self.field.stuck else "fault"
            self.post(type="repaired", device=device, of=of).raise_for_status()
            self.field.stuck.remove(device) if self.field.stuck else self.field.faults.pop(device)

    def give_back(self):
        line = self.pick([line for line in self.lines if self.field.is_open_work(line)] or self.lines)
        self.order(f"Return {self.names[line]} to normal", line, returns=True)

    def restore_all(self):
        message = self.random.choice(["Restore supply", "Return the network to normal"])
        self.order(message, "", returns="normal" in message)

    def field_move(self):
        switch = self.pick(self.switches)
        pending = (self.team.requester.get(f"/api/orders/{number}") for number in self.open_orders())
        closed = not self.field.closed[switch]
        # A move that an order also asks for counts as its step, which another test covers.
        wanted = {
            (s["key"], s["action"] == "close") for order in pending for s in order["steps"][order["done"] :]
        }
        if not self.field.tags[switch] and (switch, closed) not in wanted:
            self.post(type="switch", device=switch, closed=closed).raise_for_status()
            self.field.move(switch, closed)

    def go_on(self):
        if orders := self.open_orders():
            self.carry_on(self.pick(orders))

    def cancel(self):
        if orders := self.open_orders():
            self.team.requester.post(f"/api/orders/{self.pick(orders)}/cancel")

    def fail_a_step(self):
        if orders := self.open_orders():
            order = self.team.requester.get(f"/api/orders/{self.pick(orders)}")
            step = order["steps"][order["done"]]
            self.post(type="step_failed", order=order["number"], step=step["number"]).raise_for_status()
            if step["action"] in ("open", "close"):
                self.field.stuck.add(step["key"])

    def run(self):
        weights = {
            self.outage: 5,
            self.fault: 3,
            self.fault_somewhere: 1,
            self.repair: 6,
            self.give_back: 6,
            self.restore_all: 2,
            self.field_move: 2,
            self.go_on: 4,
            self.cancel: 2,
            self.fail_a_step: 1,
        }
        for turn in self.random.choices(list(weights), list(weights.values()), k=TURNS):
            turn()
        shown = self.on_map()
        assert {key: shown[key]["closed"] for key in self.field.closed} == self.field.closed
        assert {key for key in shown if shown[key].get("earthed")} == self.field.earths
        assert {key for key in shown if shown[key].get("faulted")} == set(self.field.faults)


@pytest.mark.parametrize("seed", range(SHIFTS))
@pytest.mark.parametrize("name", NETWORKS)
def test_no_step_of_a_random_shift_could_kill(server, tmp_path, record_property, name, seed):
    build, lines = NETWORKS[name]
    net = build()
    pp.to_json(net, str(tmp_path / "net.json"))
    shift = Shift(new_team(server, grid=tmp_path / "net.json"), net, lines, seed)
    shift.run()
    record_property("counts", dict(shift.counts))
    assert shift.counts["close"] and shift.counts["open"]


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ([("open", "switch:7"), ("open", "switch:8"), ("earth", "line:5")], "loose"),
        ([("open", "switch:7"), ("close", "switch:7")], "feeds a fault"),
        ([("remove_earth", "line:6")], "lifts the earth"),
    ],
)
def test_the_oracle_sees_what_it_looks_for(steps, complaint):
    field = Field(pn.mv_oberrhein())
    field.fault("line:5")
    with pytest.raises(AssertionError, match=complaint):
        for action, device in steps:
            field.carry_out(action, device, "line:5")
