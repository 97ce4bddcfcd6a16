"""Replays an episode: its messages, and what was injected with each prompt."""

from datetime import datetime
from typing import NamedTuple

from automemory.capture.episodes.sittings import PAUSE_SECONDS, sittings
from automemory.context import Context
from automemory.errors import UsageError
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.records import EPISODE_ID_PREFIX, Record, Role
from automemory.state.turn_log import Reason
from automemory.text.dates import seconds_of
from automemory.text.plain import one_line
from automemory.upkeep.diagnose.injected import InjectedLine, InjectedTurn, injected
from automemory.upkeep.entries.browse import find

_MARGIN_SECONDS = PAUSE_SECONDS / 2  # Further from a sitting, a turn may be closer to the next one.
_COMPARED_CHARS = 60  # The log of turns keeps only the start of a prompt.


class ReplayedMessage(NamedTuple):
    """A message and, for a prompt, the lines that the agent was given with it."""

    record: Record
    injected: list[InjectedLine]


class Replay(NamedTuple):
    """An episode with its messages. It has none if they were deleted."""

    episode: Record
    messages: list[ReplayedMessage]

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        messages = [
            message.record.to_json() | {"injected": [line._asdict() for line in message.injected]}
            for message in self.messages
        ]
        return {"episode": self.episode.to_json(), "messages": messages}


def replay(context: Context, episode_id: str, language: str) -> Replay:
    """The episode with this id. The reasons for what was injected are in `language`."""
    context.access.require_owner()
    if not episode_id.startswith(EPISODE_ID_PREFIX):
        raise UsageError(f"{episode_id!r} is not the id of an episode. `automemory timeline --json` shows the ids.")
    episode = find(context, episode_id, context.access.readable())
    messages = _messages_of(episode, context.indexes.stored_keywords)
    if not messages:
        return Replay(episode.record, [])
    lines_by_id: dict[str, list[InjectedLine]] = {message.id: [] for message in messages}
    for turn in reversed(injected(context, messages[0].session, language)):
        if prompt := _prompt_of(turn, messages):
            lines_by_id[prompt.id] += turn.lines
    return Replay(episode.record, [ReplayedMessage(message.record, lines_by_id[message.id]) for message in messages])


def _messages_of(episode: Row, index: KeywordIndex) -> list[Row]:
    day = datetime.fromisoformat(episode.time or "").date()
    of_day = index.spoken(episode.scope, seconds_of(day, day))
    for sitting in sittings(of_day, is_group=lambda _session: False):  # A group has no episode to ask for.
        if any(message.keys == episode.keys for message in sitting.messages):
            return sitting.messages
    return []


def _prompt_of(turn: InjectedTurn, messages: list[Row]) -> Row | None:
    """A hook is not told the id of its prompt, so we go by the words and the time."""
    time = datetime.fromisoformat(turn.time).timestamp()
    if not _epoch(messages[0]) - _MARGIN_SECONDS <= time <= _epoch(messages[-1]) + _MARGIN_SECONDS:
        return None
    prompts = [message for message in messages if message.origin == Role.USER]
    if turn.prompt:  # Where no message has these words, the prompt is not captured yet, or never will be.
        prompts = [prompt for prompt in prompts if turn.prompt[:_COMPARED_CHARS] in one_line(prompt.text)]
    elif all(line.reason == Reason.FIX for line in turn.lines):  # It came while the agent was at work.
        prompts = [prompt for prompt in prompts if int(_epoch(prompt)) <= time]
    return min(prompts, key=lambda prompt: abs(_epoch(prompt) - time), default=None)


def _epoch(message: Row) -> float:
    return message.epoch or 0
