"""The app that `langgraph.json` hands to the Agent Server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from signoff.errors import Problem
from signoff.server import routes, store
from signoff.server.guard import Guard, http_status
from signoff.server.keeper import Keeper
from signoff.server.startup import background_jobs, prepare
from signoff.version import RELEASE


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    await asyncio.to_thread(prepare)
    await store.label_old_items()
    jobs = [asyncio.create_task(job) for job in (Keeper(app).run(), *background_jobs())]
    yield
    for job in jobs:
        job.cancel()
    await asyncio.gather(*jobs, return_exceptions=True)


app = FastAPI(
    title="Signoff", version=RELEASE, lifespan=lifespan, docs_url=None, redoc_url=None, openapi_url=None
)
store.keep_teams_apart(app)
app.add_middleware(Guard)
for router in routes.routers():
    app.router.routes.extend(router.routes)


@app.exception_handler(Problem)
async def _explain_problem(_: Request, problem: Problem) -> JSONResponse:
    return JSONResponse({"detail": problem.message}, http_status(problem))


@app.exception_handler(RequestValidationError)
async def _explain_bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
    faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    return JSONResponse({"detail": "; ".join(faults)}, 422)
