"""What the Agent Server serves and Aegra does not, as far as the UI needs it."""

from typing import Annotated, Any

from aegra_api.api.threads import search_threads
from aegra_api.core.auth_deps import require_auth
from aegra_api.core.orm import Thread, get_session
from aegra_api.models import ThreadSearchRequest
from fastapi import APIRouter, Depends
from pydantic import Field
from sqlalchemy import event
from sqlalchemy.orm import ORMExecuteState

router = APIRouter()


class Search(ThreadSearchRequest):  # type: ignore[misc]
    """Aegra ignores `ids`, and refuses `select`."""

    ids: list[str] | None = Field(default=None, max_length=1000)
    select: list[str] | None = None

    @classmethod
    def reject_unsupported_select(cls, fields: list[str] | None) -> list[str] | None:
        return fields


@router.get("/ok")
async def alive() -> dict[str, bool]:
    return {"ok": True}


@router.post("/threads/search")
async def search(
    body: Search, user: Annotated[Any, Depends(require_auth)], session: Annotated[Any, Depends(get_session)]
) -> list[dict[str, Any]]:
    def among_ids(query: ORMExecuteState) -> None:
        statement: Any = query.statement
        query.statement = statement.where(Thread.thread_id.in_(body.ids))

    if body.ids:
        event.listen(session.sync_session, "do_orm_execute", among_ids)
    found = await search_threads(body, user, session)
    return [thread.model_dump(include=body.select and set(body.select)) for thread in found]
