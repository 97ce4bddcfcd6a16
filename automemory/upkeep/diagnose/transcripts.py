"""Checks that an agent's transcripts can be read, and that capture keeps up with them."""

import time
from collections.abc import Iterator

from automemory.context import Context
from automemory.hosts.unread import unread_notice
from automemory.index.indexes import Indexes
from automemory.records import Check, Kind, StepName
from automemory.routine.capture import capture, cursors_path
from automemory.routine.sources import Source, sources
from automemory.routine.steps import attempt
from automemory.state.changes import Changes
from automemory.state.cursors import Cursor, load_cursors
from automemory.text.plain import short_hash

_SECONDS_PER_MINUTE = 60
# A transcript is overdue once the service has had this many intervals in which to read it.
_INTERVALS_UNTIL_OVERDUE = 2


def transcript_checks(context: Context) -> Iterator[Check]:
    """Check, by a dry run of capture, that there are transcripts and that they can be read."""
    if not context.settings.capture.enabled:
        yield Check("capture", "ok", "capture is off")
        return
    transcripts = sources(context, lambda _problem: None, lambda _warning: None)  # The dry run meets them too.
    dry_run = attempt(StepName.CAPTURE.value, lambda: capture(context, Changes(context.home.root, dry_run=True)))
    cursors = load_cursors(cursors_path(context))
    notices = _unread_notices(transcripts, cursors, dry_run.problems)
    for notice in notices:
        fix = f"upgrade automemory, then delete {cursors_path(context)} to have it read again"
        yield Check("transcripts", "fail", notice, fix)
    for problem in dry_run.problems:
        if problem not in notices:
            yield Check("transcripts", "fail", problem, fix="fix or remove that file")
    if not transcripts:
        folder = context.home.root / "agents" / context.caller.agent
        yield Check(
            "transcripts", "warn", f"none in {folder}, or from a hook", fix="talk to the agent, or check --home"
        )
        return
    yield Check("transcripts", "ok", f"{len(transcripts)} found")
    yield from _check_capture(context, transcripts, cursors, waiting=dry_run.counts.get("messages", 0))


def _unread_notices(transcripts: list[Source], cursors: dict[str, Cursor], new_problems: tuple[str, ...]) -> list[str]:
    """A run reports once that it does not understand a transcript, perhaps where nobody sees it. This says it again."""
    notices = []
    for source in transcripts:
        name = source.conversation.name
        notice = unread_notice(name)
        if notice in new_problems or short_hash(notice) in cursors.get(name, Cursor()).reported_problems:
            notices.append(notice)
    return notices


def _check_capture(
    context: Context, transcripts: list[Source], cursors: dict[str, Cursor], waiting: int
) -> Iterator[Check]:
    """Check that capture keeps up with the transcripts, which hold `waiting` messages that it has not read."""
    agent = context.caller.agent
    logged = _count_logged(context.indexes, transcripts)
    if context.settings.capture.messages_in_daily_log and context.home.agent_folder(agent).onboarding:
        return  # The daily log is meant to wait until onboarding is over.
    fix = f"automemory run {agent}; then `automemory install HOST` keeps it up"
    if not logged:
        yield Check("capture", "fail", "the host has been active and nothing was captured", fix)
    elif waiting and _any_overdue(transcripts, cursors, context.settings.service.interval_minutes):
        yield Check("capture", "fail", f"the host has been active and {waiting} messages were not captured", fix)
    else:
        yield Check("capture", "ok", f"{logged} messages logged, {waiting} waiting")


def _count_logged(indexes: Indexes, transcripts: list[Source]) -> int:
    scopes = sorted({source.scope for source in transcripts})
    counts = indexes.keywords(scopes).counts(scopes)
    return sum(count for _scope, kind, count in counts if kind == Kind.LOG)


def _any_overdue(transcripts: list[Source], cursors: dict[str, Cursor], interval_minutes: float) -> bool:
    due = time.time() - _INTERVALS_UNTIL_OVERDUE * interval_minutes * _SECONDS_PER_MINUTE
    return any(source.conversation.modified < due and not source.is_read(cursors) for source in transcripts)
