"""Stores, rewords, resolves and pins single entries."""

import sqlite3
import uuid
from collections.abc import Callable, Iterator

from automemory.capture.judge.rules import rules_of
from automemory.capture.merger import EntryMerger, kinds_affected_by
from automemory.capture.origins import Origin
from automemory.context import Context
from automemory.errors import UsageError, describe
from automemory.home import files
from automemory.home.home import Home
from automemory.index.documents.passages import passages
from automemory.index.rows import rows_of
from automemory.markdown.pins import PINNED, UNPINNED
from automemory.markdown.scope_entries import ScopeEntries
from automemory.prompt.profile import may_hold_profile, profile
from automemory.records import DEFAULT_PRIORITIES, ENTRY_KINDS, PRIORITIES, Finding, Record, Status
from automemory.scopes import Scope, ScopeKind
from automemory.state.changes import changing, locked
from automemory.text.dates import iso, now
from automemory.text.plain import printable
from automemory.text.secrets import MARK, redact, redact_pasted
from automemory.text.wrappers import strip_injected
from automemory.upkeep.entries.browse import find
from automemory.upkeep.entries.details import read_entry, reads_alike
from automemory.upkeep.setup.bases import readers

MAX_TEXT_CHARS = 100_000
_REWORDED = "it was reworded on request"
_NAMED_IDS = 3
_KEY_CHARS = 12  # as long as the key of a turn


def store(context: Context, text: str, kind: str, scope: str | None, priority: str | None) -> Record:
    """Add an entry. A repeat raises the count of the entry that it repeats, and a newer value supersedes the older."""
    _check_kind_and_priority(kind, priority)
    scope = context.access.writable(scope)
    text = storable(text)
    if MARK in text:
        context.notify("A secret was left out of the text.")
    _warn_if_shared_base(context.home, scope, context.notify)
    finding = Finding(
        kind=kind,
        text=text,
        key=uuid.uuid4().hex[:_KEY_CHARS],
        time=now(),
        session=context.caller.session,
        source=Origin.STORE.value,
        priority=priority or DEFAULT_PRIORITIES.get(kind),
    )
    context.indexes.keywords([scope])  # Catching up first leaves little to index while the lock is held.
    with changing(context.home.root, "store") as changes:
        paths = context.indexes.entry_keywords([scope]).files_with_entries(scope, kinds_affected_by(kind))
        entries = ScopeEntries(context.home.folders(scope), context.settings.language, only=paths)
        merger = EntryMerger(entries, rules_of(context.settings.capture, context.home), context.caller.agent)
        _, draft = merger.fold(finding)
        entries.save(changes)
        return _saved(context, scope, draft.id if draft else "")


def update(context: Context, record_id: str, text: str, was: str | None) -> Record:
    """Replace the summary of an entry. If that is no longer what it `was`, keep it, and add the text below it."""
    summary = storable(text)
    with locked(context.home.root):
        if was is not None:
            summary = _with_edit_made_meanwhile(context, record_id, summary, was)
        return _edit(context, record_id, label="update", fields={}, sections={"Summary": summary})


def resolve(context: Context, record_id: str, fix: str | None) -> Record:
    """Mark an entry as resolved, and add the fix to it if one is given."""
    fields = {"status": Status.RESOLVED.value, "resolved": iso(now()), "resolver": ""}
    sections = {}
    if fix:
        sections["Fix"] = storable(fix)
    return _edit(context, record_id, label="resolve", fields=fields, sections=sections)


def pin(context: Context, record_id: str) -> Record:
    """Mark an entry as pinned, and say so if the profile has no room for it."""
    context.access.require_owner()
    row = find(context, record_id, context.access.readable())
    if row.status == Status.SUPERSEDED:
        raise UsageError(f"{row.id} is superseded. Pin {row.successor or 'the entry that replaced it'} instead.")
    if not may_hold_profile(row.scope):
        raise UsageError(f"the profile takes nothing from {row.scope}. Store the text as an entry, and pin that.")
    record = _edit(context, row.id, label="pin", fields={"pinned": PINNED}, sections={})
    if left_out := profile(context).left_out:
        ids = ", ".join(entry.id for entry in left_out[:_NAMED_IDS])
        context.notify(f"The profile is full, and leaves out {len(left_out)}, first {ids}. See `automemory profile`.")
    return record


