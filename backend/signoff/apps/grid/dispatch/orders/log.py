"""The shift log: what has happened, from the audit, and what is still open, from the record."""

import json
import time
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Connection, select

from signoff.apps.grid.dispatch.orders.positions import Positions, load_positions
from signoff.apps.grid.dispatch.orders.sheet import STATUSES, Text
from signoff.apps.grid.dispatch.orders.store import active_orders
from signoff.apps.grid.dispatch.page import Words
from signoff.apps.grid.network.model import note
from signoff.ledger import reading
from signoff.ledger.queries import iso
from signoff.ledger.tables import audit
from signoff.sources import Sources

MOST_ENTRIES = 2000
_WORDING: dict[str, Words] = {
    "field_event": ("{text} {note}", "{text}{note}"),
    "order_issued": ("{order} issued. {text}", "{order} 已签发。{text}"),
    "order_step": ("{order}, step {step} done: {text}", "{order} 第 {step} 步已执行：{text}"),
    "order_suspended": ("{order} suspended. {reason}", "{order} 已暂停。{reason}"),
    "order_resumed": ("{order} checked again and resumed.", "{order} 经重新校核后继续执行。"),
    "order_stopped": ("{order} stopped at step {step}. {reason}", "{order} 在第 {step} 步中止。{reason}"),
    "order_cancelled": ("{order} cancelled. {reason}", "{order} 已作废。{reason}"),
    "tag_set": ("Tag hung on {devices}.", "{devices} 已挂牌。"),
    "tag_removed": ("Tag removed from {devices}.", "{devices} 已摘牌。"),
}


class OpenItem(Text, frozen=True):
    kind: Literal["found_live", "fault", "supply", "order", "earth", "tag", "defect", "position"]
    device: str | None = None
    order: int | None = None


class Entry(Text, frozen=True):
    seq: int
    at: str
    by: str | None
    type: str


class ShiftLog(BaseModel):
    network: str
    since: str
    until: str
    open: list[OpenItem]
    entries: list[Entry]
    omitted: bool
    """Whether the period has older entries than those listed."""


def shift_log(sources: Sources, hours: float) -> ShiftLog:
    now, until = load_positions(sources), time.time()
    since = iso(until - hours * 3600)
    with reading() as db:
        entries = _entries(db, sources.team, since)
        items = open_items(db, sources.team, now)
    return ShiftLog(
        network=now.network.name,
        since=since,
        until=iso(until),
        open=items,
        entries=entries[:MOST_ENTRIES][::-1],
        omitted=len(entries) > MOST_ENTRIES,
    )


def _entries(db: Connection, team: str, since: str) -> list[Entry]:
    query = select(audit).where(audit.c.team == team, audit.c.type.in_(_WORDING), audit.c.at >= since)
    rows = db.execute(query.order_by(audit.c.seq.desc()).limit(MOST_ENTRIES + 1))
    return [
        Entry(seq=row.seq, at=row.at, by=row.actor, type=row.type, **_worded(row.type, json.loads(row.data)))
        for row in rows
    ]


def _worded(type: str, data: dict[str, Any]) -> dict[str, str]:
    english = {"text": "", "note": "", "reason": ""} | data | {"devices": ", ".join(data.get("devices", []))}
    chinese = english | {name: data[f"{name}_zh"] for name in ("text", "reason") if f"{name}_zh" in data}
    text, text_zh = _WORDING[type]
    return {"text": text.format(**english).strip(), "text_zh": text_zh.format(**chinese)}


def open_items(db: Connection, team: str, now: Positions) -> list[OpenItem]:
    """Everything that is not normal, the most urgent first."""
    orders = []
    for order, _ in active_orders(db, team):
        (english, chinese), title, reason = STATUSES[order.status], order.title, order.reason
        text = f"{order.label} ({title.text}) is {english}, with {order.done} of {order.total} steps done."
        text_zh = f"{order.label}（{title.text_zh}）{chinese}，共 {order.total} 步，已执行 {order.done} 步。"
        if reason:
            text, text_zh = f"{text} {reason.text}", text_zh + reason.text_zh
        orders.append(OpenItem(kind="order", order=order.number, text=text, text_zh=text_zh))
    found_live = [_item(now, "found_live", "open_found_live", key) for key in now.state.found_live]
    return [*found_live, *_faults(now), *orders, *_equipment(now)]


def _item(now: Positions, kind: str, code: str, key: str, **more: Any) -> OpenItem:
    words = Text.of(note(code, device=now.network.device(key), **more))
    return OpenItem.model_validate(words.model_dump() | {"kind": kind, "device": key})


def _faults(now: Positions) -> Iterator[OpenItem]:
    from signoff.apps.grid.orders.zones import live_faults

    network, closed = now.network, now.network.closed(now.state)
    live = live_faults(network, now.state, closed)
    for fault in now.state.faults:
        code = "open_fault" + ("" if fault.located else "_behind") + ("_live" if fault in live else "")
        yield _item(now, "fault", code, fault.device)
    dead = ~network.graph.tree(closed).live & network.graph.tree(network.normally_closed).live
    if mw := float(network.load_mw[dead].sum()):
        loads = network.attached(dead.nonzero()[0].tolist(), "load")
        yield OpenItem(kind="supply", **Text.of(note("load_still_off", mw=mw, loads=loads)).model_dump())


def _equipment(now: Positions) -> Iterator[OpenItem]:
    state, device = now.state, now.network.device
    yield from (_item(now, "earth", "open_earth", key) for key in state.earths)
    for tag in state.tags:
        held = {"held": device(tag.holder)} if tag.holder else {}
        yield _item(now, "tag", "open_tag_for" if held else "open_tag", tag.device, **held)
    yield from (_item(now, "defect", "recorded_defect", key) for key in state.defective)
    for key, closed in state.off_normal().items():
        code = (
            "recorded_trip" if key in state.tripped else "off_normal_closed" if closed else "off_normal_open"
        )
        yield _item(now, "position", code, key)
