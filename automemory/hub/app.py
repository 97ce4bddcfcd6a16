"""`automemory hub serve`: the application, its background work, and its server."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

import uvicorn
from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from automemory.background.indexer import BackgroundIndexer
from automemory.errors import AutomemoryError, UsageError
from automemory.home.home import Home
from automemory.hub.guard import Guard, refusal
from automemory.hub.keys import Keys
from automemory.hub.routes import router
from automemory.hub.teams import Teams
from automemory.memory import Memory

_THREADS = 2  # more only compete for the interpreter
_UPKEEP_SECONDS = 300


def serve_hub(home: Path, host: str, port: int) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    try:
        uvicorn.run(create_app(home), host=host, port=port, access_log=False)
    except SystemExit:  # it has logged why, and has exit codes of its own
        raise AutomemoryError(f"the hub could not start on {host}:{port}.") from None


def create_app(home: Path) -> FastAPI:
    keys, teams, keeper = Keys(home), Teams(home), BackgroundIndexer()

    def index_soon(team: str) -> None:
        keeper.index_soon(team, partial(teams.context, team))

    def keep_up(team: str, agent: str) -> None:
        with Memory.from_context(teams.context(team, agent)) as memory:
            for step in memory.run(["archive", "digest"]).steps:
                keeper.report(f"{team} {agent}", step)
        index_soon(team)

    async def upkeep() -> None:
        while True:
            for team, agent in {(key.team, key.agent) for key in keys.listed()}:
                keeper.worker.submit(f"upkeep {team} {agent}", partial(keep_up, team, agent))
            await asyncio.sleep(_UPKEEP_SECONDS)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        app.state.importing = CapacityLimiter(1)  # a thread of its own, so that no search queues behind imports
        with closing(keeper):
            for team in {key.team for key in keys.listed()}:
                with closing(teams.context(team)) as context:
                    keeper.warm(context)
            task = asyncio.create_task(upkeep())
            yield
            task.cancel()

    app = FastAPI(title="automemory hub", version=version("automemory"), lifespan=lifespan, redoc_url=None)
    app.state.teams, app.state.keeper, app.state.index_soon = teams, keeper, index_soon
    app.include_router(router)
    app.add_middleware(
        Guard, keys=keys, per_minute=Home(home, os.environ).config.settings("main").hub.requests_per_minute
    )
    for kind in (AutomemoryError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refused)
    return app


async def _refused(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, UsageError):
        return refusal(400, str(error))
    logging.getLogger("automemory").error("%s", error)
    return refusal(503, "the hub could not do this now. Its log has the cause.")
