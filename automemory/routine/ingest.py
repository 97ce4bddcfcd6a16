"""Captures messages that arrive without a transcript, as a hub's do."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from automemory.capture.retraction import Retraction
from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.hosts.conversations import Conversation
from automemory.index.keywords import KeywordIndex
from automemory.records import Role, Turn
from automemory.routine.batch import Batch
from automemory.routine.capture import classifier_of, judged
from automemory.routine.retractions import queue_retractions
from automemory.routine.sources import Source
from automemory.state.changes import changing
from automemory.text.plain import short_hash

_REPLY_LOOKBACK_SECONDS = 24 * 60 * 60


class Message(NamedTuple):
    """One message, as a client sends it."""

    role: str
    content: str
    time: datetime | None = None


def ingest(context: Context, session: str, messages: Sequence[Message]) -> int:
    """Capture messages, and return how many lines were logged. Sending the same messages again adds nothing."""
    scope = context.access.writable()
    if not messages:
        return 0
    agent = context.caller.agent
    turns = turns_of(agent, session, messages)
    start = turns[0].time
    earlier = _reply_before(start, context.indexes.keywords([scope]), scope=scope, session=session)
    earlier_keys = {turn.key for turn in earlier}

    def is_earlier(turn: Turn) -> bool:
        return turn.key in earlier_keys

    # Judging can be slow, so it is finished before the lock is taken.
    retractions: list[Retraction] = []
    outcomes = list(judged(context, [*earlier, *turns], classifier_of(context), is_earlier, retract=retractions.append))
    conversation = Conversation(name=session, stamp="", modified=start.timestamp(), read=lambda *_: iter(turns))
    source = Source(conversation, scope)
    with changing(context.home.root, None) as changes:
        batch = Batch(changes, home=context.home, agent=agent, access=context.access)
        for outcome in outcomes:
            if not is_earlier(outcome.turn) and (outcome.logged or outcome.findings):
                batch.add(source, outcome)
        batch.write()
        for retraction in retractions:
            queue_retractions(context, scope, retraction, later_keys={turn.key for turn in turns})
    if batch.unfinished:
        raise AutomemoryError("; ".join(batch.problems))
    return batch.counts["messages"]


def turns_of(agent: str, session: str, messages: Sequence[Message]) -> list[Turn]:
    """A message without a time is known again by its place among the same messages, sent on the same day."""
    now = datetime.now(UTC)
    request_hash = short_hash(now.date().isoformat(), *(message.content for message in messages))
    turns = []
    for number, (role, content, time) in enumerate(messages):
        place = time.isoformat() if time else f"{request_hash} {number}"
        key = short_hash(agent, session, role, content, place)
        turns.append(Turn(key=key, session=session, time=time or now, role=role, text=content))
    return turns


def _reply_before(start: datetime, index: KeywordIndex, *, scope: str, session: str) -> list[Turn]:
    """The conversation's last line, if it is a reply. A correction needs it, and it came with an earlier call."""
    until = start.timestamp()
    rows = index.last_spoken(scope, session, (until - _REPLY_LOOKBACK_SECONDS, until))
    replies = [row for row in rows if row.origin == Role.ASSISTANT]
    return [Turn(key=row.keys, session=session, time=start, role=row.origin, text=row.text) for row in replies]
