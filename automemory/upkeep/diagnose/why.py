"""Receipts: which rule kept or dropped a line, where an entry came from, and when it was injected."""

import re
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from automemory.capture.findings import Judged
from automemory.capture.merger import id_of
from automemory.capture.review.queue import reviewable_scopes, waiting
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.home.home import Home
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.markdown.scope_entries import ScopeEntries
from automemory.markdown.syntax import OUR_ID
from automemory.records import ENTRY_KINDS, Kind, Role, Status, Turn, message_id
from automemory.routine.capture import classifier_of, judged
from automemory.routine.sources import Source, sources
from automemory.scopes import ScopeKind
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.injections import InjectionLog
from automemory.text.dates import iso, now
from automemory.text.plain import one_line
from automemory.upkeep.diagnose.outcomes import Outcomes

_MAX_TEXT_CHARS = 4000
_MAX_SHOWN = 5  # of each sort of receipt
_MAX_QUOTED_CHARS = 300
_MAX_SEARCHED_CHARS = 20_000  # of one turn
_REPLAY_SECONDS = 10
# The id of an entry that we wrote, or the one that we derive for a log line, a note or another writer's entry.
_RECORD_ID = rf"{OUR_ID}|(?:log|note|entry)-[0-9a-f]{{12}}"


class About(StrEnum):
    """What a receipt explains."""

    RECORD = "record"
    SUGGESTION = "suggestion"
    SOURCE = "source"  # a message that an entry came from
    INJECTION = "injection"
    TURN = "turn"
    TRIAL = "trial"  # a text that nobody has said


class Receipt(NamedTuple):
    """One thing that happened to a text, or would happen to it."""

    about: str  # a value of `About`
    verdict: str
    rule: str = ""
    text: str = ""
    id: str | None = None
    place: str | None = None
    time: str | None = None
    session: str | None = None


def why(context: Context, text: str) -> list[Receipt]:
    """Explain the record that has this id, or else the records and the turns that hold this text."""
    text = one_line(text)
    if not 0 < len(text) <= _MAX_TEXT_CHARS:
        raise UsageError(f"give an id, or a text of at most {_MAX_TEXT_CHARS:,} characters.")
    scopes = context.access.readable()
    index = context.indexes.keywords(scopes)
    receipts: list[Receipt] = []
    for row in index.with_id(text, scopes)[:_MAX_SHOWN]:
        receipts.append(_explain_record(context.home, row))
        receipts += _explain_sources(index, row, scopes)
        receipts += _explain_injections(context.home, context.caller.agent, row)
    if not receipts and re.fullmatch(OUR_ID, text):
        receipts = _explain_suggestions(context, lambda one: one.id == text) or _replay_id(context, text, scopes)
    if receipts:
        return receipts
    if re.fullmatch(_RECORD_ID, text):
        raise AutomemoryError(f"no record has the id {text!r}. `automemory list` shows the ids.")
    return _explain_text(context, index, text, scopes)


def _explain_text(context: Context, index: KeywordIndex, text: str, scopes: list[str]) -> list[Receipt]:
    found = index.containing(text, scopes, _MAX_SHOWN)
    rows = [row for row in found if not context.access.expired(row.scope, row.time)]
    receipts: list[Receipt] = []
    for row in rows:
        receipts.append(_explain_record(context.home, row))
        receipts += _explain_injections(context.home, context.caller.agent, row)
    wanted = text.casefold()
    suggestions = _explain_suggestions(context, lambda one: wanted in one_line(one.draft.summary).casefold())
    receipts += suggestions
    turns = _replay_transcripts(context, scopes, lambda turn: wanted in _searchable_text(turn))
    if turns or suggestions or any(row.kind in ENTRY_KINDS for row in rows):
        return receipts + turns
    return receipts + _try_text(context, text)


def _explain_suggestions(context: Context, is_wanted: Callable[[Suggestion], bool]) -> list[Receipt]:
    outcomes = Outcomes(context)
    receipts = []
    for suggestion in filter(is_wanted, waiting(context, reviewable_scopes(context))):
        record = suggestion.record
        receipts.append(
            Receipt(
                about=About.SUGGESTION.value,
                verdict=outcomes.of_suggestion(suggestion),
                rule=suggestion.draft.get("rule"),
                text=one_line(record.text, _MAX_QUOTED_CHARS),
                id=record.id,
                place=f"{record.path}:{record.line}",
                time=record.time,
                session=record.session,
            )
        )
    return receipts[:_MAX_SHOWN]


def _replay_id(context: Context, record_id: str, scopes: list[str]) -> list[Receipt]:
    """Find the turn behind a suggestion that is gone. Its id names the day on which it was said."""
    day = record_id.split("-")[1]
    return _replay_transcripts(context, scopes, lambda turn: f"{turn.time.astimezone():%Y%m%d}" == day, record_id)


def _explain_record(home: Home, row: Row) -> Receipt:
    """Say what the record is and, for an entry, who said it and which rule kept it."""
    verdict = f"{row.kind} in {row.scope}"
    if row.kind not in ENTRY_KINDS:
        return _receipt_for(row, About.RECORD, verdict)
    rule = ""
    entries = ScopeEntries(home.folders(row.scope), "en")  # The language matters only when a file is created.
    for draft in entries.drafts:
        if draft.id != row.id:
            continue
        rule = draft.get("rule")
        source = draft.get("source") or "another writer"
        verdict += f", from {source}"
        if evidence := draft.get("evidence"):
            verdict += f", kept because {evidence}"
        if row.successor:
            relation = "superseded" if row.status == Status.SUPERSEDED else "perhaps changed"
            verdict += f", {relation} by {row.successor}"
    return _receipt_for(row, About.RECORD, verdict)._replace(rule=rule)


