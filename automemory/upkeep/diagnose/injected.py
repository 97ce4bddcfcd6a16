"""Tells what was put before which prompt, and why."""

from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from automemory.context import Context
from automemory.scopes import ScopeKind
from automemory.state.injections import InjectionLog
from automemory.state.turn_log import LoggedLine, LoggedTurn, Match, Reason, read_turns
from automemory.text.dates import iso
from automemory.text.plain import one_line
from automemory.text.secrets import redact
from automemory.text.wording import say

_TEXT_CHARS = 600
# The owner reads these by naming them, so they need not be named again.
_SCOPES_OF_A_CALLER = (ScopeKind.PROJECT, ScopeKind.USER, ScopeKind.SESSION)


class InjectedLine(NamedTuple):
    """A record that was injected, as it is now."""

    id: str
    reason: str  # "brief", "profile", "fix", "recall" or "unknown"
    why: str  # the reason in plain words
    score: float | None
    words: list[str]  # those of the prompt that matched
    text: str | None  # None if the record is gone, or is on a team's server


class InjectedTurn(NamedTuple):
    """What was put before one prompt."""

    time: str
    session: str | None
    prompt: str  # its redacted start; empty if there was none, or it was not kept
    lines: list[InjectedLine]

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        return self._asdict() | {"lines": [line._asdict() for line in self.lines]}


def injected(context: Context, session: str | None, language: str) -> list[InjectedTurn]:
    """The agent's turns that were given something, newest first, in one conversation or in all."""
    context.access.require_owner()
    logged = [turn for turn in read_turns(context.home.root, session) if turn.agent == context.caller.agent]
    turns = [*_turns_before(context, logged), *logged]
    turns = [turn for turn in reversed(turns) if not session or turn.session == session]
    texts = _present_texts(context, [line for turn in turns for line in turn.lines])
    shown = []
    for turn in turns:
        time = iso(datetime.fromtimestamp(turn.time))
        lines = [_shown(line, texts.get(line.id), language) for line in turn.lines]
        shown.append(InjectedTurn(time, turn.session, turn.prompt, lines))
    return shown


def _turns_before(context: Context, logged: list[LoggedTurn]) -> list[LoggedTurn]:
    """The turns of which only ids are known, as release 1 logged them."""
    agent = context.caller.agent
    first_logged = int(logged[0].time) if logged else float("inf")
    deliveries = InjectionLog(context.home.root, agent, None).deliveries()
    turns = []
    for injection, group in groupby(deliveries, key=lambda delivery: delivery[0]):
        if injection.agent == agent and injection.time < first_logged:
            lines = [LoggedLine(record_id, "", Reason.UNKNOWN) for _, record_id in group]
            turns.append(LoggedTurn(injection.time, agent, injection.session, "", lines))
    return turns


def _present_texts(context: Context, lines: list[LoggedLine]) -> dict[str, str]:
    """By id, the text of each record that still exists and may be read."""
    if not lines:
        return {}
    of_callers = {line.scope for line in lines if any(kind.includes(line.scope) for kind in _SCOPES_OF_A_CALLER)}
    scopes = sorted({*context.access.readable(), *of_callers})
    index = context.indexes.keywords(scopes)
    texts = {}
    for record_id in {line.id for line in lines}:
        for row in index.with_id(record_id, scopes)[:1]:
            if not context.access.expired(row.scope, row.time):
                texts[record_id] = one_line(redact(row.text), _TEXT_CHARS)
    return texts


def _shown(line: LoggedLine, text: str | None, language: str) -> InjectedLine:
    sentence = f"injected_{line.reason}"
    if line.words or line.match != Match.WORDS:
        sentence = f"injected_by_{line.match}"
    why = say(language, sentence, score=line.score or 0.0, words=", ".join(line.words))
    return InjectedLine(line.id, line.reason.value, why, line.score, list(line.words), text)
