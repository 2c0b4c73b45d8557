"""Routes beside the LangGraph API. Each module here defines a `router`."""

import importlib
import pkgutil
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel

from signoff.ledger.people import User
from signoff.server.tokens import USER_KEY

Item = TypeVar("Item")


async def _caller(request: Request) -> User:
    user: User = request.scope[USER_KEY]
    return user


Caller = Annotated[User, Depends(_caller)]
"""Whose token came with the request. Keep to `caller.team`, and call `require_writer` before a change."""


@dataclass(frozen=True)
class _Paging:
    limit: int
    offset: int


async def _paging(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> _Paging:
    return _Paging(limit, offset)


Paging = Annotated[_Paging, Depends(_paging)]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int


def routers() -> list[APIRouter]:
    return [
        importlib.import_module(f"{__name__}.{module.name}").router
        for module in pkgutil.iter_modules(__path__)
    ]
