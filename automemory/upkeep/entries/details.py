"""All that is known of one record: its wording in the file, its sources and its history."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from automemory.context import Context
from automemory.home import files
from automemory.index.rows import Row
from automemory.markdown.entries import Entry, parse_entries
from automemory.records import ENTRY_KINDS, Record, message_id
from automemory.state.injections import InjectionLog
from automemory.text.dates import iso
from automemory.text.plain import one_line, printable
from automemory.text.secrets import redact
from automemory.upkeep.entries.browse import find

_MAX_SHOWN = 5  # sources, and injections


class Details(NamedTuple):
    """A record and what surrounds it."""

    record: Record
    summary: str | None  # what `update` replaces, without secrets; None for a record that is no entry
    hides_secret: bool  # whether the file has a secret in that summary
    file_stamp: str  # changes whenever the record's file does
    origin: str
    evidence: str  # why it was kept
    standing: str  # a `Standing`, or empty
    sources: list[Record]  # the messages that said it
    older: list[Record]  # the entries that it superseded
    newer: list[Record]  # the entry that superseded it, or those that may have changed it
    injected: list[str]  # the last times, newest first

    def says(self, summary: str) -> bool:
        """Whether its summary is this one, apart from white space and secrets."""
        return reads_alike(self.summary or "", summary)


def details(context: Context, record_id: str) -> Details:
    """The details of the record with this id. Only the owner, in private, may ask."""
    context.access.require_owner()
    scopes = context.access.readable()
    row = find(context, record_id, scopes)
    index = context.indexes.stored_keywords
    entry = read_entry(context, row)

    def records(ids: list[str]) -> list[Record]:
        return [found.record for one in ids[:_MAX_SHOWN] for found in index.with_id(one, scopes) if found.id != row.id]

    agent = context.caller.agent
    injections = InjectionLog(context.home.root, agent, None).injections(row.id)
    times = [injection.time for injection in reversed(injections) if injection.agent == agent]
    return Details(
        record=row.record,
        summary=redact(printable(entry.summary)) if entry else None,
        hides_secret=entry is not None and redact(entry.summary) != entry.summary,
        file_stamp=str(Path(row.path).stat().st_mtime_ns),
        origin=row.origin,
        evidence=redact(entry.fields.get("evidence", "")) if entry else "",
        standing=row.standing,
        sources=records([message_id(key) for key in row.keys.split()]),
        older=[older.record for older in index.replaced_by(row)],
        newer=records((row.successor or "").replace(",", " ").split()),
        injected=[iso(datetime.fromtimestamp(time)) for time in times[:_MAX_SHOWN]],
    )


def read_entry(context: Context, row: Row) -> Entry | None:
    """A row's entry as its file has it. Only its own lines are parsed, since a file may hold thousands."""
    if row.kind not in ENTRY_KINDS:
        return None
    next_line = context.indexes.stored_keywords.next_entry_line(row)
    end = next_line - 1 if next_line else None
    lines = files.read_text(Path(row.path)).split("\n")[row.line - 1 : end]
    return next(iter(parse_entries("\n".join(lines), row.scope, row.kind)), None)


def reads_alike(one: str, other: str) -> bool:
    """Whether two wordings differ only in white space and secrets."""
    return one_line(redact(printable(one))) == one_line(redact(printable(other)))
