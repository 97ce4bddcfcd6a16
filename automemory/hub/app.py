"""`automemory hub serve`: puts the application together, and serves it."""

import asyncio
import gc
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import uvicorn
from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from automemory.errors import AutomemoryError, UsageError
from automemory.home.home import Home
from automemory.hub.guard import Guard, refusal
from automemory.hub.jobs import Jobs
from automemory.hub.keys import Keys
from automemory.hub.routes import router
from automemory.hub.teams import Teams

_SEARCH_THREADS = 3  # One can rank while others wait for the model or SQLite. More only compete for the interpreter.
_IMPORT_THREADS = 1  # Imports have a thread of their own, so that no search queues behind them.
_ROUTINE_INTERVAL_SECONDS = 300

_log = logging.getLogger("automemory")


def serve_hub(home: Path, host: str, port: int) -> None:
    """Serve the teams of a home until the process is told to stop."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    try:
        uvicorn.run(create_app(home), host=host, port=port, access_log=False)
    except SystemExit:  # uvicorn has logged why, and has exit codes of its own.
        raise AutomemoryError(f"the hub could not start on {host}:{port}.") from None


def create_app(home: Path) -> FastAPI:
    """The routes behind their guard. The background work runs for as long as the application is served."""
    keys = Keys(home)
    teams = Teams(home)
    jobs = Jobs(teams)
    settings = Home(home, os.environ).config.settings("main")
    lifespan = partial(_lifespan, keys, jobs)
    app = FastAPI(title="automemory hub", version=version("automemory"), lifespan=lifespan, redoc_url=None)
    app.state.teams = teams
    app.state.jobs = jobs
    app.include_router(router)
    app.add_middleware(Guard, keys=keys, per_minute=settings.hub.requests_per_minute)
    for error_class in (AutomemoryError, RequestValidationError, HTTPException):
        app.add_exception_handler(error_class, _refusal_for)
    return app


@asynccontextmanager
async def _lifespan(keys: Keys, jobs: Jobs, app: FastAPI) -> AsyncIterator[None]:
    to_thread.current_default_thread_limiter().total_tokens = _SEARCH_THREADS
    app.state.import_threads = CapacityLimiter(_IMPORT_THREADS)
    with closing(jobs):
        for team in {key.team for key in keys.listed()}:
            jobs.warm_up(team)
        gc.freeze()  # The libraries and the models stay, so no later collection needs to go through them.
        routine = asyncio.create_task(_repeat_routine(keys, jobs))
        yield
        routine.cancel()


async def _repeat_routine(keys: Keys, jobs: Jobs) -> None:
    while True:
        for team, agent in {(key.team, key.agent) for key in keys.listed()}:
            jobs.run_soon(team, agent)
        await asyncio.sleep(_ROUTINE_INTERVAL_SECONDS)


async def _refusal_for(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"])
        return refusal(HTTPStatus.BAD_REQUEST, f"{field}: {first['msg']}")
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, UsageError):
        return refusal(HTTPStatus.BAD_REQUEST, str(error))
    _log.error("%s", error)
    return refusal(HTTPStatus.SERVICE_UNAVAILABLE, "the hub could not do this now. Its log has the cause.")
