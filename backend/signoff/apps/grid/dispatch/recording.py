"""The steps that change the record: signing an order, confirming its steps, cancelling it, and tags."""

from signoff.approvals import sign_off
from signoff.apps.grid.dispatch.orders import book
from signoff.apps.grid.dispatch.orders.action import ISSUE_ORDER
from signoff.apps.grid.dispatch.orders.printing import write_next_step, write_order
from signoff.apps.grid.dispatch.orders.sheet import STATUSES, IssuedOrder, told
from signoff.apps.grid.dispatch.orders.tags import set_tags
from signoff.apps.grid.dispatch.page import Markdown
from signoff.apps.grid.dispatch.routing.commands import Command, read_command, reports_progress
from signoff.apps.grid.dispatch.state import State, language_of
from signoff.blocking import in_thread
from signoff.errors import Problem, Unavailable
from signoff.ledger import read
from signoff.ledger.people import User
from signoff.tools import reported
from signoff.workflow import Turn, Update, current_turn, question_text, reply

ORDERS_LISTED = 20
ORDER_COLUMNS = {
    "label": ("Order", "票号"),
    "title": ("Task", "操作任务"),
    "status": ("Status", "状态"),
    "progress": ("Steps done", "已执行"),
}


async def sign(state: State) -> Update:
    outcome = await sign_off(ISSUE_ORDER, state["proposal"]["arguments"])
    page = Markdown(language_of(state))
    page.add(state["proposal"]["rest"])
    if outcome.status == "done":
        order = await read(book.get_order, (await current_turn()).team, outcome.result["number"])
        write_order(page, order)
        return _with_order(state, page, order)
    if outcome.status == "rejected" and outcome.decided_by:
        page.say(
            "{by} rejected the order, so it was not issued.",
            "{by} 驳回了该操作票，未签发。",
            by=outcome.decided_by,
        )
        if outcome.comment:
            page.say("Their comment: {comment}", "驳回意见：{comment}", comment=outcome.comment)
    else:
        page.say("The order was not issued. {why}", "操作票未签发。{why}", why=outcome.message)
    return reply(str(page), outcome.status, **state["result"])


def _with_order(state: State, page: Markdown, order: IssuedOrder) -> Update:
    write_next_step(page, order)
    focus = {"focus": [order.target.key]} if order.target else {}
    result = state["result"] | {"order": order.brief()}
    return reply(str(page), "done", **result) | {"last_order": order.number} | focus


async def keep_records(state: State) -> Update:
    turn, page, job = await current_turn(), Markdown(language_of(state)), state["jobs"][0]
    command = read_command(question_text(state))
    changes = job["task"] != "orders" or command.verb != "show"
    if changes and turn.origin != turn.trace_id:
        page.say(
            "A replay changes no record. Send the message again if you mean it.",
            "重放不会更改记录。如确需执行，请重新发送。",
        )
        return reply(str(page), "refused", **state["result"])
    try:
        user = await turn.acting_user()
        if job["task"] == "orders":
            return await _keep_order(state, page, turn, user, command)
        with reported(job["task"], {"devices": job["devices"]}):
            names = await in_thread(set_tags, turn, user, job["devices"], job["task"] == "tag")
    except Unavailable:
        raise
    except Problem as problem:
        return reply(page.show(told(problem, page.language)), "refused", code=problem.code, **state["result"])
    if job["task"] == "tag":
        page.say(
            "Tagged: {names}. No order will operate it until the tag is removed.",
            "已挂牌：{names}。摘牌前任何操作票都不会操作它。",
            names=names,
        )
    else:
        page.say("Tag removed: {names}.", "已摘牌：{names}。", names=names)
    return reply(str(page), "done", highlight=job["devices"], **state["result"]) | {"focus": job["devices"]}


async def _keep_order(state: State, page: Markdown, turn: Turn, user: User, command: Command) -> Update:
    number, active = command.order, await read(book.active_numbers, turn.team)
    if number is None and (command.verb != "show" or _is_about_one(question_text(state))):
        number = state.get("last_order") or (active[0] if len(active) == 1 else None)
    if number is None:
        if command.verb != "show":
            page.say("Nothing was recorded. Say which order you mean.", "未作记录。请说明票号。")
        await _list_orders(page, turn.team)
        return reply(str(page), "done" if command.verb == "show" else "refused", **state["result"])
    if command.verb == "confirm" and command.step is not None:
        with reported("confirm_step", {"order": number, "step": command.step}):
            order = await in_thread(book.confirm, turn.sources, user, number, command.step)
        page.say(
            "Recorded step {done} of {total} of {label}: {step}. The order is {status}.",
            "已记录 {label} 第 {done} 步（共 {total} 步）：{step}。操作票{status}。",
            **order.brief()
            | {"status": STATUSES[order.status], "step": order.steps[order.done - 1].model_dump()},
        )
    elif command.verb == "cancel":
        with reported("cancel_order", {"order": number}):
            order = await in_thread(book.cancel, user, number, command.reason)
        page.say(
            "{label} is cancelled. Steps that stay recorded as done: {done} of {total}.",
            "{label} 已作废。共 {total} 步，已确认的 {done} 步保持记录。",
            **order.brief(),
        )
    else:
        order = await read(book.get_order, turn.team, number)
        if order.active and reports_progress(question_text(state)) and not _asks_what_is_next(state):
            page.say(
                "Nothing was recorded: a step is confirmed by its number.", "未作记录：确认步骤时请说明序号。"
            )
        else:
            write_order(page, order)
    return _with_order(state, page, order)


def _asks_what_is_next(state: State) -> bool:
    return any(word in question_text(state).lower() for word in ("next", "呢"))


def _is_about_one(question: str) -> bool:
    return reports_progress(question) or any(
        word in question.lower() for word in ("step", "print", "步", "打印")
    )


async def _list_orders(page: Markdown, team: str) -> None:
    active, _ = await read(book.list_orders, team, ("issued", "in_progress"), 1000)
    newest, total = await read(book.list_orders, team, (), ORDERS_LISTED)
    page.say(
        "Orders in progress: {active}. Issued in all: {total}.",
        "执行中的操作票 {active} 张，累计签发 {total} 张。",
        active=len(active),
        total=total,
    )
    rows = [
        order.model_dump() | {"status": STATUSES[order.status], "progress": f"{order.done}/{order.total}"}
        for order in active + [order for order in newest if not order.active]
    ]
    page.table(ORDER_COLUMNS, rows)
