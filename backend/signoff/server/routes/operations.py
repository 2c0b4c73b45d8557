"""Readiness and metrics."""

import asyncio

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from signoff.blocking import in_thread
from signoff.errors import Unavailable
from signoff.ledger import audit, read, reading
from signoff.server.operations.metrics import TeamMetrics
from signoff.server.routes import Caller
from signoff.server.startup import ON_AEGRA

READY_SECONDS = 3

router = APIRouter()

if ON_AEGRA:
    from signoff.server.runtimes.aegra import routes as aegra
    from signoff.server.runtimes.aegra.runtime import check_storage

    router.routes.extend(aegra.router.routes)


@router.get("/ready")
async def ready() -> dict[str, bool]:
    try:
        async with asyncio.timeout(READY_SECONDS):
            await read(audit.latest, "")
            if ON_AEGRA:
                await check_storage()
    except Exception as error:  # Anyone may ask, so the cause is not told.
        raise Unavailable("Storage does not answer. Run `signoff doctor`.") from error
    return {"ready": True}


@router.get("/api/metrics")
async def metrics(caller: Caller) -> Response:
    def render() -> bytes:
        with reading() as db:
            return generate_latest(TeamMetrics(db, caller.team))

    # Not on the ledger's own threads: a long history must not hold up decisions.
    return Response(await in_thread(render), media_type=CONTENT_TYPE_PLAIN_0_0_4)
