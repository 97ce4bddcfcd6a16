"""The other memory servers that an agent may use. A client is imported only when it is needed."""

from pathlib import Path
from typing import NamedTuple

from automemory.external.outbox import MAX_BATCH, Outbox
from automemory.external.protocol import Message, Server
from automemory.settings import ServerUse, Settings, Team

TEAM = "team"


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

    def queue(self, session: str, messages: list[Message]) -> None:
        """Put messages of one conversation in the outbox, in batches that suit this server."""
        starts = range(0, len(messages), MAX_BATCH)
        self.outbox.add(session, [messages[start : start + MAX_BATCH] for start in starts])

    def client(self, seconds: float) -> Server:
        """A client whose requests each have this time limit."""
        from automemory.external.team.client import TeamClient

        assert isinstance(self.settings, Team)
        return TeamClient(self.settings, self.agent, seconds)


def all_links(home: Path, agent: str, settings: Settings) -> list[Link]:
    """A link to each server that we know, whether or not it is configured."""
    return [
        Link(TEAM, "the team's server", ("conversations", "skills"), settings.team, home, agent),
    ]


def links(home: Path, agent: str, settings: Settings) -> list[Link]:
    """A link to each server that is configured for this agent."""
    return [link for link in all_links(home, agent, settings) if link.settings.address]
