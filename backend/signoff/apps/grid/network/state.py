"""Recording steps in an operating state."""

import hashlib

from signoff.apps.grid.network.model import State, Step, Tag
from signoff.apps.grid.network.network import Network


def apply_step(network: Network, state: State, step: Step) -> State:
    """The state once the step is done. Whether it may be done is the checker's business."""
    key = network.device(step.device).key
    switches, earths, proved, tags = dict(state.switches), state.earths, state.proved_dead, state.tags
    match step.action:
        case "open" | "close":
            switches[step.device.id] = closed = step.action == "close"
            if closed == network.item(key).closed:
                del switches[step.device.id]
        case "tag":
            tags = list(dict.fromkeys([*tags, Tag(device=key, holder=step.holder)]))
        case "untag":
            tags = [tag for tag in tags if tag.device != key or step.holder not in ("", tag.holder)]
        case "prove_dead":
            proved = sorted({*proved, key})
        case "earth":
            earths, proved = sorted({*earths, key}), sorted(set(proved) - {key})
        case "remove_earth":
            earths = sorted(set(earths) - {key})
    if step.action == "close" and proved:
        # A proof lapses once its equipment has been live again.
        live = network.graph.tree(network.closed(State(switches=switches))).live
        proved = [other for other in proved if not live[network.vertex(other)]]
    return State(switches=dict(sorted(switches.items())), earths=earths, proved_dead=proved, tags=tags)


def fingerprint(network: Network, state: State) -> str:
    """Changes when the network file or anything in the state does."""
    tags = sorted((tag.device, tag.holder) for tag in state.tags)
    parts = (
        network.digest,
        network.closed(state).tobytes(),
        sorted(state.earths),
        sorted(state.proved_dead),
        tags,
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
