"""Splits a day's messages into sittings: the parts of a conversation between its pauses."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from automemory.grouping import grouped
from automemory.index.rows import Row
from automemory.markdown.logs import GUEST
from automemory.records import Role

PAUSE_SECONDS = 60 * 60


class Sitting(NamedTuple):
    """The messages that one episode tells of, in their order."""

    messages: list[Row]

    @property
    def key(self) -> str:
        """The key of the first message."""
        return self.messages[0].keys

    @property
    def start(self) -> datetime:
        """When the first message was written, in the zone that its log states, or else in the local one."""
        written = datetime.fromisoformat(self.messages[0].time or "")
        return written if written.tzinfo else written.astimezone()

    @property
    def prompts(self) -> list[Row]:
        """The owner's messages."""
        return [message for message in self.messages if message.origin == Role.USER]

    def is_over(self, now: datetime) -> bool:
        """Whether a further message would begin another sitting."""
        return now.timestamp() - (self.messages[-1].epoch or 0) > PAUSE_SECONDS


def sittings(messages: list[Row], is_group: Callable[[str], bool]) -> list[Sitting]:
    """The owner's private sittings, oldest first. `is_group` is asked about a conversation's name."""
    in_order = sorted(messages, key=lambda row: (row.epoch, row.path, row.line))
    found = []
    for session, of_session in grouped(in_order, lambda row: row.session or "").items():
        if not is_group(session):
            found += [Sitting(rows) for rows in _between_pauses(of_session) if _is_private(rows)]
    return sorted(found, key=lambda sitting: sitting.start)


def _between_pauses(messages: list[Row]) -> Iterator[list[Row]]:
    """A reply that was long in coming still belongs to its prompt."""
    current = messages[:1]
    for message in messages[1:]:
        pause = (message.epoch or 0) - (current[-1].epoch or 0)
        if pause > PAUSE_SECONDS and message.origin != Role.ASSISTANT:
            yield current
            current = []
        current.append(message)
    yield current


def _is_private(messages: list[Row]) -> bool:
    """Once a guest has spoken, any other message may repeat their words."""
    speakers = {message.origin for message in messages}
    return Role.USER in speakers and GUEST not in speakers
