"""A team's network, with the switch positions, earths and tags recorded for it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from signoff.apps import grid
from signoff.apps.grid.network.model import NORMAL, State, Tag
from signoff.ledger import reading, records
from signoff.sources import Sources

if TYPE_CHECKING:
    from signoff.apps.grid.network.network import Network

KIND = "grid_state"


@dataclass(frozen=True)
class Positions:
    network: "Network"
    state: State
    revision: int
    orphans: list[str]
    """Devices that had something recorded, and that the file no longer has."""


def load_positions(sources: Sources) -> Positions:
    network = grid.load_network(sources.grid, cache=sources.folder)
    with reading() as db:
        saved = records.values(db, sources.team, KIND)
    # A new edition of the same file must not forget which lines are earthed.
    ours = [each for each in saved if network.identity == each["identity"] or network.name == each["name"]]
    revision = max((each["revision"] for each in saved), default=0)
    if not ours:
        return Positions(network, NORMAL, revision, [])
    latest = max(ours, key=lambda each: int(each["revision"]))
    state, orphans = _carried_over(network, latest)
    return Positions(network, state, revision, orphans)


def save_positions(db: Connection, team: str, before: Positions, state: State) -> None:
    network = before.network
    value = {"identity": network.identity, "name": network.name, "revision": before.revision + 1}
    names = {key: network.device(key).name for key in _named_in(state)}
    records.put(
        db, team, KIND, network.identity, value | {"state": state.model_dump(mode="json"), "names": names}
    )


def _named_in(state: State) -> set[str]:
    tagged = (key for tag in state.tags for key in (tag.device, tag.holder) if key)
    return {*(f"switch:{index}" for index in state.switches), *state.earths, *state.proved_dead, *tagged}


def _carried_over(network: "Network", saved: dict[str, Any]) -> tuple[State, list[str]]:
    """Indices may shift between editions of a file, so devices are matched by name."""
    state = State.model_validate(saved["state"])
    if saved["identity"] == network.identity and all(map(network.has, saved["names"])):
        return state, []
    by_name = {(device.kind, device.name): device for device in network.devices()}
    now = {
        key: device
        for key, name in saved["names"].items()
        if (device := by_name.get((key.split(":")[0], name)))
    }
    moved = {
        now[key]: closed for index, closed in state.switches.items() if (key := f"switch:{index}") in now
    }
    carried = State(
        switches={
            switch.id: closed for switch, closed in moved.items() if closed != network.item(switch).closed
        },
        earths=[now[key].key for key in state.earths if key in now],
        tags=[
            Tag(device=now[tag.device].key, holder=now[tag.holder].key if tag.holder in now else "")
            for tag in state.tags
            if tag.device in now
        ],
    )
    return carried, [name for key, name in saved["names"].items() if key not in now]
