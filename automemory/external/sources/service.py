"""What the client of each memory service provides, and what their refusals have in common."""

from collections.abc import Callable
from http import HTTPStatus
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from automemory.errors import UnavailableError
from automemory.external.protocol import Message, RejectedError, SetupError
from automemory.external.sources.memories import RemoteMemory
from automemory.remote.http import KEY_STATUSES, RefusedError

_ADDRESS_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


class Page(NamedTuple):
    """One part of a listing."""

    memories: list[RemoteMemory]
    is_last: bool
    at_least: int = 0  # how many memories the whole listing has, by the service's own count
    doubt: str = ""  # why there may be more than the service lists


Pages = Callable[[int], Page]  # gives a page by its number, from 1


class Added(NamedTuple):
    """What a service says when it takes messages."""

    receipt: str | None = None  # if it stores them later
    ids: list[str] | None = None  # the memories that it made of them, if it says so


class Service(Protocol):
    """One user's memories on a service. A reply of the wrong shape raises the error that reading it causes."""

    account: str  # the user and the host, for messages and for telling accounts apart
    write_bases: list[str]  # the knowledge bases that may get what is sent
    keeps: str  # a sentence about what deleting a memory leaves behind
    session_pages: Pages | None  # lists the memories of single conversations, if `page` may leave them out

    def find(self, query: str, limit: int) -> list[RemoteMemory]:
        """The memories that the service takes to be most relevant."""

    def page(self, number: int) -> Page:
        """A page of all memories. The first has the number 1."""

    def add(self, session: str, messages: list[Message]) -> Added:
        """Hand over messages, with the mark that names them."""

    def has_stored(self, receipt: str) -> bool:
        """Whether the work behind a receipt is over. Raises RejectedError if it has failed."""

    def delete(self, memory_id: str) -> None:
        """Delete one memory. It is no error if it is already gone."""


def account_of(user_id: str, url: str) -> str:
    """Name an account without the password that its URL may hold."""
    host = urlsplit(url).netloc.rpartition("@")[2]
    return f"user {user_id!r} at {host}"


def explained(error: RefusedError, *, key_fix: str, address_fix: str) -> UnavailableError:
    """The error that an HTTP status stands for: an outage, a wrong setting, or a fault of this one request."""
    if error.is_temporary:
        return error
    if error.status in KEY_STATUSES:
        return SetupError(str(error), key_fix)
    is_redirect = error.status < HTTPStatus.BAD_REQUEST
    if is_redirect or error.status in _ADDRESS_STATUSES:
        return SetupError(str(error), address_fix)
    return RejectedError(str(error))
