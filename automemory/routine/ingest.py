"""Captures messages that arrive without a transcript, as a hub's do."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from automemory.capture.judge.rules import rules_of
from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.hosts.conversations import Conversation
from automemory.records import Turn
from automemory.routine.batch import Batch
from automemory.routine.capture import classifier_of, judged
from automemory.routine.sources import Source
from automemory.state.changes import changing
from automemory.text.plain import short_hash


class Message(NamedTuple):
    role: str
    content: str
    time: datetime | None = None


def ingest(context: Context, session: str, messages: Sequence[Message]) -> int:
    """Returns how many lines were logged. Sending the same messages again adds nothing."""
    scope, agent, now = context.access.writable(), context.caller.agent, datetime.now(UTC)
    whole = short_hash(now.date().isoformat(), *(message.content for message in messages))
    turns = [
        Turn(
            short_hash(agent, session, role, content, time.isoformat() if time else f"{whole} {number}"),
            session,
            time or now,
            role,
            content,
        )
        for number, (role, content, time) in enumerate(messages)
    ]
    start = turns[0].time.timestamp()
    earlier = [  # a correction needs the reply before it, which came with the last call
        Turn(row.keys, session, turns[0].time, "assistant", row.text)
        for row in context.indexes.keywords([scope]).last_spoken(scope, session, (start - 86400, start))
        if row.origin == "assistant"
    ]
    known = {turn.key for turn in earlier}
    outcomes = list(judged(context, [*earlier, *turns], classifier_of(context), lambda turn: turn.key in known))
    source = Source(Conversation(session, "", start, lambda *_: iter(turns)), scope)
    with changing(context.home.root, None) as changes:
        batch = Batch(context, changes, rules_of(context.settings.capture, context.home))
        for outcome in outcomes:
            if outcome.turn.key not in known and (outcome.logged or outcome.findings):
                batch.add(source, outcome)
        batch.write()
    if batch.unfinished:
        raise AutomemoryError("; ".join(batch.problems))
    return batch.counts["messages"]
