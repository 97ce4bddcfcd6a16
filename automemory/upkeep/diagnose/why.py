"""Receipts: which rule kept or dropped a line, where an entry came from, and when it was injected."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

from automemory.capture.review.queue import reviewable_scopes, waiting
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError
from automemory.home.home import Home
from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.markdown.scope_entries import ScopeEntries
from automemory.markdown.syntax import OUR_ID
from automemory.records import ENTRY_KINDS, Kind, Status, message_id
from automemory.state.injections import InjectionLog
from automemory.text.dates import iso
from automemory.text.plain import one_line
from automemory.upkeep.diagnose.outcomes import Outcomes
from automemory.upkeep.diagnose.receipts import MAX_QUOTED_CHARS, MAX_SHOWN, About, Receipt
from automemory.upkeep.diagnose.retrial import explain_lost_suggestion, explain_turns_holding, try_text

_MAX_TEXT_CHARS = 4000
# The id of an entry that we wrote, or the one that we derive for a log line, a note or another writer's entry.
_RECORD_ID = rf"{OUR_ID}|(?:log|note|entry)-[0-9a-f]{{12}}"


def why(context: Context, text: str) -> list[Receipt]:
    """Explain the record that has this id, or else the records and the turns that hold this text."""
    text = one_line(text)
    if not 0 < len(text) <= _MAX_TEXT_CHARS:
        raise UsageError(f"give an id, or a text of at most {_MAX_TEXT_CHARS:,} characters.")
    scopes = context.access.readable()
    index = context.indexes.keywords(scopes)
    receipts: list[Receipt] = []
    for row in index.with_id(text, scopes)[:MAX_SHOWN]:
        receipts.append(_explain_record(context.home, row))
        receipts += _explain_sources(index, row, scopes)
        receipts += _explain_injections(context.home, context.caller.agent, row)
    if not receipts and re.fullmatch(OUR_ID, text):
        receipts = _explain_suggestions(context, lambda one: one.id == text)
        receipts = receipts or explain_lost_suggestion(context, text, scopes)
    if receipts:
        return receipts
    if re.fullmatch(_RECORD_ID, text):
        raise AutomemoryError(f"no record has the id {text!r}. `automemory list` shows the ids.")
    return _explain_text(context, index, text, scopes)


def _explain_text(context: Context, index: KeywordIndex, text: str, scopes: list[str]) -> list[Receipt]:
    found = index.containing(text, scopes, MAX_SHOWN)
    rows = [row for row in found if not context.access.expired(row.scope, row.time)]
    receipts: list[Receipt] = []
    for row in rows:
        receipts.append(_explain_record(context.home, row))
        receipts += _explain_injections(context.home, context.caller.agent, row)
    wanted = text.casefold()
    suggestions = _explain_suggestions(context, lambda one: wanted in one_line(one.draft.summary).casefold())
    receipts += suggestions
    turns = explain_turns_holding(context, wanted, scopes)
    if turns or suggestions or any(row.kind in ENTRY_KINDS for row in rows):
        return receipts + turns
    return receipts + try_text(context, text)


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
                text=one_line(record.text, MAX_QUOTED_CHARS),
                id=record.id,
                place=f"{record.path}:{record.line}",
                time=record.time,
                session=record.session,
            )
        )
    return receipts[:MAX_SHOWN]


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
    for key in row.keys.split()[:MAX_SHOWN]:
        for message in index.with_id(message_id(key), scopes):
            yield _receipt_for(message, About.SOURCE, f"said by {message.speaker}")


def _explain_injections(home: Home, agent: str, row: Row) -> Iterator[Receipt]:
    """Show the last times that a record was injected for this agent."""
    injections = InjectionLog(home.root, agent, None).injections(row.id)
    own_injections = [injection for injection in injections if injection.agent == agent]
    for injection in own_injections[-MAX_SHOWN:]:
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
        text=one_line(row.text, MAX_QUOTED_CHARS),
        id=row.id,
        place=f"{row.path}:{row.line}",
        time=row.record.time,
        session=row.session,
    )
