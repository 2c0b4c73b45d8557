"""Replays an order step by step: the rules, then an AC power flow after every switch that moves."""

import numpy as np

from signoff.apps.grid.network.graph import Mask
from signoff.apps.grid.network.model import (
    GENERATOR_KINDS,
    STANDARD_LIMITS,
    Check,
    Device,
    Limits,
    Note,
    Order,
    Plan,
    State,
    Step,
    StepReport,
    Verdict,
    note,
)
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.network.state import apply_step
from signoff.apps.grid.orders.rules import Situation, rules_for
from signoff.apps.grid.solver.flow import extreme
from signoff.apps.grid.solver.limits import Bounds
from signoff.apps.grid.solver.newton import Solution, solver_for

NOT_CHECKED = ("unchecked_protection", "unchecked_synchronism", "unchecked_phasing", "unchecked_access")
_NEGLIGIBLE_MW = 1e-6


class _Broken(Exception):
    def __init__(self, step: int | None, rule: str, reason: Note) -> None:
        self.step, self.check = step, Check(rule=rule, ok=False, note=reason)


class _Replay:
    def __init__(self, network: Network, state: State, order: Order, begun: bool) -> None:
        self.network, self.order, self.state = network, order, state
        self.closed = self.closed_at_start = network.closed(state)
        self.start = self.now = solver_for(network).solve(self.closed)
        # Part-way through, what is tolerated is still what was there when the order was drafted.
        baseline = solver_for(network).solve(network.closed(order.drafted_on)) if begun else self.start
        existing = [baseline]
        if order.goal == "restore":
            existing.append(solver_for(network).solve(network.normally_closed))
        self.bounds = Bounds(network, order.limits, *existing)
        self.already_over = max(map(Bounds(network, order.limits).count, existing))
        self.reports: list[StepReport] = []
        self.warnings: list[Note] = []
        self.touches = {order.target.key} if order.target and order.goal != "relieve" else set()
        # The step that first cut each vertex off, or 0.
        self.cut_by = np.zeros(network.graph.size, dtype=int)

    def passed(self, rule: str) -> Check:
        tolerant = rule == "limits" and self.already_over and self.order.limits.tolerate_existing
        return Check(rule=rule, ok=True, note=note("limits_no_worse" if tolerant else rule))

    def do(self, number: int, step: Step) -> None:
        report = StepReport(number=number, checks=[])
        self.reports.append(report)
        try:
            self._do(number, step, report)
        except _Broken as broken:
            report.checks.append(broken.check)
            raise
        finally:
            self._measure(report)

    def _do(self, number: int, step: Step, report: StepReport) -> None:
        network = self.network
        if not network.has(step.device.key):
            raise _Broken(number, "position", note("unknown_device", device=step.device))
        device = network.device(step.device)
        at = Situation(network, self.state, self.closed, self.now.tree.live, step, device)
        for rule in rules_for(at):
            if reason := rule(at):
                raise _Broken(number, rule.__name__, reason)
            report.checks.append(self.passed(rule.__name__))
        self.state = apply_step(network, self.state, step)
        self.touches.add(device.key)
        if not at.operates:
            return
        before, self.closed = self.now, network.closed(self.state)
        self.now = solver_for(network).solve(self.closed, near=before)
        self._follow_supply(number, at, before)
        for violation in self.bounds.violations(self.now, most=1):
            raise _Broken(number, "limits", violation)
        report.checks.append(self.passed("limits"))

    def _follow_supply(self, number: int, at: Situation, before: Solution) -> None:
        network, was, live = self.network, before.tree.live, self.now.tree.live
        self.cut_by[was & ~live & (self.cut_by == 0) & self.start.tree.live] = number
        touched = np.flatnonzero(was != live).tolist()
        ends = network.graph.ends.get(at.switch)
        if at.step.action == "close" and ends and was[ends[0]] and was[ends[1]]:
            for arm in before.tree.loop(*ends):
                touched += [
                    vertex for vertex in arm if (owner := network.owner(vertex)) and owner.kind == "line"
                ]
                self.touches.update(
                    network.switches[s].key for s in network.graph.switches_along(arm, at.closed)
                )
            if arm[-1] == network.graph.root:
                sources = network.sources(before.tree.path(end)[1] for end in ends)
                self.warnings.append(note("parallels_sources", step=number, sources=sources))
        self.touches.update(network.equipment_at[v].key for v in touched if v in network.equipment_at)
        target = self.order.target
        if self.order.goal == "fault" and target and (live & ~was)[network.vertex(target)]:
            raise _Broken(number, "earthing", note("closes_onto_fault", device=at.device, target=target))

    def _measure(self, report: StepReport) -> None:
        network, now = self.network, self.now
        vm = now.vm_pu[: len(network.buses)]
        report.max_loading_percent = extreme(now.loading_percent)[0]
        report.min_vm_pu, report.max_vm_pu = extreme(vm, -1)[0], extreme(vm)[0]
        report.lost_load_mw = self.megawatts(self.lost)
        dead = np.flatnonzero(~now.tree.live).tolist()
        report.dead = [network.equipment_at[vertex].key for vertex in dead if vertex in network.equipment_at]
        loading = np.nan_to_num(now.loading_percent)
        moved = np.flatnonzero(np.abs(loading - np.nan_to_num(self.start.loading_percent)) >= 1)
        for place in moved.tolist() if now.converged else ():
            owner = network.data.branches[place].owner
            report.loadings[owner] = round(float(loading[network.branches_of[owner]].max()), 1)

    @property
    def lost(self) -> Mask:
        return self.start.tree.live & ~self.now.tree.live

    @property
    def interrupted(self) -> Mask:
        return np.logical_and(self.cut_by > 0, self.now.tree.live)

    def megawatts(self, vertices: Mask) -> float:
        return round(float(self.network.load_mw[vertices].sum()), 6)

    def finish(self, steps: dict[int, Step], whole: bool) -> None:
        """The rules about the end. `whole` is false when the first steps were done before this replay."""
        last = max(
            (number for number, step in steps.items() if step.action in ("open", "close")), default=None
        )
        self._check_supply(steps, last, whole)
        network = self.network
        allowed = network.looped(network.normally_closed) | network.looped(self.closed_at_start)
        if new := network.looped(self.closed) - allowed:
            on_loop = network.graph.meshed(self.closed)
            closers = [
                number
                for number, step in steps.items()
                if step.action == "close" and self.closed[place := network.switch_place[step.device.id]]
                if on_loop.issuperset(network.graph.ends.get(place, (-1,)))
            ]
            through = steps[closers[-1]].device if closers else network.owner(min(new)) or network.name
            raise _Broken(closers[-1] if closers else last, "radial", note("ends_meshed", device=through))
        self._check_goal(last)

    def _check_supply(self, steps: dict[int, Step], last: int | None, whole: bool) -> None:
        network, order = self.network, self.order
        if order.goal == "typed" and not order.shed and whole:
            self._check_ties_came_first(steps)
        for actual, declared in ((self.lost, order.lost_load_mw), (self.interrupted, order.interrupted_mw)):
            if order.network and (mw := self.megawatts(actual)) > declared + _NEGLIGIBLE_MW:
                first = int(self.cut_by[actual & (network.load_mw > 0)].min())
                raise _Broken(first or last, "supply", note("undeclared_loss", mw=mw, declared=declared))

    def _check_ties_came_first(self, steps: dict[int, Step]) -> None:
        """Load may be dropped only if no tie reaches it, once the order's own openings are made."""
        network = self.network
        opened = {step.device for step in steps.values() if step.action == "open"}
        usable = np.array(
            [s not in opened and not self.state.is_tagged(s.key) for s in network.switches], dtype=bool
        )
        reachable = network.graph.tree(
            self.closed | usable, [network.vertex(key) for key in self.state.earths]
        ).live
        needless = (self.cut_by > 0) & reachable & (network.load_mw > 0)
        if not needless.any():
            return
        number = int(self.cut_by[needless].min())
        cut = self.cut_by == number
        ties = [
            network.switches[switch]
            for switch in network.graph.boundary(set(np.flatnonzero(cut & reachable).tolist()))
            if not self.closed_at_start[switch] and (usable | self.closed)[switch]
        ]
        # Opening and closing the same switch again is an interruption that no tie would have spared.
        if ties:
            mw = self.megawatts(cut & needless)
            raise _Broken(
                number, "supply", note("opens_before_tie", device=steps[number].device, mw=mw, ties=ties)
            )

    def _check_goal(self, last: int | None) -> None:
        goal, target = self.order.goal, self.order.target
        if goal == "relieve":
            for violation in (
                Bounds(self.network, self.order.limits).violations(self.now, 1) if not target else ()
            ):
                raise _Broken(last, "goal", violation)
        elif target and self.now.tree.live[self.network.vertices(target)].any() != (goal == "restore"):
            raise _Broken(
                last, "goal", note("target_dead" if goal == "restore" else "target_live", device=target)
            )

    def advise(self) -> list[Note]:
        network, lost = self.network, np.flatnonzero(self.lost).tolist()
        notes = []
        if mw := self.megawatts(self.lost):
            notes.append(note("load_lost", mw=mw, loads=network.attached(lost, "load")))
        if mw := self.megawatts(self.interrupted):
            notes.append(note("load_interrupted", mw=mw))
        if generators := network.attached(lost, *GENERATOR_KINDS):
            notes.append(note("generation_in_zone", generators=generators))
        if self.already_over:
            remaining = Bounds(network, self.order.limits).count(self.now)
            notes.append(note("existing_violations", count=self.already_over, remaining=remaining))
        return notes + self.warnings


