"""Captures the conversations that a host stored before it was connected.

They are read once, and not registered, so that later runs need not look at thousands of files that never change. A
hook registers any that is resumed, and the handled keys then keep its old turns from being captured again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import describe
from automemory.hosts.protocol import Host, HostWithHistory
from automemory.records import Step, StepName
from automemory.routine.capture import capture, cursors_path
from automemory.routine.sources import Source
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes, journalled
from automemory.state.cursors import load_cursors
from automemory.state.handled_keys import HandledKeys
from automemory.state.registered_transcripts import register_transcript, registered_transcripts
from automemory.text.plain import short_hash

_CAUGHT_UP = "caught-up"  # the list of the transcripts that were read to their end, whichever agent read them
_CONVERSATIONS_AT_A_TIME = 25  # The lock is released after so many, so that hooks and the service get their turn.


class Missed(NamedTuple):
    """A conversation that no hook has named."""

    host: str
    project: str
    source: Source


def missed_conversations(context: Context, host: Host) -> list[Missed]:
    """Those that still wait to be read, oldest first, so that a newer fact meets the older one."""
    may_capture = context.access.enabled and context.caller.private and context.settings.capture.enabled
    if not (may_capture and isinstance(host, HostWithHistory)):
        return []
    home = context.home
    handled = HandledKeys(home.root)
    agents = {context.caller.agent, *home.agents()}
    registered = {known.path for agent in agents for known in registered_transcripts(home.root, agent)}
    missed = []
    for path, project in host.earlier_transcripts(context.problems.append):
        if path in registered:
            continue
        try:
            conversation = host.open_transcript(path, context.caller.agent)
        except OSError as error:
            context.problems.append(describe(error))
            continue
        if conversation is not None:
            missed.append(Missed(host.name, project, Source(conversation, ScopeKind.PROJECT.named(project))))
    waiting = [one for one in missed if not handled.has(_CAUGHT_UP, _key(one))]
    return sorted(waiting, key=lambda one: one.source.conversation.modified)


def catch_up(
    context: Context,
    missed: Sequence[Missed],
    advance: Callable[[int], None],
    after_capture: Callable[[Context], None],
) -> Step:
    """Capture these conversations, and tell `advance` how many more are done.

    `after_capture` erases what the owner took back in them.
    """
    counts: Counter[str] = Counter()
    warnings: list[str] = []
    problems: list[str] = []
    with journalled(context.home.root, "catch up", context.dry_run) as changes:
        for start in range(0, len(missed), _CONVERSATIONS_AT_A_TIME):
            some = missed[start : start + _CONVERSATIONS_AT_A_TIME]
            with changes.locked():
                step = _capture_once(context, changes, some)
                after_capture(context)
            counts.update(step.counts)
            warnings += step.warnings
            problems += step.problems
            advance(len(some))
    return Step(StepName.CAPTURE.value, dict(counts), tuple(dict.fromkeys(warnings)), tuple(problems))


def _capture_once(context: Context, changes: Changes, some: Sequence[Missed]) -> Step:
    """A conversation is noted as done only after all of it is written."""
    step = capture(context, changes, also=[one.source for one in some])
    _make_projects_known(context, some)
    cursors = load_cursors(cursors_path(context))
    handled = HandledKeys(context.home.root)
    for one in some:
        if one.source.is_read(cursors):
            handled.add(_CAUGHT_UP, [_key(one)])
    handled.save()
    return step


def _make_projects_known(context: Context, some: Sequence[Missed]) -> None:
    """Archiving, review and forget learn an agent's projects from its registered transcripts, so each needs one."""
    root = str(context.home.root)
    agent = context.caller.agent
    known = {transcript.project for transcript in registered_transcripts(root, agent)}
    for one in some:
        if one.project not in known:
            register_transcript(root, agent, one.host, one.source.conversation.name, one.project)
            known.add(one.project)


def _key(missed: Missed) -> str:
    """A transcript that has grown since gets another key."""
    conversation = missed.source.conversation
    return short_hash(conversation.name, conversation.stamp)
