"""Words the request that has a language model decide about suggestions."""

import json
import math
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from automemory.capture.origins import Origin
from automemory.capture.review.queue import Said, reviewable_scopes, source_of, waiting
from automemory.capture.review.suggestions import Suggestion
from automemory.context import Context
from automemory.grouping import grouped
from automemory.hosts.language_model import one_message
from automemory.index.rows import Row
from automemory.records import CLOSED
from automemory.scopes import GLOBAL
from automemory.text.dates import day_of
from automemory.text.plain import clip
from automemory.text.secrets import redact
from automemory.text.terms import terms

INSTRUCTIONS = files("automemory.capture.review").joinpath("instructions.txt").read_text(encoding="utf-8").strip()
# Of one call. At four bytes to a character it still fits into one argument of a command, which OpenClaw needs.
MAX_REQUEST_CHARS = 30_000
MAX_PRINTED_SUGGESTIONS = 200

_MESSAGE_CHARS = 1200
_REPLY_CHARS = 400
_STATEMENT_CHARS = 600
_ENTRY_CHARS = 240
_LOCATING_CHARS = 30  # so much of a statement's start is looked for in its message
_RELATED_ENTRIES = 3
_MIN_SHARED_TERMS = 2


class Question(NamedTuple):
    """A suggestion, with what the model needs to decide about it."""

    suggestion: Suggestion
    said: Said
    related: list[Row]  # the entries that it might repeat or supersede


def review_prompt(context: Context, scope: str | None) -> str:
    """The request about the caller's best suggestions, for pasting into any model. It is empty if none waits."""
    scopes = [one for one in reviewable_scopes(context, scope) if one in context.access.all_writable]
    suggestions = askable(context, scopes)[:MAX_PRINTED_SUGGESTIONS]
    if not suggestions:
        return ""
    return one_message(INSTRUCTIONS, request(questions_about(context, suggestions)))


def askable(context: Context, scopes: list[str]) -> list[Suggestion]:
    """The suggestions that a model may decide about, best first. What a guest said is left to the owner."""
    return [one for one in waiting(context, scopes) if one.finding.source != Origin.GUEST]


def questions_about(context: Context, suggestions: Sequence[Suggestion]) -> list[Question]:
    """Look up the source message and the related entries of each suggestion."""
    entries = {scope: _current_entries(context, scope) for scope in {one.scope for one in suggestions}}
    return [Question(one, source_of(context, one), _related(one, entries[one.scope])) for one in suggestions]


def fitting_one_call(questions: Sequence[Question]) -> list[Question]:
    """The first questions, as many as fit into `MAX_REQUEST_CHARS`."""
    fitting = list(questions)
    while len(fitting) > 1 and len(one_message(INSTRUCTIONS, request(fitting))) > MAX_REQUEST_CHARS:
        fitting.pop()
    return fitting


def request(questions: Sequence[Question]) -> str:
    """The data that follows the instructions. It is redacted again, because the files may have been edited by hand."""
    related = {row.id: row for question in questions for row in question.related}
    entries = [_entry_fields(row) for row in related.values()]
    in_order = sorted(questions, key=lambda question: question.suggestion.finding.time)
    by_message = grouped(in_order, lambda question: question.suggestion.finding.key)
    messages = [dict(_message_fields(same_message)) for same_message in by_message.values()]
    return json.dumps({"entries": entries, "messages": messages}, ensure_ascii=False, indent=0)


def _entry_fields(entry: Row) -> dict[str, str]:
    return {"id": entry.id, "kind": entry.kind, "date": day_of(entry.time), "text": _excerpt(entry.text, _ENTRY_CHARS)}


def _message_fields(questions: list[Question]) -> Iterator[tuple[str, object]]:
    finding = questions[0].suggestion.finding
    said = questions[0].said
    yield "from", "owner" if finding.source == Origin.USER else finding.source
    yield "date", finding.time.date().isoformat()
    if said.reply_before:
        yield "reply_before", redact(said.reply_before)[-_REPLY_CHARS:]
    if said.message:
        yield "message", _around(redact(said.message), finding.text)
    yield "suggestions", [dict(_suggestion_fields(question.suggestion)) for question in questions]


def _suggestion_fields(suggestion: Suggestion) -> Iterator[tuple[str, object]]:
    finding = suggestion.finding
    yield "id", suggestion.id
    yield "kind", finding.kind
    yield "text", _excerpt(finding.text, _STATEMENT_CHARS)
    if finding.tried:
        yield "tried", _excerpt(finding.tried, _ENTRY_CHARS)
    if suggestion.occurrences > 1:
        yield "times_seen", suggestion.occurrences


def _excerpt(text: str, limit: int) -> str:
    return clip(redact(text), limit)


def _around(message: str, statement: str) -> str:
    """The message or, if it is long, the part in which the statement stands."""
    position = message.find(statement[:_LOCATING_CHARS])
    start = min(position - _MESSAGE_CHARS // 2, len(message) - _MESSAGE_CHARS)
    if start <= 0:
        return clip(message, _MESSAGE_CHARS)
    return "…" + clip(message[start:], _MESSAGE_CHARS)


def _current_entries(context: Context, scope: str) -> list[Row]:
    """Those of the scope, and the shared ones if a decision may change them."""
    scopes = [scope]
    if scope != GLOBAL and GLOBAL in context.access.all_writable and GLOBAL in context.access.readable():
        scopes.append(GLOBAL)
    entries = context.indexes.keywords(scopes).entries(scopes)
    return [entry for entry in entries if entry.status not in CLOSED and not entry.archived]


def _related(suggestion: Suggestion, entries: list[Row]) -> list[Row]:
    """The few entries that share the most words with a suggestion, for their length."""
    own_terms = set(terms(suggestion.finding.text))
    likeness = {}
    for entry in entries:
        entry_terms = set(entry.terms.split())
        shared = len(own_terms & entry_terms)
        if shared >= _MIN_SHARED_TERMS:
            likeness[entry] = shared / math.sqrt(len(entry_terms))
    return sorted(likeness, key=likeness.__getitem__, reverse=True)[:_RELATED_ENTRIES]
