"""The message names a shop, which is closed once an approver has signed."""

from pydantic import BaseModel, Field

import signoff
from shutters.shops import closed, list_file


class Shop(BaseModel):
    name: str = Field(pattern=r"^.+$")  # one line


def describe(shop: Shop, sources: signoff.Sources) -> signoff.ApprovalRequest:
    if shop.name in closed(sources):
        raise signoff.Refused(f"{shop.name} is closed already.")
    call = signoff.ToolCall(name="close_shop", args=shop.model_dump())
    return signoff.ApprovalRequest(question=f"Close {shop.name}?", tool_calls=[call])


def perform(shop: Shop, effect: signoff.Effect) -> dict[str, str]:
    with list_file(effect.sources).open("a", encoding="utf-8") as file:
        print(shop.name, file=file)
    return {"closed": shop.name}


CLOSE_SHOP = signoff.Action(name="close_shop", arguments=Shop, describe=describe, perform=perform)


async def close(state: signoff.TurnState) -> dict[str, object]:
    outcome = await signoff.sign_off(CLOSE_SHOP, {"name": signoff.question_text(state)})
    return signoff.reply(signoff.as_text(outcome.message), outcome.status, **outcome.result)


builder = signoff.new_workflow(signoff.TurnState).add_node(close)
graph = builder.add_edge(signoff.BEGIN, "close").add_edge("close", signoff.FINISH).compile(name="shutters")
