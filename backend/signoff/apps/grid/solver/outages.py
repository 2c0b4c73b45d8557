"""N-1: every line and transformer out in turn."""

from collections.abc import Callable

from pydantic import BaseModel

from signoff.apps.grid.network.model import BRANCH_KINDS, NORMAL, State
from signoff.apps.grid.network.network import Network
from signoff.apps.grid.solver.compensation import solve_outages
from signoff.apps.grid.solver.flow import extreme, solve_state
from signoff.apps.grid.solver.limits import Bounds

_PROGRESS_REPORTS = 20


class Contingency(BaseModel):
    element: str
    id: int
    name: str
    converged: bool
    lost_load_mw: float
    max_loading_percent: float | None
    max_loading_at: str | None
    min_vm_pu: float | None
    max_vm_pu: float | None
    violations: int


def contingencies(
    network: Network, state: State = NORMAL, progress: Callable[[int, int], object] | None = None
) -> list[Contingency]:
    """Worst first: those with no solution, then by the load that the outage cuts, then by loading."""
    base = solve_state(network, state)
    bounds = Bounds(network)
    closed = network.closed(state)
    devices = [device for device in network.devices(*BRANCH_KINDS) if network.in_service(device, closed)]
    results = []
    solutions = solve_outages(network, closed, base, [network.vertices(d) for d in devices])
    for done, (device, solution) in enumerate(zip(devices, solutions, strict=True), 1):
        loading, branch = extreme(solution.loading_percent)
        vm = solution.vm_pu[: len(network.buses)]
        results.append(
            Contingency(
                element=device.kind,
                id=device.id,
                name=device.name,
                converged=solution.converged,
                lost_load_mw=round(solution.dead_load_mw - base.dead_load_mw, 6),
                max_loading_percent=loading,
                max_loading_at=None
                if branch is None
                else network.device(network.data.branches[branch].owner).name,
                min_vm_pu=extreme(vm, -1)[0],
                max_vm_pu=extreme(vm)[0],
                violations=bounds.count(solution),
            )
        )
        if progress and (done % (len(devices) // _PROGRESS_REPORTS + 1) == 0 or done == len(devices)):
            progress(done, len(devices))
    return sorted(
        results, key=lambda row: (row.converged, -row.lost_load_mw, -(row.max_loading_percent or 0))
    )
