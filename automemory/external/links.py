"""The other memory servers that an agent may use. A client is imported only when it is needed."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from automemory.external.outbox import MAX_BATCH, Outbox
from automemory.external.protocol import Message, Server
from automemory.external.sources.sent_log import SentLog
from automemory.records import Role
from automemory.settings import ServerUse, Settings, Team

TEAM = "team"
_MAX_EXCHANGE_MESSAGES = 4


class Link(NamedTuple):
    """One agent's use of one server."""

    name: str  # of its table in config.toml
    title: str  # how a sentence names it
    searches: tuple[str, ...]  # what it is asked for before a turn
    settings: ServerUse
    home: Path
    agent: str

    @property
    def outbox(self) -> Outbox:
        """The messages that wait for this server."""
        # Release 1 had only the team, and that folder keeps its name.
        folder = "outbox" if self.name == TEAM else f"outbox-{self.name}"
        return Outbox(self.home, self.agent, folder)

    @property
    def sent_log(self) -> SentLog:
        """The messages that have gone to this server. None are noted for a team's, which cannot delete any."""
        return SentLog(self.home, self.name, self.agent)

    def queue(self, session: str, messages: list[Message]) -> None:
        """Put messages of one conversation in the outbox, in batches that suit this server."""
        batches = _full_batches(messages) if self.name == TEAM else _exchanges(messages)
        self.outbox.add(session, batches)

    def client(self, seconds: float) -> Server:
        """A client whose requests each have this time limit."""
        if isinstance(self.settings, Team):
            from automemory.external.team.client import TeamClient

            return TeamClient(self.settings, self.agent, seconds)
        from automemory.external.sources.source import Source

        return Source(self, seconds)


def source_links(home: Path, agent: str, settings: Settings) -> list[Link]:
    """A link to each service that can also list and delete, whether or not it is configured."""
    return [
        Link("mem0", "mem0", ("memories",), settings.mem0, home, agent),
        Link("memos", "MemOS", ("memories",), settings.memos, home, agent),
    ]


def all_links(home: Path, agent: str, settings: Settings) -> list[Link]:
    """A link to each server that we know, whether or not it is configured."""
    team = Link(TEAM, "the team's server", ("conversations", "skills"), settings.team, home, agent)
    return [team, *source_links(home, agent, settings)]


def links(home: Path, agent: str, settings: Settings) -> list[Link]:
    """A link to each server that is configured for this agent."""
    return [link for link in all_links(home, agent, settings) if link.settings.address]


def _full_batches(messages: list[Message]) -> Iterator[list[Message]]:
    for start in range(0, len(messages), MAX_BATCH):
        yield messages[start : start + MAX_BATCH]


def _exchanges(messages: list[Message]) -> Iterator[list[Message]]:
    """Each prompt with its replies. Forgetting a message deletes all that a service drew from its batch."""
    exchange: list[Message] = []
    for message in messages:
        if exchange and (message["role"] == Role.USER or len(exchange) == _MAX_EXCHANGE_MESSAGES):
            yield exchange
            exchange = []
        exchange.append(message)
    if exchange:
        yield exchange
