"""Drafts an order for a goal, and offers it only if the checker passes it."""

import numpy as np

from signoff.apps.grid.network.model import (
    BRANCH_KINDS,
    STANDARD_LIMITS,
    Device,
    Goal,
    GridProblem,
    Limits,
    Order,
    Plan,
    State,
    Step,
    make_step,
    note,
)
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.network.state import apply_step
from signoff.apps.grid.orders.checker import seal
from signoff.apps.grid.orders.isolation import Isolation
from signoff.apps.grid.orders.restoration import Restoration, releasing_steps
from signoff.apps.grid.orders.search import Board, Draft, Score
from signoff.apps.grid.solver.flow import extreme, loading_of, solve_state
from signoff.apps.grid.solver.limits import Bounds
from signoff.apps.grid.solver.newton import solver_for


class _NoOrder(Exception):
    def __init__(self, plan: Plan) -> None:
        self.plan = plan


def plan(
    network: Network,
    state: State,
    goal: Goal,
    target: Device | str | None = None,
    shed: bool = False,
    below: float | None = None,
    limits: Limits = STANDARD_LIMITS,
) -> Plan:
    """`shed` lets planned work drop load that limits keep from a tie. `below` is relief's aim, in %."""
    device = network.device(target) if target else None
    start = solve_state(network, state)
    unfit = device.kind not in ("bus", *BRANCH_KINDS) if device else goal in ("isolate", "fault")
    if unfit or goal == "typed":
        return Plan(reasons=[note("needs_target")])
    if goal != "isolate":
        # Planned work can wait for a healthy network. A fault, an overload or a restoration cannot.
        limits = limits.model_copy(update={"tolerate_existing": True})
    elif violations := Bounds(network, limits, start).violations(start, most=3):
        return Plan(reasons=[note("already_outside_limits"), *violations])
    try:
        if goal == "restore":
            steps = _restore(network, state, device, limits)
        elif goal == "relieve":
            steps = _relieve(Board(network, state, limits), device, below)
        else:
            assert device
            steps = _isolate(Board(network, state, limits), state, device, goal == "fault", shed)
    except _NoOrder as refusal:
        return refusal.plan
    except GridProblem as problem:
        return Plan(reasons=[problem.note])
    if not steps:
        return Plan(reasons=[note("nothing_to_do")])
    result = seal(network, state, Order(goal=goal, target=device, steps=steps, shed=shed, limits=limits))
    if goal == "restore" and result.verdict and (moved := _apply(network, state, steps).switches):
        left = [network.device(f"switch:{index}") for index in moved]
        result.verdict.warnings.append(note("left_off_normal", devices=left))
    return result


def _apply(network: Network, state: State, steps: list[Step]) -> State:
    for step in steps:
        state = apply_step(network, state, step)
    return state


def _steps(board: Board, draft: Draft) -> list[Step]:
    return [
        make_step("close" if close else "open", board.network.switches[switch])
        for switch, close in draft.moves
    ]


def _stopped_by(board: Board, draft: Draft, bounds: Bounds | None = None) -> _NoOrder:
    worst = draft.closed if draft.worst is None else draft.worst
    violations = (bounds or board.bounds).violations(board.solve(worst), most=1)
    return _NoOrder(Plan(reasons=[note("no_safe_order"), *violations]))


def _isolate(board: Board, state: State, target: Device, faulted: bool, shed: bool) -> list[Step]:
    isolation = Isolation(board, target)
    draft = isolation.after_fault() if faulted else isolation.for_work()
    if draft.excess and shed and not faulted:
        draft = isolation.with_shedding()
    if draft.excess:
        refusal = _stopped_by(board, draft)
        if not (shed or faulted) and isolation.can_shed():
            refusal.plan.reasons.append(note("shedding_possible"))
        raise refusal
    return _steps(board, draft) + isolation.securing_steps(state)


def _restore(network: Network, state: State, target: Device | None, limits: Limits) -> list[Step]:
    releases = releasing_steps(network, state, target)
    normal = solver_for(network).solve(network.normally_closed)
    board = Board(network, _apply(network, state, releases), limits, normal)
    restoration = Restoration(board, target)
    draft = restoration.run()
    dead = target is not None and not board.tree(draft).live[network.vertex(target)]
    if (dead or not (draft.moves or releases)) and restoration.nearest_miss:
        raise _stopped_by(board, restoration.nearest_miss)
    if target and dead:
        raise GridProblem(note("cannot_energise", device=target))
    return releases + _steps(board, draft)


def _relieve(board: Board, target: Device | None, below: float | None) -> list[Step]:
    """Move open points until the target, or everything, is within limits."""
    network, limits = board.network, board.bounds.limits
    limit = below or limits.max_loading_percent
    aim = Bounds(network, limits.model_copy(update={"max_loading_percent": limit}))
    if target:
        is_bus = np.arange(len(aim.low)) == network.vertex(target)
        aim.low[~is_bus], aim.high[~is_bus] = 0, np.inf
        aim.loading[[branch.owner != target.key for branch in network.data.branches]] = np.inf

    def finish(draft: Draft) -> tuple[Score, Draft]:
        solution = board.solve(draft.closed)
        return (aim.excess(solution), len(draft.moves), extreme(solution.loading_percent)[0] or 0), draft

    (excess, *_), draft = board.search(board.start, finish)
    if excess:
        raise _stopped_by(board, draft, aim)
    loading = target and loading_of(network, board.solve(draft.closed), target)
    if target and loading is not None and not draft.moves:
        raise GridProblem(note("nothing_overloaded", device=target, value=loading, limit=limit))
    return _steps(board, draft)
