"""Reads records by id, lists them and counts them."""

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError
from automemory.index.rows import Row
from automemory.records import ENTRY_KINDS, KINDS, Record
from automemory.text.plain import one_line


def find(context: Context, record_id: str, scopes: list[str]) -> Row:
    """A record that the caller may not read is as absent as one that does not exist."""
    record_id = one_line(record_id, 200).strip("[]")
    index = context.indexes.keywords(scopes)
    found = index.with_id(record_id, scopes) or index.with_id(record_id.upper(), scopes)
    rows = [row for row in found if not context.access.expired(row.scope, row.time)]
    if len(rows) > 1:
        raise UsageError(
            f"{len(rows)} entries have the id {record_id}. Give one of: {', '.join(row.id for row in rows[:20])}."
        )
    if not rows:
        raise AutomemoryError(f"no record has the id {record_id!r}. `automemory list` shows the ids.")
    return rows[0]


def listed(context: Context, kind: str | None, scope: str | None, limit: int | None, archived: bool) -> list[Record]:
    if kind is not None and kind not in KINDS:
        raise UsageError(f"unknown kind {kind!r}. The kinds are {', '.join(KINDS)}.")
    if limit is not None and limit < 1:
        raise UsageError("the limit must be at least 1.")
    scopes = context.access.readable(scope)
    kinds = [kind] if kind else ["note", *ENTRY_KINDS] if (scope or "").startswith("kb:") else ENTRY_KINDS
    return [
        row.record
        for row in context.indexes.keywords(scopes).listed(scopes, kinds)
        if (archived or not row.archived or row.kind not in ENTRY_KINDS)
        and not context.access.expired(row.scope, row.time)
    ][:limit]


def stats(context: Context) -> dict[str, dict[str, int]]:
    """How many records of each kind each readable scope holds."""
    scopes = context.access.readable()
    counts = {scope: dict.fromkeys(KINDS, 0) for scope in scopes}
    for scope, kind, count in context.indexes.keywords(scopes).counts(scopes):
        counts[scope][kind] = count
    return counts