def check(network: Network, state: State, order: Order, done: int = 0) -> Verdict:
    """Replay the steps after the first `done`. A sealed order may lose no more than it declares."""
    replay = _Replay(network, state, order, begun=done > 0)
    steps = dict(list(enumerate(order.steps, 1))[done:])
    verdict = Verdict(ok=True, not_checked=[note(code) for code in NOT_CHECKED])
    try:
        if not order.steps:
            raise _Broken(None, "goal", note("no_steps"))
        for number, step in steps.items():
            replay.do(number, step)
        replay.finish(steps, whole=not done)
    except _Broken as broken:
        verdict.ok, verdict.failed_step, verdict.failure = False, broken.step, broken.check.note
        verdict.checks = [broken.check]
        for report in replay.reports:
            if report.number == broken.step and broken.check not in report.checks:
                report.checks.append(broken.check)
    else:
        rules = [entry.rule for report in replay.reports for entry in report.checks]
        ending = ["supply", "radial", *(["goal"] if order.target or order.goal == "relieve" else [])]
        verdict.checks = [replay.passed(rule) for rule in dict.fromkeys(rules + ending)]
    verdict.steps, verdict.warnings, verdict.touches = replay.reports, replay.advise(), sorted(replay.touches)
    verdict.lost_load_mw, verdict.interrupted_mw = (
        replay.megawatts(replay.lost),
        replay.megawatts(replay.interrupted),
    )
    return verdict


def seal(network: Network, state: State, draft: Order) -> Plan:
    """Check a draft. If it passes, the order declares what the checker found and what it was checked on."""
    verdict = check(network, state, draft)
    if verdict.failure:
        return Plan(verdict=verdict, reasons=[verdict.failure])
    found = verdict.model_dump(include={"lost_load_mw", "interrupted_mw", "touches"})
    return Plan(
        order=draft.model_copy(update=found | {"drafted_on": state, "network": network.digest}),
        verdict=verdict,
    )


def check_steps(
    network: Network,
    state: State,
    steps: list[Step],
    target: Device | str | None = None,
    shed: bool = False,
    limits: Limits = STANDARD_LIMITS,
) -> Plan:
    """Check steps that a person wrote. A `target` must end dead. Old violations may stand, not grow."""
    limits = limits.model_copy(update={"tolerate_existing": True})
    device = network.device(target) if target else None
    return seal(network, state, Order(goal="typed", target=device, steps=steps, shed=shed, limits=limits))
