"""Chooses which hits are worth putting before a turn."""

from collections.abc import Callable, Iterable
from itertools import zip_longest

from automemory.index.rows import Row
from automemory.recall.changed import without_changed
from automemory.recall.duplicates import entries_by_key
from automemory.recall.excerpts import excerpt
from automemory.recall.hits import DIGEST_ORIGIN, Hit
from automemory.recall.query import Query
from automemory.records import WRONG_SECTIONS, Kind, Role
from automemory.scopes import ScopeKind
from automemory.settings import Recall
from automemory.text.plain import one_line

LINE_CHARS = 500


def helpful(
    hits: list[Hit], query: Query, settings: Recall, *, session: str | None, was_injected: Callable[[str], bool]
) -> list[Hit]:
    """The hits that are likely to help with one query, likeliest first, each cut to what the query is about."""
    entries = entries_by_key(hits)
    prompt = one_line(query.text)

    def is_wanted(hit: Hit) -> bool:
        row = hit.row
        if hit.relevance < settings.threshold or row.origin == DIGEST_ORIGIN or was_injected(row.id):
            return False
        if row.kind != Kind.LOG:
            return settings.tool_memories or row.origin != Role.TOOL
        if session and row.text == prompt:  # The prompt itself may be in the log already.
            return False
        return not _was_corrected(row, entries.values())

    wanted = sorted(
        filter(is_wanted, hits), key=lambda hit: (hit.signals.get("rerank", 0), hit.relevance), reverse=True
    )
    wanted = without_changed(wanted, query)
    wanted_entries = entries_by_key(wanted)
    line_chars = min(LINE_CHARS, max(1, settings.max_chars))
    cut = []
    for hit in wanted:
        if not _has_better_copy(hit.row, wanted_entries, query):
            row = hit.row._replace(text=excerpt(hit.row.text, query, line_chars))
            cut.append(hit._replace(row=row, score=hit.relevance))
    return cut


def choose(hits_by_query: list[list[Hit]], settings: Recall, session: str | None) -> list[Hit]:
    """What fits the budgets: the queries take turns, and long-term memory comes before this conversation's own."""
    by_id: dict[str, Hit] = {}
    for hits in zip_longest(*hits_by_query):
        for hit in filter(None, hits):
            by_id.setdefault(hit.row.id, hit)
    long_term_first = sorted(by_id.values(), key=lambda hit: _is_from_conversation(hit.row, session))
    return _fitting(long_term_first[: settings.limit], settings.max_chars)


def _has_better_copy(row: Row, entries: dict[str, Row], query: Query) -> bool:
    """The entry that was made from a message is the better copy, unless only the message has a word of the query."""
    entry = entries.get(row.keys)
    if entry is None or row.kind != Kind.LOG:
        return False
    return not any(f" {term} " in row.terms and f" {term} " not in entry.terms for term in query.terms)


def _was_corrected(message: Row, entries: Iterable[Row]) -> bool:
    endings = tuple(f"{heading}: {message.text}" for heading in WRONG_SECTIONS)
    return any(entry.text.endswith(endings) for entry in entries)


def _is_from_conversation(row: Row, session: str | None) -> bool:
    if not session:
        return False
    return row.session == session or ScopeKind.SESSION.includes(row.scope)


def _fitting(hits: list[Hit], max_chars: int) -> list[Hit]:
    """A hit that finds no room is skipped, since a later one may be shorter."""
    room = max_chars
    fitting = []
    for hit in hits:
        if len(hit.row.text) <= room:
            fitting.append(hit)
            room -= len(hit.row.text)
    return fitting
