"""JSON over HTTP, with time-outs and bounded retries."""

import time
from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from typing import Any

import httpx

from automemory.errors import UnavailableError
from automemory.remote.deadline import Background

MAX_WAIT_SECONDS = 20
_FIRST_WAIT_SECONDS = 0.5
_TEMPORARY_STATUSES = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_EARLY,
    HTTPStatus.TOO_MANY_REQUESTS,
)


class RefusedError(UnavailableError):
    """The server answered with an error status."""

    def __init__(self, url: str, response: httpx.Response) -> None:
        super().__init__(f"{_without_secrets(url)} answered {response.status_code} {response.reason_phrase}.")
        self.status = response.status_code
        self.is_temporary = self.status >= HTTPStatus.INTERNAL_SERVER_ERROR or self.status in _TEMPORARY_STATUSES
        asked_wait = response.headers.get("Retry-After", "")
        self.retry_after = int(asked_wait) if asked_wait.isdecimal() else 0


def post_json(
    url: str, body: object, key: str, timeout: float, attempts: int = 1, headers: Mapping[str, str] | None = None
) -> Any:
    """Post a JSON body, and return the JSON answer. Raises UnavailableError if there is none.

    A rate limit, a server error or a lost connection is tried again, after `Retry-After` or a doubling wait.
    """
    all_headers = {"Authorization": f"Bearer {key}"} if key else {}
    all_headers.update(headers or {})
    for retry in range(attempts - 1):
        try:
            return _post(url, body, all_headers, timeout)
        except UnavailableError as error:
            wait = _seconds_before_retry(error, retry)
            if wait is None or wait > MAX_WAIT_SECONDS:
                raise
            time.sleep(wait)
    return _post(url, body, all_headers, timeout)


def head_status(url: str, seconds: float) -> int | None:
    """The status that a HEAD request gets, or None if the server cannot be reached in time."""

    def ask() -> int:
        return _client().head(url, timeout=seconds).status_code

    try:
        # It runs on a thread, because a name look-up ignores the client's time-out.
        return Background(ask, url).result(seconds)
    except (UnavailableError, httpx.HTTPError, httpx.InvalidURL):
        return None


def _seconds_before_retry(error: UnavailableError, earlier_retries: int) -> float | None:
    """None if the server would only refuse again."""
    doubling_wait: float = _FIRST_WAIT_SECONDS * 2**earlier_retries
    if not isinstance(error, RefusedError):
        return doubling_wait
    if not error.is_temporary:
        return None
    return max(error.retry_after, doubling_wait)


def _post(url: str, body: object, headers: Mapping[str, str], timeout: float) -> Any:
    try:
        encoded_headers = {name.encode(): value.encode() for name, value in headers.items()}
        response = _client().post(url, json=body, headers=encoded_headers, timeout=timeout)
        if not response.is_success:
            raise RefusedError(url, response)
        return response.json()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UnavailableError(f"{_without_secrets(url)} did not answer ({type(error).__name__}).") from None
    except (ValueError, RecursionError):
        raise UnavailableError(f"{_without_secrets(url)} did not answer with JSON.") from None


def _without_secrets(url: str) -> str:
    """The URL without its password and its query, either of which may hold a key."""
    without_query = url.partition("?")[0]
    scheme, _, address = without_query.partition("://")
    if not address:
        return scheme
    without_password = address.rpartition("@")[2]
    return f"{scheme}://{without_password}"


@cache
def _client() -> httpx.Client:
    return httpx.Client()
