"""What a device is: ratings, position, tags and maintenance."""

from datetime import date

from signoff.apps import grid
from signoff.apps.grid.dispatch.orders.positions import Positions, load_positions
from signoff.apps.grid.dispatch.page import Markdown, Words
from signoff.apps.grid.dispatch.specialists.query import Data, Query, Skill, plain
from signoff.apps.grid.network.model import Kind
from signoff.sources import Sources
from signoff.tools import tool

MOST_LISTED = 25
KINDS: dict[str, Words] = {
    "bus": ("bus", "母线"),
    "line": ("line", "线路"),
    "trafo": ("transformer", "变压器"),
    "trafo3w": ("three-winding transformer", "三绕组变压器"),
    "impedance": ("impedance", "阻抗"),
    "switch": ("switch", "开关"),
    "load": ("load", "负荷"),
    "sgen": ("static generator", "分布式电源"),
    "gen": ("generator", "发电机"),
    "storage": ("storage unit", "储能"),
    "ext_grid": ("external grid", "外部电网"),
}
TYPES: dict[str, Words] = {
    "ol": ("overhead line", "架空线"),
    "cs": ("underground cable", "电缆"),
    "CB": ("circuit breaker", "断路器"),
    "LBS": ("load-break switch", "负荷开关"),
    "LS": ("load switch", "负荷开关"),
    "DS": ("disconnector", "隔离开关"),
}
RATINGS: dict[str, Words] = {
    "std_type": ("Model", "型号"),
    "length_km": ("Length (km)", "长度（km）"),
    "max_i_ka": ("Rated current (kA)", "额定电流（kA）"),
    "in_ka": ("Rated current (kA)", "额定电流（kA）"),
    "r_ohm_per_km": ("Resistance (Ω/km)", "电阻（Ω/km）"),
    "x_ohm_per_km": ("Reactance (Ω/km)", "电抗（Ω/km）"),
    "c_nf_per_km": ("Capacitance (nF/km)", "电容（nF/km）"),
    "parallel": ("In parallel", "并联数"),
    "vn_kv": ("Nominal voltage (kV)", "额定电压（kV）"),
    "vn_hv_kv": ("High voltage (kV)", "高压侧（kV）"),
    "vn_lv_kv": ("Low voltage (kV)", "低压侧（kV）"),
    "sn_mva": ("Rated power (MVA)", "额定容量（MVA）"),
    "vk_percent": ("Short-circuit voltage (%)", "短路阻抗（%）"),
    "tap_pos": ("Tap position", "分接头档位"),
    "p_mw": ("Active power (MW)", "有功（MW）"),
    "q_mvar": ("Reactive power (Mvar)", "无功（Mvar）"),
    "scaling": ("Scaling", "系数"),
    "vm_pu": ("Voltage set point (pu)", "电压设定（pu）"),
}
MARKS: dict[str, Words] = {
    "earthed": ("earthed", "已接地"),
    "faulted": ("has a fault", "有故障"),
    "suspected_behind": ("in the section of a fault that is not located", "位于未查明故障的区段"),
    "found_live": ("to be treated as live, after a failed proof of dead", "验电时带电，须视为带电"),
    "tripped": ("tripped", "已跳闸"),
    "defective": ("failed to operate", "操作失败"),
}
POSITION: dict[bool, Words] = {True: ("closed", "合位"), False: ("open", "分位")}
# What a question without a named device may list: its words, then the kind and the types that they mean.
GROUPS: tuple[tuple[str, Kind, tuple[str, ...]], ...] = (
    ("overhead|ohl|架空", "line", ("ol",)),
    ("cable|underground|电缆", "line", ("cs",)),
    ("breaker|断路器", "switch", ("CB",)),
    ("disconnector|隔离开关|刀闸", "switch", ("DS",)),
    ("transformer|trafo|变压器|主变", "trafo", ()),
    ("switch|开关", "switch", ()),
    ("line|circuit|线路|条线", "line", ()),
)
_KIND_OF_DEVICE = {"device": ("Device", "设备"), "type": ("Type", "类型")}


@tool(timeout=120)
def equipment_facts(query: Query, sources: Sources) -> Data:
    now = load_positions(sources)
    if not query.devices:
        return _inventory(query, now)
    network, described = now.network, []
    for key in query.devices:
        facts = grid.describe(network, now.state, key)
        tagged = [network.device(tag.device).name for tag in facts.tags]
        described.append(plain(facts) | {"type": network.item(key).type, "tagged": tagged})
    return {"devices": described}


