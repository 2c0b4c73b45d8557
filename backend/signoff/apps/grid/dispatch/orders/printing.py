"""An issued order, for the chat and for paper."""

from markdown_it import MarkdownIt

from signoff.apps.grid.dispatch.orders.events import ReadBack
from signoff.apps.grid.dispatch.orders.sheet import STATUSES, IssuedOrder
from signoff.apps.grid.dispatch.page import Markdown

COLUMNS = {
    "number": ("Step", "序号"),
    "operation": ("Operation", "操作内容"),
    "confirmed_by": ("Confirmed by", "确认人"),
    "time": ("Time (UTC)", "时间（UTC）"),
}
HTML = """<!doctype html>
<html lang="{language}"><meta charset="utf-8"><title>{label}</title>
<style>
body {{ font: 11pt/1.4 system-ui, sans-serif; max-width: 180mm; margin: 12mm auto; }}
table {{ border-collapse: collapse; width: 100%; }}
th, td {{ border: 1px solid; padding: 2.5mm; text-align: start; }}
tr {{ break-inside: avoid; }}
</style>
{body}</html>
"""


def write_order(page: Markdown, order: IssuedOrder) -> None:
    values = order.model_dump() | {
        "status": STATUSES[order.status],
        "at": f"{order.issued_at:%Y-%m-%d %H:%M} UTC",
    }
    page.say("### Switching order {label}: {title}", "### 操作票 {label}：{title}", **values)
    page.say(
        "Status: **{status}**. Requested by {requested_by}; signed by {signed_by}, {at}. "
        "Load lost: {lost_load_mw} MW.",
        "状态：**{status}**。申请人 {requested_by}，签发人 {signed_by}，{at}。损失负荷：{lost_load_mw} MW。",
        **values,
    )
    if order.reason:
        page.add(page.show(values["reason"]))
    rows = [
        step | {"operation": step, "time": step["confirmed_at"] and f"{step['confirmed_at']:%Y-%m-%d %H:%M}"}
        for step in order.model_dump()["steps"]
    ]
    page.table(COLUMNS, rows)
    if order.warnings:
        page.say("**Take care**", "**注意事项**")
        page.bullets(values["warnings"])
    page.say("**Not checked**", "**未校核项目**")
    page.bullets(values["not_checked_notes"])


def write_next_step(page: Markdown, order: IssuedOrder) -> None:
    if order.status == "suspended":
        page.say(
            "Do not carry it out. To have it checked again, say “resume {label}”.",
            "此票暂不得执行。如需重新校核，请说“继续执行 {label}”。",
            label=order.label,
        )
    elif order.active:
        page.say(
            "Next is step {number}: {step}. Once it is carried out, say “confirm step {number} of {label}”.",
            "下一步是第 {number} 步：{step}。执行完毕后请说“确认 {label} 第 {number} 步”。",
            step=order.steps[order.done].model_dump(),
            number=order.done + 1,
            label=order.label,
        )


def write_read_back(page: Markdown, read_back: ReadBack) -> None:
    lead = ("**Recorded:** {event}", "**已记录**：{event}")
    if not read_back.changed:
        lead = ("**Already on the record:** {event}", "**此前已记录**：{event}")
    page.say(*lead, event=read_back.model_dump())
    page.bullets(warning.model_dump() for warning in read_back.warnings)


def as_html(order: IssuedOrder, language: str) -> str:
    page = Markdown(language)
    write_order(page, order)
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(str(page))
    return HTML.format(language=language, label=order.label, body=body)
