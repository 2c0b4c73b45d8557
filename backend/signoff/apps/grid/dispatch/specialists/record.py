"""What the record says: what is off normal, what has happened, and the condition of one device."""

from signoff.apps import grid
from signoff.apps.grid.dispatch.orders.log import open_items, shift_log
from signoff.apps.grid.dispatch.orders.positions import load_positions
from signoff.apps.grid.dispatch.page import Markdown, Words
from signoff.apps.grid.dispatch.routing.reports import asked_condition
from signoff.apps.grid.dispatch.specialists.query import Data, Query, Skill, plain
from signoff.ledger import reading
from signoff.sources import Sources
from signoff.tools import tool

SHIFT_HOURS = 12
MOST_SHOWN = 50
CONDITIONS: dict[str, tuple[Words, Words]] = {
    "earthed": (("is earthed", "已接地"), ("is not earthed", "未接地")),
    "tagged": (("is tagged", "已挂牌"), ("is not tagged", "未挂牌")),
    "faulted": (("has a recorded fault", "有故障记录"), ("has no recorded fault", "没有故障记录")),
    "live": (("is live", "带电"), ("is dead", "不带电")),
    "dead": (("is dead", "不带电"), ("is live", "带电")),
}


@tool(timeout=120)
def off_normal(query: Query, sources: Sources) -> Data:
    now = load_positions(sources)
    with reading() as db:
        items = open_items(db, sources.team, now)
    return {"open": [*map(plain, items)], "subjects": [item.device for item in items if item.device]}


@tool(timeout=120)
def read_shift_log(query: Query, sources: Sources) -> Data:
    log = plain(shift_log(sources, SHIFT_HOURS))
    entries = [each | {"time": each["at"][:16].replace("T", " ")} for each in log["entries"][-MOST_SHOWN:]]
    return {
        "open": log["open"],
        "entries": entries,
        "hours": SHIFT_HOURS,
        "shown": len(entries),
        "total": len(log["entries"]),
    }


def write_record(page: Markdown, data: Data) -> None:
    if data["open"]:
        page.say("**Off normal or still open:**", "**非正常状态及未结事项：**")
        page.bullets(data["open"])
    else:
        page.say(
            "**Nothing is off normal.** There is no fault, earth, tag or open order, "
            "and every switch is in its normal position.",
            "**一切正常。** 没有故障、接地、挂牌或未结操作票，所有开关均在正常位置。",
        )
    if "entries" in data:
        page.say(
            "Entries in the last {hours} hours: {total}, of which the latest {shown} are listed. "
            "The Shift log page prints them all.",
            "最近 {hours} 小时共 {total} 条记录，以下列出最近 {shown} 条。可在“值班日志”页面打印全部记录。",
            **data,
        )
        columns = {"time": ("Time (UTC)", "时间（UTC）"), "by": ("By", "记录人"), "entry": ("What", "内容")}
        page.table(columns, [each | {"entry": each} for each in data["entries"]])


@tool(timeout=120)
def device_condition(query: Query, sources: Sources) -> Data:
    now, asked, answers = load_positions(sources), asked_condition(query.question), []
    for key in query.devices:
        facts = grid.describe(now.network, now.state, key)
        truth = {
            "earthed": facts.earthed,
            "tagged": bool(facts.tags),
            "faulted": facts.faulted,
            "live": facts.energised or bool(facts.found_live),
            "dead": not facts.energised and not facts.found_live,
        }
        also = [name for name in ("live", "dead", "earthed", "tagged", "faulted") if truth[name]]
        needless = {
            asked,
            *(("live", "dead") if asked in ("live", "dead") or key.startswith("switch") else ()),
        }
        also = [name for name in also if name not in needless]
        answers.append(
            {
                "device": plain(facts.device),
                "holds": truth[asked],
                "also": also,
                "found_live": [*map(plain, facts.found_live)],
                "behind": facts.suspected_behind and facts.suspected_behind.name,
            }
        )
    return {"asked": asked, "answers": answers}


def write_condition(page: Markdown, data: Data) -> None:
    for answer in data["answers"]:
        verdict = ("Yes.", "是。") if answer["holds"] else ("No.", "否。")
        if answer["behind"] and data["asked"] == "faulted":
            verdict = ("Possibly.", "有可能。")
        page.say(
            "**{verdict}** On the record, {device} {condition}.",
            "**{verdict}** 按记录，{device} {condition}。",
            verdict=verdict,
            device=answer["device"],
            condition=CONDITIONS[data["asked"]][not answer["holds"]],
        )
        if also := [CONDITIONS[name][0] for name in answer["also"]]:
            page.say("It {also}.", "该设备{also}。", also=also)
        if answer["found_live"]:
            page.say(
                "{found_live} tested live, and has not been proved dead since.",
                "{found_live} 验电时带电，此后尚未验明无电。",
                **answer,
            )
        if answer["behind"]:
            page.say(
                "A fault behind {behind} has not been located, and may be here.",
                "{behind} 之后有尚未查明的故障，可能就在此处。",
                **answer,
            )


SKILLS = {
    "off_normal": Skill(("what is off normal", "非正常状态"), off_normal, write_record),
    "log": Skill(("the shift log", "值班日志"), read_shift_log, write_record),
    "condition": Skill(("the device's condition", "设备状态"), device_condition, write_condition),
}