def _inventory(query: Query, now: Positions) -> Data:
    network = now.network
    data: Data = {"network": network.name, "counts": network.counts(), "devices": []}
    group = next((group for group in GROUPS if query.mentions(group[0])), None)
    if group is None:
        return data
    _, kind, types = group
    closed = dict(zip(network.switches, network.closed(now.state).tolist(), strict=True))
    of_kind = network.switches if kind == "switch" else network.devices(kind)
    devices = [each for each in of_kind if not types or network.item(each).type in types]
    if kind == "switch" and query.mentions(r"\bopen\b|分位|分闸|断开|打开"):
        devices = [each for each in devices if not closed[each]]
    length = {each: float(network.item(each).ratings.get("length_km", 0)) for each in devices}
    devices.sort(key=length.__getitem__, reverse=not query.mentions("shortest|最短"))
    listed = [
        network.item(each).ratings
        | {"device": plain(each), "type": network.item(each).type, "closed": closed.get(each)}
        for each in devices[:MOST_LISTED]
    ]
    found = {"listed": listed, "shown": len(listed), "total": len(devices), "length_km": sum(length.values())}
    return data | found | {"subjects": [each.key for each in devices[:MOST_LISTED]]}


def write_facts(page: Markdown, data: Data) -> None:
    for facts in data["devices"]:
        _write_device(page, facts)
    if "listed" in data:
        page.say("There are {total}; {shown} are listed.", "共 {total} 个，列出 {shown} 个。", **data)
        if data["length_km"]:
            page.say("Together they are {length_km} km long.", "总长 {length_km} km。", **data)
        rows = [
            row | {"type": TYPES.get(row["type"]), "closed": POSITION.get(row["closed"])}
            for row in data["listed"]
        ]
        columns = _KIND_OF_DEVICE | {"closed": ("Position", "位置")}
        columns |= {name: RATINGS[name] for name in ("std_type", "length_km", "max_i_ka", "sn_mva")}
        page.table(
            {name: words for name, words in columns.items() if any(row.get(name) for row in rows)}, rows
        )
    elif "counts" in data:
        page.say("The network **{network}** has:", "电网 **{network}** 的设备：", **data)
        rows = [{"type": KINDS[kind], "count": count} for kind, count in data["counts"].items()]
        page.table({"type": ("Type", "类型"), "count": ("Count", "数量")}, rows)


def _write_device(page: Markdown, facts: Data) -> None:
    condition = [("energised", "带电") if facts["energised"] else ("dead", "不带电")]
    if facts["found_live"] and not facts["energised"]:
        condition = [("switched off", "已断开电源")]
    if facts["closed"] is not None:
        english, chinese = POSITION[facts["normally_closed"]]
        condition = [POSITION[facts["closed"]], (f"normally {english}", f"正常为{chinese}")]
    condition += [] if facts["in_service"] else [("out of service", "停运")]
    condition += [words for name, words in MARKS.items() if facts[name]]
    kind = TYPES.get(facts["type"]) or KINDS[facts["device"]["kind"]]
    page.say(
        "**{device}** ({kind}): {condition}.",
        "**{device}**（{kind}）：{condition}。",
        **facts,
        kind=kind,
        condition=condition,
    )
    ratings = {name: value for name, value in facts["ratings"].items() if name in RATINGS}
    rows: list[Data] = [{"name": RATINGS[name], "value": value} for name, value in ratings.items()]
    rows.append({"name": ("Connected to", "连接设备"), "value": facts["connected"]})
    for closed, words in ((True, ("Closed switches", "合位开关")), (False, ("Open switches", "分位开关"))):
        if switches := [each["device"] for each in facts["switches"] if each["closed"] is closed]:
            rows.append({"name": words, "value": switches})
    rows.append({"name": ("Tags", "挂牌"), "value": facts["tagged"] or ("none", "无")})
    if facts["position"]:
        rows.append({"name": ("Latitude, longitude", "纬度、经度"), "value": facts["position"][::-1]})
    page.table({"name": ("Property", "项目"), "value": ("Value", "内容")}, rows)