def unpin(context: Context, record_id: str) -> Record:
    """Mark an entry as one that stays out of the profile."""
    context.access.require_owner()
    return _edit(context, record_id, label="unpin", fields={"pinned": UNPINNED}, sections={})


def storable(text: str) -> str:
    """The text without secrets, `<private>` spans, recalled memory or control characters."""
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(f"the text is longer than the limit of {MAX_TEXT_CHARS:,} characters. Use a knowledge base.")
    own_words = strip_injected(printable(text))
    cleaned = redact_pasted(redact(own_words)).strip()
    if not cleaned:
        raise UsageError("the text is empty, or holds only private or recalled text.")
    return cleaned


def _with_edit_made_meanwhile(context: Context, record_id: str, summary: str, was: str) -> str:
    row = find(context, record_id, context.access.readable())
    entry = read_entry(context, row)
    if entry is None or reads_alike(entry.summary, was) or reads_alike(entry.summary, summary):
        return summary
    if reads_alike(summary, was):
        return entry.summary
    context.notify(f"{row.id} was edited meanwhile, so it now holds both wordings.")
    return f"{entry.summary}\n\n{summary}"


def _check_kind_and_priority(kind: str, priority: str | None) -> None:
    if kind not in ENTRY_KINDS:
        raise UsageError(f"cannot store the kind {kind!r}. Use one of {', '.join(ENTRY_KINDS)}.")
    if priority is not None and priority not in PRIORITIES:
        raise UsageError(f"unknown priority {priority!r}. Use one of {', '.join(PRIORITIES)}.")


def _warn_if_shared_base(home: Home, scope: str, notify: Callable[[str], None]) -> None:
    if not ScopeKind.BASE.includes(scope):
        return
    agents = readers(home, Scope.parse(scope).name)
    if len(agents) > 1:
        notify(f"warning: {scope} is shared. These agents read it: {', '.join(agents)}.")


def _edit(context: Context, record_id: str, *, label: str, fields: dict[str, str], sections: dict[str, str]) -> Record:
    """Set these fields and sections of an entry, as one change that `undo` lists under `label`."""
    with changing(context.home.root, label) as changes:
        row = find(context, record_id, context.access.readable())
        if row.kind not in ENTRY_KINDS:
            raise UsageError(f"{row.id} is a {row.kind}, not an entry. Edit {row.path} by hand, or forget it.")
        scope = context.access.writable(row.scope)
        entries = ScopeEntries(context.home.folders(scope), context.settings.language, only=[row.path])
        for draft in entries.drafts:
            if draft.id == row.id:
                draft.fields |= fields
                draft.sections |= sections
                if "Summary" in sections and draft.get("rule") and not draft.get("evidence"):
                    draft.fields["evidence"] = _REWORDED  # `tidy` must not take it for an untouched capture.
        entries.save(changes)
        return _saved(context, scope, row.id)


def _saved(context: Context, scope: str, entry_id: str) -> Record:
    """An entry that has just been written. A failure of the index must not hide that, or have it written again."""
    try:
        return find(context, entry_id, [scope]).record
    except (sqlite3.Error, OSError) as error:
        for record in _records_in_files(context.home, scope):
            if record.id == entry_id:
                context.notify(f"warning: {entry_id} was saved, but the index is not up to date. {describe(error)}")
                return record
        raise


def _records_in_files(home: Home, scope: str) -> Iterator[Record]:
    for folder in home.folders(scope):
        for path in folder.entry_files():
            for row in rows_of(passages(folder, path, files.read_bytes(path))):
                yield row.record
