"""Taking equipment out, for work or after a fault, while keeping as much load supplied as limits allow."""

from collections.abc import Callable
from functools import partial

import numpy as np

from signoff.apps.grid.network.graph import Mask
from signoff.apps.grid.network.model import GENERATOR_KINDS, Device, GridProblem, State, Step, make_step, note
from signoff.apps.grid.orders.search import Board, Draft, Score

_NEGLIGIBLE_MW = 1e-9


class Isolation:
    """The zone is what lies between the target and the nearest switches.

    A disconnector with no breaker of its own can open only when dead, so `outer`, which ends at switches that
    break load, may be larger. What lies between the two is switched off first and picked up again.
    """

    def __init__(self, board: Board, target: Device) -> None:
        self.board, self.target, self.network = board, target, board.network
        graph, closed = board.graph, board.start.closed
        self.zone = graph.region(self.network.vertices(target), lambda _: False)
        self.boundary = graph.boundary(self.zone)
        self.outer = graph.region(self.zone, lambda switch: closed[switch] and switch not in board.bays)
        if graph.root in self.outer:
            raise GridProblem(note("no_isolation", device=target, source=self.network.sources(self.outer)))
        self.feeds = [switch for switch in graph.boundary(self.outer) if closed[switch]]
        for switch in {*self.boundary, *self.feeds}:
            for needed in {switch, board.bays[switch].breaker if switch in board.bays else switch}:
                if closed[switch] and closed[needed] and needed in board.frozen:
                    raise GridProblem(note("tagged", device=self.network.switches[needed]))
        self.points = sorted({each for switch in self.boundary for each in self._isolating_points(switch)})
        board.barred = list(self.zone)
        self.was_live = board.tree(board.start).live
        reachable = closed.copy()
        reachable[[switch for switch in board.bays if switch not in board.frozen]] = True
        reachable[self.points] = False
        self.saveable = self.was_live & graph.tree(reachable).live
        self.wanted = graph.tree(reachable).live & (
            self.was_live | graph.tree(self.network.normally_closed).live
        )

    def _isolating_points(self, switch: int) -> tuple[int, ...]:
        bay = self.board.bays.get(switch)
        return (bay.breaker, *bay.disconnectors) if bay else (switch,)

    def unserved(self, draft: Draft, among: Mask) -> float:
        return float(self.network.load_mw[among & ~self.board.tree(draft).live].sum())

    def for_work(self) -> Draft:
        """Move away all load that a tie reaches, then open. If that breaks a limit, the draft shows it."""
        return self.board.search(self.board.start, partial(self._transfer_and_open, False))[1]

    def can_shed(self) -> bool:
        return not self._transfer_and_open(True, self.board.start)[1].excess

    def with_shedding(self) -> Draft:
        """Move away what limits allow, open, then pick up what could not be moved in parallel."""
        self.board.renew_budget()
        _, draft = self.board.search(self.board.start, partial(self._transfer_and_open, True))
        return self._pick_up(draft, self.saveable)

    def _transfer_and_open(self, shed: bool, draft: Draft) -> tuple[Score, Draft]:
        while moved := self._best_transfer(draft, shed):
            draft = moved
        draft = self._open_zone(draft)
        if self.outer != self.zone:
            draft = self._pick_up(draft, self.saveable)
        unserved = self.unserved(draft, self.saveable)
        badness = unserved + 1e3 * draft.excess if shed else draft.excess + 1e3 * unserved
        return (badness, len(draft.moves), draft.peak), draft

    def _best_transfer(self, draft: Draft, only_safe: bool) -> Draft | None:
        """Feed one of the sections beyond the zone through a tie, then part it from the zone."""
        board, graph = self.board, self.board.graph
        fed = graph.tree(draft.closed, self.outer).live
        stranded = board.tree(draft).live & ~fed
        options = []
        for tie, a, b in board.ties(draft):
            inside = a if fed[b] else b
            if not (fed[a] or fed[b]) or not stranded[inside] or inside in self.outer:
                continue
            section = graph.region([inside], lambda switch: draft.closed[switch] and switch not in self.feeds)
            if not self._worth_feeding(draft, section, tie, fed):
                continue
            moved = board.close(draft, tie)
            for switch in graph.boundary(section):
                if switch in self.feeds:
                    moved = board.open(moved, switch)
            if not (only_safe and moved.excess):
                options.append(moved)
        return min(options, key=lambda moved: (moved.excess, moved.peak), default=None)

    def _worth_feeding(self, draft: Draft, section: set[int], tie: int, fed: Mask) -> bool:
        """A section with nothing on it is still the way to another that has."""
        if self.network.attached(section, "load", *GENERATOR_KINDS):
            return True
        ties = self.board.ties(draft)
        return any(other != tie and {a, b} & section and not (fed[a] or fed[b]) for other, a, b in ties)

    def _open_zone(self, draft: Draft) -> Draft:
        """The far ends first, and the end nearest the source last."""
        board = self.board
        tree = board.tree(draft)
        rank = {vertex: place for place, vertex in enumerate(tree.order.tolist())}
        feeds = sorted(self.feeds, key=lambda s: -min(rank.get(end, 0) for end in board.graph.ends[s]))
        options = []
        # In a mesh, the end that hangs open can rise in voltage, so the other way round may be the safe one.
        for sequence in (feeds, feeds[::-1]):
            opened = draft
            for switch in sequence:
                opened = board.open(opened, switch)
            options.append(opened)
            if not opened.excess:
                break
        draft = min(options, key=lambda opened: opened.excess)
        for switch in self.boundary:
            draft = (
                board.open(draft, switch, fully=True)
                if switch in board.bays
                else board.move(draft, switch, False)
            )
        return draft

    def after_fault(self) -> Draft:
        """Open the breakers that protection trips, isolate the zone, then restore what limits allow."""
        board, draft = self.board, self.board.start
        closed, types = draft.closed, self.network.switch_types
        tripped = board.graph.region(self.zone, lambda switch: closed[switch] and types[switch] != "CB")
        for breaker in board.graph.boundary(tripped) if board.graph.root not in tripped else ():
            beyond = board.graph.tree(draft.closed, tripped).live[list(board.graph.ends[breaker])].any()
            if beyond and breaker not in board.frozen:
                draft = board.move(draft, breaker, False)
        draft = self._pick_up(self._open_zone(draft), self.wanted, whole_only=True)

        def finish(draft: Draft) -> tuple[Score, Draft]:
            draft = self._pick_up(draft, self.wanted)
            return (
                self.unserved(draft, self.wanted) + 1e3 * draft.excess,
                len(draft.moves),
                draft.peak,
            ), draft

        return board.search(draft, finish)[1]

    def _pick_up(self, draft: Draft, wanted: Mask, whole_only: bool = False) -> Draft:
        """Close onto dead sections, one at a time, while that restores load within limits."""
        board, normal = self.board, self.network.normally_closed
        while not draft.excess and (missing := self.unserved(draft, wanted)) > _NEGLIGIBLE_MW:
            live = board.tree(draft).live
            options = []
            for tie, a, b in board.ties(draft):
                if (
                    live[a] != live[b]
                    and tie not in self.points
                    and self._may_energise(draft, b if live[a] else a)
                ):
                    whole = board.close(draft, tie)
                    part = None if whole_only or not whole.excess else self._pick_up_part(draft, tie, whole)
                    options += [(moved, tie) for moved in (whole, part) if moved and not moved.excess]
            gain: Callable[[Draft], float] = partial(self.unserved, among=wanted)
            ranked = sorted(options, key=lambda o: (not normal[o[1]], gain(o[0]), o[0].peak))
            useful = [
                moved
                for moved, tie in ranked
                if gain(moved) < missing - _NEGLIGIBLE_MW or board.start.closed[tie]
            ]
            if not useful:
                break
            draft = useful[0]
        return draft

    def _may_energise(self, draft: Draft, vertex: int) -> bool:
        return self.board.graph.region([vertex], draft.closed.__getitem__).isdisjoint(self.zone)

    def _pick_up_part(self, draft: Draft, tie: int, whole: Draft) -> Draft | None:
        """Open the one switch in the dead section that leaves the tie the most load that it can carry."""
        board, tree = self.board, self.board.tree(whole)
        section = tree.live & ~board.tree(draft).live
        beyond = np.where(section, self.network.load_mw, 0)
        cuts = []
        for vertex in tree.order[section[tree.order]][::-1].tolist():
            parent = int(tree.parent[vertex])
            beyond[parent] += beyond[vertex]
            cuts += [(beyond[vertex], each) for each in board.cuts(draft, [vertex, parent]) if beyond[vertex]]
        switches = list(dict(sorted(cuts, reverse=True)).values())[::-1]
        # Shedding more seldom makes a flow worse, so a bisection finds the least that is enough.
        low, high, best = 0, len(switches), None
        while low < high:
            middle = (low + high) // 2
            moved = board.close(board.open(draft, switches[middle]), tie)
            low, high, best = (middle + 1, high, best) if moved.excess else (low, middle, moved)
        return best

    def securing_steps(self, state: State) -> list[Step]:
        """Tag the isolating points and any generation inside them, prove dead, and earth."""
        holder = self.target.key
        points = [self.network.switches[switch] for switch in self.points]
        held = {tag.device for tag in state.tags if tag.holder == holder}
        tagged = [*points, *self.network.attached(self.zone, *GENERATOR_KINDS)]
        steps = [make_step("tag", device, holder) for device in tagged if device.key not in held]
        if holder not in state.earths:
            steps += [make_step("prove_dead", self.target), make_step("earth", self.target)]
        return steps
