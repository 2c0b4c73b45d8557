"""Routes beside the LangGraph API. Each module here defines a `router`."""

import pkgutil
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel

from signoff.app import load
from signoff.ledger import people, read
from signoff.ledger.people import User
from signoff.registry import enabled_apps
from signoff.server.tokens import USER_KEY
from signoff.sources import Sources

Item = TypeVar("Item")


async def _caller(request: Request) -> User:
    user: User = request.scope[USER_KEY]
    return user


Caller = Annotated[User, Depends(_caller)]
"""Whose token came with the request. Keep to `caller.team`, and call `require_writer` before a change."""


async def _sources(caller: Caller) -> Sources:
    return await read(people.sources, caller.team)


TeamSources = Annotated[Sources, Depends(_sources)]
"""The sources of the caller's team."""


@dataclass(frozen=True)
class _Paging:
    limit: int
    offset: int


async def _paging(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> _Paging:
    return _Paging(limit, offset)


Paging = Annotated[_Paging, Depends(_paging)]


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    total: int


def routers() -> list[APIRouter]:
    """Ours come first, so that no app can take the place of one."""
    ours = [f"{__name__}.{module.name}:router" for module in pkgutil.iter_modules(__path__)]
    return [load(router) for router in [*ours, *(router for app in enabled_apps() for router in app.routes)]]