def _explain_sources(index: KeywordIndex, row: Row, scopes: list[str]) -> Iterator[Receipt]:
    """Show the logged messages that a record came from."""
    if row.kind == Kind.LOG:
        return
    for key in row.keys.split()[:_MAX_SHOWN]:
        for message in index.with_id(message_id(key), scopes):
            yield _receipt_for(message, About.SOURCE, f"said by {message.speaker}")


def _explain_injections(home: Home, agent: str, row: Row) -> Iterator[Receipt]:
    """Show the last times that a record was injected for this agent."""
    injections = InjectionLog(home.root, agent, None).injections(row.id)
    own_injections = [injection for injection in injections if injection.agent == agent]
    for injection in own_injections[-_MAX_SHOWN:]:
        yield Receipt(
            about=About.INJECTION.value,
            verdict=f"injected for {agent}",
            id=row.id,
            time=iso(datetime.fromtimestamp(injection.time)),
            session=injection.session,
        )


def _receipt_for(row: Row, about: About, verdict: str) -> Receipt:
    return Receipt(
        about=about.value,
        verdict=verdict,
        text=one_line(row.text, _MAX_QUOTED_CHARS),
        id=row.id,
        place=f"{row.path}:{row.line}",
        time=row.record.time,
        session=row.session,
    )


def _replay_transcripts(
    context: Context, scopes: list[str], is_wanted: Callable[[Turn], bool], only_id: str = ""
) -> list[Receipt]:
    """Judge again, by today's rules, the wanted turns, newest conversations first. `only_id` picks one suggestion."""
    deadline = time.monotonic() + _REPLAY_SECONDS
    receipts: list[Receipt] = []
    for source in reversed(sources(context, context.problems.append, context.notify)):
        if time.monotonic() > deadline:
            context.notify("Older transcripts were not searched.")
            break
        if source.scope not in scopes or len(receipts) >= _MAX_SHOWN:
            continue
        try:
            receipts += _replay_transcript(context, source, is_wanted, only_id)
        except (OSError, AutomemoryError) as error:
            context.problems.append(describe(error))
    return receipts[:_MAX_SHOWN]


def _replay_transcript(
    context: Context, source: Source, is_wanted: Callable[[Turn], bool], only_id: str
) -> Iterator[Receipt]:
    outcomes = Outcomes(context)
    matching_keys: set[str] = set()
    handled = HandledKeys(context.home.root)

    def stored_turns() -> Iterator[Turn]:
        # Turns are matched as they are stored, since unwrapping may remove the very words.
        for turn in source.conversation.read("", lambda _problem: None):
            if is_wanted(turn):
                matching_keys.add(turn.key)
            yield turn

    for outcome in judged(context, stored_turns(), classifier_of(context), lambda turn: turn.key not in matching_keys):
        turn = outcome.turn
        if turn.key not in matching_keys:
            continue
        if only_id:
            named = [one for one in outcome.findings if one.suggested and id_of(one, source.scope) == only_id]
            if not named or handled.has(FORGOTTEN, turn.key):
                continue
            outcome = outcome._replace(findings=named)
        if handled.has(FORGOTTEN, turn.key) and not turn.withheld:
            receipts = [Receipt(About.TURN.value, "forgotten")]
        else:
            receipts = _explain_outcome(About.TURN, outcome, outcomes, source.scope, handled.captured(turn))
        for receipt in receipts:
            yield receipt._replace(place=source.conversation.name, time=iso(turn.time), session=turn.session)


def _searchable_text(turn: Turn) -> str:
    words = f"{turn.tried} {turn.text[:_MAX_SEARCHED_CHARS]}".split()
    return " ".join(words).casefold()


def _try_text(context: Context, text: str) -> list[Receipt]:
    """Judge the text as if the user had just said it. A reply goes first, since a correction needs one."""
    reply = Turn(key="reply", session="", time=now(), role=Role.ASSISTANT.value, text="Done.")
    trial = Turn(key="trial", session="", time=now(), role=Role.USER.value, text=text)
    outcomes = list(judged(context, [reply, trial], classifier_of(context), lambda turn: turn.key == reply.key))
    scope = ScopeKind.AGENT.named(context.caller.agent)
    return _explain_outcome(About.TRIAL, outcomes[-1], Outcomes(context), scope, was_captured=False)


def _explain_outcome(
    about: About, outcome: Judged, outcomes: Outcomes, scope: str, was_captured: bool
) -> list[Receipt]:
    if outcome.turn.withheld:
        return [Receipt(about=about.value, verdict="off the record, so nothing of it is stored", rule=outcome.reason)]
    if outcome.findings:
        return [
            Receipt(
                about=about.value,
                verdict=outcomes.of_finding(finding, scope, was_captured),
                rule=finding.rule,
                text=finding.text,
            )
            for finding in outcome.findings
        ]
    if outcome.logged:
        text = one_line(outcome.turn.text, _MAX_QUOTED_CHARS)
        verdict = "logged, but dropped as an entry"
        if not outcome.turn.owner:
            verdict += ", because these are not the owner's words"
        return [Receipt(about=about.value, verdict=verdict, rule=outcome.reason, text=text)]
    return [Receipt(about=about.value, verdict="dropped", rule=outcome.reason)]
