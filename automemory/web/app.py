"""`automemory ui`: puts the page together, and serves it."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from automemory.errors import AutomemoryError, UsageError, describe
from automemory.home.home import Home
from automemory.web.guard import MAX_BODY_MEGABYTES, Guard
from automemory.web.indexing import Indexing
from automemory.web.screens import bases, inbox, memory, overview, timeline, try_, upkeep
from automemory.web.visit import Visit

_SCREENS = (overview, inbox, memory, timeline, try_, bases, upkeep)
_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8421
_ANY_PORT = 0
_SHUTDOWN_SECONDS = 5


def serve_page(root: Path, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve the page until the process is told to stop. `announce` is given the address, with its token."""
    token = secrets.token_urlsafe()
    app = create_app(root, token)
    config = uvicorn.Config(
        app,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])


def create_app(root: Path, token: str) -> Guard:
    """The screens, behind the guard that asks for this token."""
    app = FastAPI(openapi_url=None)
    app.state.root = root
    app.state.indexing = Indexing(root)
    app.state.language = Home(root, os.environ).config.settings("main").language
    for screen in _SCREENS:
        app.include_router(screen.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for error_class in (AutomemoryError, OSError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(error_class, _error_page)
    return Guard(app, token)


def _listen(port: int | None) -> socket.socket:
    """Without a port, take the usual one, or any if that is in use."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, _USUAL_PORT))
    try:
        return socket.create_server((_LOOPBACK, port or _ANY_PORT))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise AutomemoryError(f"cannot listen on port {port}: {reason}. Choose another with --port.") from None


def _error_page(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    status, advice = _status_and_advice(error)
    detail = "" if isinstance(error, HTTPException | RequestValidationError) else describe(error)
    return visit.render("error.html", status, detail=detail, advice=visit.say(advice, megabytes=MAX_BODY_MEGABYTES))


def _status_and_advice(error: Exception) -> tuple[int, str]:
    if isinstance(error, UsageError | RequestValidationError):
        return HTTPStatus.BAD_REQUEST, "wrong_request"
    if not isinstance(error, HTTPException):
        return HTTPStatus.INTERNAL_SERVER_ERROR, "failed"
    if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return error.status_code, "too_large"
    return error.status_code, "no_such_page"
