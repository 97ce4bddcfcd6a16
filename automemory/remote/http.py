"""JSON over HTTP, with time-outs and bounded retries."""

import time
from collections.abc import Iterable, Mapping
from functools import cache
from http import HTTPStatus
from typing import Any

import httpx

from automemory.errors import UnavailableError
from automemory.remote.deadline import Background
from automemory.remote.proxies import proxy_for
from automemory.remote.refusals import server_words

MAX_WAIT_SECONDS = 20
KEY_STATUSES = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_FIRST_WAIT_SECONDS = 0.5
_SECRET_HEADER_ENDINGS = ("authorization", "key", "token")
_TEMPORARY_STATUSES = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_EARLY,
    HTTPStatus.TOO_MANY_REQUESTS,
)


class RefusedError(UnavailableError):
    """The server answered with an error status.

    `said` is its explanation, which is safe to show. `reply` is its whole answer, as JSON or else as text, and is not.
    """

    def __init__(self, url: str, response: httpx.Response, sent_secrets: Iterable[str] = ()) -> None:
        self.status = response.status_code
        self.reply = _json_or_text(response)
        self.said = server_words(self.reply, sent_secrets)
        self.is_temporary = self.status >= HTTPStatus.INTERNAL_SERVER_ERROR or self.status in _TEMPORARY_STATUSES
        asked_wait = response.headers.get("Retry-After", "")
        self.retry_after = int(asked_wait) if asked_wait.isdecimal() else 0
        status = f"{self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()
        explanation = f" It said: {self.said}" if self.said else ""
        super().__init__(f"{_without_secrets(url)} answered {status}.{explanation}")


def post_json(
    url: str, body: object, key: str, timeout: float, attempts: int = 1, headers: Mapping[str, str] | None = None
) -> Any:
    """Post a JSON body as `request_json` does, with the key as a Bearer token unless it is empty."""
    all_headers = {"Authorization": f"Bearer {key}"} if key else {}
    all_headers.update(headers or {})
    return request_json("POST", url, body=body, headers=all_headers, timeout=timeout, attempts=attempts)


def request_json(
    method: str, url: str, *, body: object = None, headers: Mapping[str, str], timeout: float, attempts: int = 1
) -> Any:
    """Send a request, and return the JSON answer, or None for 204 No Content.

    Raises RefusedError for an error status, and UnavailableError if there is no answer. A rate limit, a server error
    or a lost connection is tried again, after `Retry-After` or a doubling wait.
    """
    for retry in range(attempts - 1):
        try:
            return _request(method, url, body, headers, timeout)
        except UnavailableError as error:
            wait = _seconds_before_retry(error, retry)
            if wait is None or wait > MAX_WAIT_SECONDS:
                raise
            time.sleep(wait)
    return _request(method, url, body, headers, timeout)


def head_status(url: str, seconds: float) -> int | None:
    """The status that a HEAD request gets, or None if the server cannot be reached in time."""

    def ask() -> int:
        return _send("HEAD", url, None, {}, seconds).status_code

    try:
        # It runs on a thread, because a name look-up ignores the client's time-out.
        return Background(ask, url).result(seconds)
    except UnavailableError:
        return None


def _seconds_before_retry(error: UnavailableError, earlier_retries: int) -> float | None:
    """None if the server would only refuse again."""
    doubling_wait: float = _FIRST_WAIT_SECONDS * 2**earlier_retries
    if not isinstance(error, RefusedError):
        return doubling_wait
    if not error.is_temporary:
        return None
    return max(error.retry_after, doubling_wait)


def _request(method: str, url: str, body: object, headers: Mapping[str, str], timeout: float) -> Any:
    response = _send(method, url, body, headers, timeout)
    if not response.is_success:
        raise RefusedError(url, response, _secrets_in(headers))
    if response.status_code == HTTPStatus.NO_CONTENT:
        return None
    try:
        return response.json()
    except (ValueError, RecursionError):
        raise UnavailableError(f"{_without_secrets(url)} did not answer with JSON.") from None


def _send(method: str, url: str, body: object, headers: Mapping[str, str], timeout: float) -> httpx.Response:
    try:
        encoded_headers = {name.encode(): value.encode() for name, value in headers.items()}
        return _client_for(url).request(method, url, json=body, headers=encoded_headers, timeout=timeout)
    except UnavailableError:
        raise
    except Exception as error:  # httpx lets through the errors of the SOCKS library, and of a host name's encoding.
        raise UnavailableError(f"{_without_secrets(url)} did not answer ({type(error).__name__}).") from None


def _json_or_text(response: httpx.Response) -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


def _secrets_in(headers: Mapping[str, str]) -> list[str]:
    """The keys that the headers hold, without a scheme such as `Bearer`."""
    values = [value for name, value in headers.items() if name.lower().endswith(_SECRET_HEADER_ENDINGS)]
    return [value.split()[-1] for value in values if value.strip()]


def _without_secrets(url: str) -> str:
    """The URL without its password and its query, either of which may hold a key."""
    without_query = url.partition("?")[0]
    scheme, _, address = without_query.partition("://")
    if not address:
        return scheme
    without_password = address.rpartition("@")[2]
    return f"{scheme}://{without_password}"


def _client_for(url: str) -> httpx.Client:
    proxy = proxy_for(httpx.URL(url))
    try:
        return _client(proxy)
    except (ValueError, ImportError, httpx.InvalidURL):
        raise UnavailableError(
            f"the proxy {_without_secrets(proxy or '')} cannot be used. Give an http, https or socks5 URL in "
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, or name the host in NO_PROXY."
        ) from None


@cache
def _client(proxy: str | None) -> httpx.Client:
    return httpx.Client(transport=httpx.HTTPTransport(proxy=proxy))
