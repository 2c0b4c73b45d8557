"""Loading and voltage limits, applied to a solved flow."""

import numpy as np

from signoff.apps.grid.network.model import Limits, Note, note
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.solver.newton import Real, Solution

# To rank violations of both kinds, 0.01 pu weighs as much as 10 points of loading.
_POINTS_PER_PU = 1000
# An existing violation counts as no worse within these, so that a ripple from elsewhere stops no order.
_RIPPLE_PERCENT, _RIPPLE_PU = 0.1, 0.0002
_NO_SOLUTION = 1e6


class Bounds:
    """What each branch and bus is allowed: the limits, widened to `existing` if they tolerate that."""

    def __init__(self, network: Network, limits: Limits, *existing: Solution) -> None:
        self.network, self.limits = network, limits
        self.loading = np.full(len(network.data.branches), limits.max_loading_percent, dtype=float)
        self.low = np.full(len(network.buses), limits.min_vm_pu)
        self.high = np.full(len(network.buses), limits.max_vm_pu)
        for start in existing if limits.tolerate_existing else ():
            loading, vm = start.loading_percent, start.vm_pu[: len(network.buses)]
            self.loading = np.where(loading > self.loading, loading + _RIPPLE_PERCENT, self.loading)
            self.low = np.where(vm < self.low, vm - _RIPPLE_PU, self.low)
            self.high = np.where(vm > self.high, vm + _RIPPLE_PU, self.high)

    def excesses(self, solution: Solution) -> tuple[Real, Real]:
        """By how much each branch and each bus is over, in points; 0 if it is not."""
        # Rounded, so that a bus held exactly at a limit is within it.
        vm = solution.vm_pu[: len(self.low)].round(10)
        outside = np.fmax(self.low - vm, vm - self.high) * _POINTS_PER_PU
        return np.fmax(solution.loading_percent - self.loading, 0), np.fmax(outside, 0)

    def excess(self, solution: Solution) -> float:
        """One figure for a search to lower. It is 0 exactly when every limit holds."""
        if not solution.converged:
            return _NO_SOLUTION
        return sum(float(part.max(initial=0) + part.sum() / 100) for part in self.excesses(solution))

    def count(self, solution: Solution) -> int:
        return sum(int(np.count_nonzero(part)) for part in self.excesses(solution))

    def violations(self, solution: Solution, most: int = 20) -> list[Note]:
        """The worst first."""
        if not solution.converged:
            return [note("not_converged")]
        excesses = np.concatenate(self.excesses(solution))
        worst = np.argsort(-excesses, kind="stable")[:most]
        return [self._word(solution, int(place)) for place in worst if excesses[place] > 0]

    def _word(self, solution: Solution, place: int) -> Note:
        network, limits = self.network, self.limits
        if place < len(self.loading):
            device = network.device(network.data.branches[place].owner)
            loading = solution.loading_percent[place]
            return note("overload", device=device, value=loading, limit=limits.max_loading_percent)
        bus = place - len(self.loading)
        vm = solution.vm_pu[bus]
        code, limit = (
            ("undervoltage", limits.min_vm_pu) if vm < self.low[bus] else ("overvoltage", limits.max_vm_pu)
        )
        return note(code, device=network.buses[bus], value=vm, limit=limit)
