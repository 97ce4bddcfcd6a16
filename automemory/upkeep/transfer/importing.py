"""Imports an export of ours or of another tool, or a LanceDB table. A bad row is reported, and the rest go in."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from automemory.capture.filing import Filing
from automemory.capture.origins import Origin
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.external.sources.memories import imported_key
from automemory.grouping import grouped
from automemory.markdown.edits import new_id
from automemory.markdown.scope_entries import ScopeEntries
from automemory.scopes import GLOBAL
from automemory.state.changes import changing
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.dates import iso, now
from automemory.text.plain import one_line
from automemory.text.secrets import redact
from automemory.upkeep.entries.manage import storable
from automemory.upkeep.transfer.foreign import Dialect, ImportedEntry, check_importable, rows_in
from automemory.upkeep.transfer.lancedb_tables import read_tables
from automemory.upkeep.transfer.merge import FileMerger
from automemory.upkeep.transfer.partial import why_partial
from automemory.upkeep.transfer.snapshot import ExportedFile, Snapshot, read_snapshot
from automemory.upkeep.transfer.suggestions import merge_suggestions

MAX_IMPORT_BYTES = 500_000_000
_ENTRIES_PER_FILE = 10_000  # This keeps each file far below the size limit.
_MAX_FIELD_CHARS = 200


class Imported(NamedTuple):
    """What came of importing one file or table."""

    source: str
    added: dict[str, int]  # by scope
    known: int  # already there, or forgotten since
    skipped: int  # superseded, archived, expired, or chunks of documents
    problems: list[str]


def import_file(context: Context, path: Path, scope: str | None, dry_run: bool) -> Imported:
    """Import an export of ours or of another tool. Rows keep their scopes, unless `scope` names one for all."""
    context.access.require_owner()
    document = _read_json(path)
    snapshot = read_snapshot(path, document)
    if snapshot is not None:
        return _import_snapshot(context, str(path), snapshot, scope, dry_run)
    rows = rows_in(document)
    if rows is None:
        raise AutomemoryError(f"{path}: not an export of automemory, memory-lancedb-pro, mem0 or MemOS.")
    if reason := why_partial(document, rows):
        context.notify(f"warning: this export looks cut short: {reason}")
    return import_rows(context, str(path), rows, scope, dry_run)


def migrate(context: Context, source: Path | None, scope: str | None, dry_run: bool) -> list[Imported]:
    """Import the `memories` table of a LanceDB folder, or of those in the usual places. The table is not changed."""
    context.access.require_owner()
    tables = read_tables(context.home.root, source)
    return [import_rows(context, str(table.folder), table.rows, scope, dry_run) for table in tables]


def _read_json(path: Path) -> object:
    if path.stat().st_size > MAX_IMPORT_BYTES:
        raise AutomemoryError(f"{path}: larger than the limit of {MAX_IMPORT_BYTES:,} bytes. Split it.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise AutomemoryError(f"{path}: not valid JSON in UTF-8: {error}") from None


def _import_snapshot(context: Context, source: str, snapshot: Snapshot, scope: str | None, dry_run: bool) -> Imported:
    """Merge the files of an export of ours. Its global files stay global, whatever `scope` says."""
    added: Counter[str] = Counter()
    known = 0
    problems = []
    with changing(context.home.root, "import", dry_run) as changes:
        handled = HandledKeys(context.home.root)
        if not dry_run:  # These come first, since a message that is here without its mark gets an episode.
            snapshot.episode_marks.add_to(handled)
            handled.save()
        # What an export holds in spite of its own list is another part of a message, and was meant to stay.
        forgotten_since = handled.keys(FORGOTTEN).difference(snapshot.forgotten)
        merger = FileMerger(context.home, context.indexes, context.settings.language, changes, forgotten_since)
        filing = Filing(context.home, context.caller.agent, context.access)
        filing.dismissals.add_hashes(snapshot.dismissed)
        # The suggestions come last, so that they meet the imported entries.
        for position, row in enumerate([*snapshot.rows, *snapshot.suggestions], 1):
            try:
                file = ExportedFile.from_row(row)
                target = scope if scope and file.scope != GLOBAL else file.scope
                if position <= len(snapshot.rows):
                    merged = merger.merge(file._replace(scope=target), context.settings.capture.messages_in_daily_log)
                else:
                    merged = merge_suggestions(filing, file, target, forgotten_since)
            except (OSError, UnicodeError, AutomemoryError) as error:
                problems.append(f"{source}, row {position}: {describe(error)}")
                continue
            added[target] += merged.added
            known += merged.known
        filing.save_suggestions(changes)
        if not dry_run:
            handled.add(FORGOTTEN, snapshot.forgotten)
            handled.save()
    return Imported(source=source, added=_without_zeros(added), known=known, skipped=0, problems=problems)


def import_rows(
    context: Context, source: str, rows: Sequence[object], scope: str | None, dry_run: bool, *, own_scope: str = ""
) -> Imported:
    """Write the rows of another tool as entries. Those that name no scope go to `own_scope`, or the caller's own."""
    if scope:
        check_importable(scope)
    dialect = Dialect(rows, own_scope or context.access.writable())
    incoming = []
    problems = []
    for position, row in enumerate(rows, 1):
        try:
            if entry := dialect.read(row):
                incoming.append(_ready_to_store(entry, scope))
        except UsageError as error:
            problems.append(f"{source}, row {position}: {error}")

    added: Counter[str] = Counter()
    with changing(context.home.root, "import", dry_run) as changes:
        forgotten = HandledKeys(context.home.root).keys(FORGOTTEN)
        wanted = [entry for entry in incoming if forgotten.isdisjoint(entry.sent_keys)]
        for target, group in grouped(wanted, lambda entry: entry.scope).items():
            entries = ScopeEntries(context.home.folders(target), context.settings.language)
            added[target] = _add_new(entries, group, _known_keys(entries, forgotten))
            entries.save(changes)
    known = len(incoming) - added.total()
    skipped = len(rows) - len(incoming) - len(problems)
    return Imported(source=source, added=_without_zeros(added), known=known, skipped=skipped, problems=problems)