@tool(timeout=120)
def maintenance_records(query: Query, sources: Sources) -> Data:
    network = load_positions(sources).network
    keys: list[str | None] = [*query.devices] or [None]
    histories = [grid.maintenance_history(network, sources.maintenance, key) for key in keys]
    records = [record for history in histories for record in history.records if not record.future_date]
    future = [record for history in histories for record in history.records if record.future_date]
    oldest = not query.devices and query.mentions(
        r"overdue|oldest|longest|\bnot\b|\bdue\b|最久|超期|超过|没有?检修|未检修"
    )
    if oldest:
        # Records come newest first, so the first for each device is its last visit.
        latest = {record.device_text: record for record in reversed(records)}
        records = sorted(latest.values(), key=lambda record: record.date or date.min)
    shown = records[: MOST_LISTED if query.task == "history" else 3]
    return {
        "about": [network.device(key).name for key in query.devices],
        "records": [
            plain(record) | {"details": [f"{name}: {text}" for name, text in record.details.items()]}
            for record in shown
        ],
        "shown": len(shown),
        "total": len(records),
        "future": [f"{record.device_text} {record.future_date}" for record in future[:MOST_LISTED]],
        "oldest": oldest,
        "sample": histories[0].sample,
        "has_file": bool(sources.maintenance),
        "unmatched": histories[0].unmatched[:MOST_LISTED],
        "subjects": [record.device.key for record in shown if record.device],
    }


def write_history(page: Markdown, data: Data) -> None:
    about = data["about"] or ("the network", "全网")
    if not data["has_file"] and not data["sample"]:
        page.say(
            "There is no maintenance history for {about}. Set `SIGNOFF_MAINTENANCE` to a CSV or Excel file.",
            "没有 {about} 的检修记录。可将 `SIGNOFF_MAINTENANCE` 设为 CSV 或 Excel 文件。",
            about=about,
        )
        return
    values = data | {"about": about, "origin": (" (sample data)", "（示例数据）") if data["sample"] else ""}
    if not data["records"]:
        page.say(
            "No maintenance is recorded for {about}{origin}.", "{about} 没有检修记录{origin}。", **values
        )
    elif data["oldest"]:
        page.say(
            "The last work on each device, longest ago first{origin}:",
            "各设备最近一次检修，按时间由远及近{origin}：",
            **values,
        )
    else:
        page.say(
            "Maintenance of {about}, newest {shown} of {total}{origin}:",
            "{about} 的检修记录，共 {total} 条，最近 {shown} 条{origin}：",
            **values,
        )
    columns = {"date": ("Date", "日期"), "device_text": ("Device", "设备"), "work": ("Work", "工作内容")}
    page.table(columns | {"details": ("Details", "其他")}, data["records"])
    if data["future"]:
        page.say(
            "Rows dated in the future are not counted as work done: {future}.",
            "日期在未来的记录不计为已完成的检修：{future}。",
            **data,
        )
    if data["unmatched"]:
        page.say(
            "The file also names devices that the network does not have: {unmatched}.",
            "文件中还有电网里不存在的设备：{unmatched}。",
            **data,
        )


@tool(timeout=120)
def tags_and_earths(query: Query, sources: Sources) -> Data:
    now = load_positions(sources)
    device = now.network.device
    return {
        "tags": [
            {"device": device(tag.device).name, "holder": device(tag.holder).name if tag.holder else None}
            for tag in now.state.tags
        ],
        "earths": [device(key).name for key in now.state.earths],
        "dead": _dead_branches(now) if query.mentions("out of service|isolated|switched out") else None,
        "subjects": [*(tag.device for tag in now.state.tags), *now.state.earths],
    }


def _dead_branches(now: Positions) -> list[str]:
    return [each.name for each in grid.power_flow(now.network, now.state).branches if not each.energised]


def write_tags(page: Markdown, data: Data) -> None:
    if data["dead"] is not None:
        page.say(
            "Dead lines and transformers: {dead}.",
            "不带电的线路和变压器：{dead}。",
            dead=data["dead"] or ("none", "无"),
        )
    if not data["tags"]:
        page.say("Nothing is tagged.", "没有设备挂牌。")
    page.table({"device": ("Tagged", "挂牌设备"), "holder": ("For work on", "检修对象")}, data["tags"])
    if not data["earths"]:
        page.say("Nothing is earthed.", "没有设备接地。")
    page.table({"device": ("Earthed", "已接地")}, [{"device": name} for name in data["earths"]])


_HISTORY = Skill(("the maintenance history", "检修记录"), maintenance_records, write_history)
SKILLS = {
    "facts": Skill(("the equipment data", "设备资料"), equipment_facts, write_facts),
    "history": _HISTORY,
    "last_work": _HISTORY,
    "tags": Skill(("the tags and earths", "挂牌与接地"), tags_and_earths, write_tags),
}
