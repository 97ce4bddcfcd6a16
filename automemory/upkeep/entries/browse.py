"""Reads records by id, lists them and counts them."""

from collections.abc import Sequence
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError
from automemory.index.rows import Row, rows_of
from automemory.records import ENTRY_KINDS, KINDS, STATUSES, EntryFilter, Kind, Passage, Record
from automemory.scopes import ScopeKind
from automemory.text.plain import one_line

_MAX_ID_CHARS = 200
_MAX_IDS_SHOWN = 20
_MAX_FILTER_WORDS = 50


class Listing(NamedTuple):
    """A stretch of the entries that pass a filter."""

    records: list[Record]
    total: int  # how many pass it


def find(context: Context, record_id: str, scopes: list[str]) -> Row:
    """The record with this id. One that the caller may not read is as absent as one that does not exist."""
    record_id = one_line(record_id, _MAX_ID_CHARS).strip("[]")  # A heading shows the id in brackets.
    index = context.indexes.keywords(scopes)
    found = index.with_id(record_id, scopes)
    if not found:
        found = index.with_id(record_id.upper(), scopes)
    rows = [row for row in found if not context.access.expired(row.scope, row.time)]
    if not rows:
        raise AutomemoryError(f"no record has the id {record_id!r}. `automemory list` shows the ids.")
    if len(rows) > 1:
        choices = ", ".join(row.id for row in rows[:_MAX_IDS_SHOWN])
        raise UsageError(f"{len(rows)} entries have the id {record_id}. Give one of: {choices}.")
    return rows[0]


def find_any(context: Context, record_id: str) -> Row:
    """The record or else the suggestion with this id, in any scope that the caller reads."""
    try:
        return find(context, record_id, context.access.readable())
    except UsageError:
        raise
    except AutomemoryError:
        from automemory.capture.review.queue import find_suggestion

        suggestion = find_suggestion(context, record_id)
        if suggestion is None:
            raise
    record = suggestion.record
    return rows_of([Passage(record, searched=record.text, keys=tuple(suggestion.keys))])[0]


def listed(context: Context, kind: str | None, scope: str | None, limit: int | None, archived: bool) -> list[Record]:
    """The records of one kind, or else the entries, newest first. Archived entries are listed only on request."""
    if kind is not None and kind not in KINDS:
        raise UsageError(f"unknown kind {kind!r}. The kinds are {', '.join(KINDS)}.")
    if limit is not None and limit < 1:
        raise UsageError("the limit must be at least 1.")
    scopes = context.access.readable(scope)
    kinds = _kinds_to_list(kind, scope)
    only_entries = set(kinds).issubset(ENTRY_KINDS)
    index = context.indexes.entry_keywords(scopes) if only_entries else context.indexes.keywords(scopes)
    records: list[Record] = []
    for row in index.listed(scopes, kinds):
        if len(records) == limit:
            break
        is_archived_entry = row.archived and row.kind in ENTRY_KINDS
        if is_archived_entry and not archived:
            continue
        if not context.access.expired(row.scope, row.time):
            records.append(row.record)
    return records


def browse(context: Context, wanted: EntryFilter, scope: str | None, start: int, size: int | None) -> Listing:
    """The entries that pass a filter, archived ones too, newest first: `size` of them from `start` on, or all."""
    if wanted.kind and wanted.kind not in ENTRY_KINDS:
        raise UsageError(f"only entries can be filtered. Their kinds are {', '.join(ENTRY_KINDS)}.")
    if wanted.status and wanted.status not in STATUSES:
        raise UsageError(f"unknown status {wanted.status!r}. Use one of {', '.join(STATUSES)}.")
    if len(wanted.words.split()) > _MAX_FILTER_WORDS:
        raise UsageError(f"the search has more than the limit of {_MAX_FILTER_WORDS} words.")
    if size is not None and size < 1:
        raise UsageError("the limit must be at least 1.")
    scopes = context.access.readable(scope)
    index = context.indexes.entry_keywords(scopes)
    total = index.count_entries(scopes, wanted)
    if start >= total:
        return Listing([], total)
    rows = index.entry_page(scopes, wanted, start, min(size or total, total))
    return Listing([row.record for row in rows if not context.access.expired(row.scope, row.time)], total)


def stats(context: Context, only: str | None = None) -> dict[str, dict[str, int]]:
    """How many records of each kind each readable scope holds, or `only` that one."""
    scopes = context.access.readable(only)
    counts = {scope: dict.fromkeys(KINDS, 0) for scope in scopes}
    for scope, kind, count in context.indexes.keywords(scopes).counts(scopes):
        counts[scope][kind] = count
    return counts


def _kinds_to_list(kind: str | None, scope: str | None) -> Sequence[str]:
    if kind:
        return [kind]
    if scope and ScopeKind.BASE.includes(scope):  # A knowledge base is mostly passages of documents.
        return [Kind.NOTE.value, *ENTRY_KINDS]
    return ENTRY_KINDS