def _ready_to_store(entry: ImportedEntry, scope: str | None) -> ImportedEntry:
    details = storable(entry.details) if entry.details else ""
    return entry._replace(text=storable(entry.text), details=details, scope=scope or entry.scope)


def _known_keys(entries: ScopeEntries, forgotten: set[str]) -> set[str]:
    """The keys of what a scope already holds, and of what was forgotten."""
    if entries.unreadable:  # What such a file holds would be imported twice.
        raise entries.unreadable[0]
    keys = set(forgotten)
    for draft in entries.drafts:
        keys.update(draft.get("keys").split())
    return keys


def _add_new(entries: ScopeEntries, incoming: list[ImportedEntry], known_keys: set[str]) -> int:
    """Add those that are not known, and return how many they were.

    Similar entries are not merged: the other tool kept them apart, and the user should miss none.
    """
    added = 0
    for entry in incoming:
        key = imported_key(entry.scope, entry.text)
        if key not in known_keys:
            known_keys.add(key)
            _add_entry(entries, entry, key)
            added += 1
    return added


def _add_entry(entries: ScopeEntries, entry: ImportedEntry, key: str) -> None:
    time = entry.time or now()
    fields = {
        "logged": iso(time),
        "source": Origin.IMPORT.value,
        "session": redact(one_line(entry.session, _MAX_FIELD_CHARS)),
        "category": redact(one_line(entry.category, _MAX_FIELD_CHARS)),
        "importance": "" if entry.importance is None else f"{entry.importance:.3g}",
        "keys": key,
    }
    sections = {"Summary": entry.text, "Details": entry.details}
    draft = entries.add(new_id(entry.scope, entry.kind, key, time), entry.kind, fields, sections)
    full_files = len(entries.drafts) // _ENTRIES_PER_FILE
    if full_files:
        draft.path = entries.folder.memory / "imported" / str(full_files) / draft.path.name


def _without_zeros(counts: Counter[str]) -> dict[str, int]:
    return {scope: count for scope, count in counts.items() if count}
