"""Lets only the owner in, before any route sees the request."""

import re
import secrets
from http import HTTPStatus

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from automemory.remote.body_limit import with_size_limit
from automemory.web.wording import Wording, preferred_language

MAX_BODY_MEGABYTES = 100
MAX_BODY_BYTES = MAX_BODY_MEGABYTES * 1_000_000

# Any port will do, since the near end of an SSH tunnel may have another than ours.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_READING_METHODS = ("GET", "HEAD")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With "no-referrer", a browser would send our own forms with the origin "null".
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware. A `scope` here is ASGI's description of a request, and not a scope of memory."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token
        # A browser shares cookies among ports, so two pages that are open at once need two names.
        self._cookie_name = f"automemory-{secrets.token_hex(4)}"
        self._cookie_value = secrets.token_urlsafe()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request, exchange its token for the cookie, or pass it on."""
        answer = self._own_answer(Request(scope)) or self._app
        await answer(scope, with_size_limit(receive, MAX_BODY_BYTES), _with_headers(send))

    def _own_answer(self, request: Request) -> Response | None:
        if _is_foreign(request):
            return _refusal(request, HTTPStatus.FORBIDDEN, "foreign")
        if request.method == "GET" and _matches(request.query_params.get("token"), self._token):
            return self._welcome(request)
        if not _matches(request.cookies.get(self._cookie_name), self._cookie_value):
            return _refusal(request, HTTPStatus.UNAUTHORIZED, "no_token")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _refusal(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large")
        return None

    def _welcome(self, request: Request) -> Response:
        """Set the cookie, and take the token out of the address bar."""
        response = RedirectResponse(request.url.remove_query_params("token"), HTTPStatus.SEE_OTHER)
        response.set_cookie(self._cookie_name, self._cookie_value, httponly=True, samesite="strict")
        return response


def _is_foreign(request: Request) -> bool:
    """Whether the request was meant for another host, or was sent by another site's page."""
    host = request.headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return True
    if "origin" in request.headers:
        return request.headers["origin"] != f"http://{host}"
    if request.method in _READING_METHODS:
        return False
    return request.headers.get("sec-fetch-site", "same-origin") != "same-origin"


def _matches(given: str | None, secret: str) -> bool:
    return given is not None and secrets.compare_digest(given.encode(), secret.encode())


def _refusal(request: Request, status: HTTPStatus, reason: str) -> Response:
    say = Wording(preferred_language(request.headers.get("accept-language", "")))
    return PlainTextResponse(say(reason, megabytes=MAX_BODY_MEGABYTES), status)


def _with_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_HEADERS)
        await send(message)

    return send_with_headers
