"""What automemory asks of another memory server, whichever it is."""

from typing import Protocol

from automemory.errors import UnavailableError
from automemory.records import Record

# A message has `role`, `content`, the time in `ts`, and the `key` of its turn.
Message = dict[str, str]


class RejectedError(UnavailableError):
    """The server will not do what this one request asks. Another request may succeed."""


class SetupError(UnavailableError):
    """The server will refuse until a setting changes. Unlike an outage, this does not pass by itself."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"{problem} To mend that, {fix}.")
        self.problem = problem
        self.fix = fix


class Server(Protocol):
    """Another memory server, as one agent uses it. A failure raises UnavailableError."""

    def search(self, what: str, query: str, limit: int) -> list[Record]:
        """The server's best answers of one kind, cleaned as a transcript is."""

    def send(self, session: str, messages: list[Message]) -> str | None:
        """Hand over messages of one conversation. A server that stores them later returns a receipt."""

    def has_stored(self, receipt: str, messages: list[Message]) -> bool:
        """Whether the server has finished with these messages. Raises RejectedError if it has given up on them."""
