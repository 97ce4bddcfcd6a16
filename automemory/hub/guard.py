"""Checks a request's key, rate and size before its body is parsed."""

import time
from collections import Counter
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from automemory.hub.keys import Keys
from automemory.remote.body_limit import with_size_limit

MAX_BODY_BYTES = 6_000_000  # a hundred messages of the longest kind, all in JSON escapes
_TOO_LARGE = f"the body is larger than the limit of {MAX_BODY_BYTES:,} bytes."
_SECONDS_PER_MINUTE = 60
_PUBLIC_PATHS = ("/health", "/docs", "/openapi.json")  # Any other route needs a key, whatever its method.


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """An error, in the form that the protocol gives it."""
    return JSONResponse({"code": status, "message": message, "data": None}, status, headers)


class Guard:
    """ASGI middleware. A `scope` here is ASGI's description of a request, and not a scope of memory."""

    def __init__(self, app: ASGIApp, keys: Keys, per_minute: int) -> None:
        self._app = app
        self._keys = keys
        self._per_minute = per_minute
        self._minute_ends_at = 0.0
        self._requests_by_key = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request, or pass it on with its key in `scope["key"]`."""
        if scope["type"] != "http" or _is_public(scope):
            await self._app(scope, receive, send)
            return
        refused = self._admit(scope)
        if refused:
            await refused(scope, receive, send)
            return
        await self._app(scope, with_size_limit(receive, MAX_BODY_BYTES, _TOO_LARGE), send)

    def _admit(self, scope: Scope) -> JSONResponse | None:
        """Put the request's key into its scope, or else return the refusal."""
        headers = Headers(scope=scope)
        key = self._keys.find(_secret_in(headers))
        if key is None:
            return refusal(HTTPStatus.UNAUTHORIZED, "the key is missing or wrong.", {"WWW-Authenticate": "Bearer"})
        wait = self._count_request(key.id)
        if wait:
            message = f"more than {self._per_minute} requests a minute with this key."
            return refusal(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(wait)})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_LARGE)
        scope["key"] = key
        return None

    def _count_request(self, key_id: str) -> int:
        """Returns how many seconds the key must wait, which is 0 while it is within its limit."""
        now = time.monotonic()
        if now >= self._minute_ends_at:
            self._minute_ends_at = now + _SECONDS_PER_MINUTE
            self._requests_by_key.clear()
        self._requests_by_key[key_id] += 1
        if self._requests_by_key[key_id] <= self._per_minute:
            return 0
        return int(self._minute_ends_at - now) + 1


def _is_public(scope: Scope) -> bool:
    return scope["method"] in ("GET", "HEAD") and scope["path"] in _PUBLIC_PATHS


def _secret_in(headers: Headers) -> str:
    """The key in TencentDB's own header, else the bearer token."""
    bearer_token = headers.get("authorization", "").partition(" ")[2].strip()
    return headers.get("x-tdai-user-key") or bearer_token
