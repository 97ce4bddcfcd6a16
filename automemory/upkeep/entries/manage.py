"""Stores, rewords and resolves single entries."""

import uuid

from automemory.capture.judge.rules import rules_of
from automemory.capture.merger import EntryMerger
from automemory.context import Context
from automemory.errors import UsageError
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import ENTRY_KINDS, PRIORITIES, Finding, Record
from automemory.state.changes import changing
from automemory.text.dates import iso, now
from automemory.text.plain import printable
from automemory.text.secrets import MARK, redact, redact_pasted
from automemory.text.wrappers import strip_injected
from automemory.upkeep.entries.browse import find
from automemory.upkeep.setup.bases import readers

MAX_TEXT_CHARS = 100_000


def store(context: Context, text: str, kind: str, scope: str | None, priority: str | None) -> Record:
    """A repeat raises the count of the entry that it repeats, and a newer value supersedes the older."""
    if kind not in ENTRY_KINDS:
        raise UsageError(f"cannot store the kind {kind!r}. Use one of {', '.join(ENTRY_KINDS)}.")
    if priority not in (None, *PRIORITIES):
        raise UsageError(f"unknown priority {priority!r}. Use one of {', '.join(PRIORITIES)}.")
    scope, text = context.access.writable(scope), storable(text)
    if MARK in text:
        context.notify("A secret was left out of the text.")
    if scope.startswith("kb:") and len(agents := readers(context.home, scope[3:])) > 1:
        context.notify(f"warning: {scope} is shared. These agents read it: {', '.join(agents)}.")
    priority = priority or {"correction": "high", "error": "medium"}.get(kind)
    finding = Finding(kind, text, uuid.uuid4().hex[:12], now(), context.caller.session, "store", priority=priority)
    context.indexes.keywords([scope])
    with changing(context.home.root, "store") as changes:
        book = ScopeEntries(context.home.folders(scope), context.settings.language)
        _, draft = EntryMerger(book, rules_of(context.settings.capture, context.home), context.caller.agent).fold(
            finding
        )
        book.save(changes)
        return find(context, draft.id if draft else "", [scope]).record


def update(context: Context, record_id: str, text: str) -> Record:
    return _edit(context, "update", record_id, {}, {"Summary": storable(text)})


def resolve(context: Context, record_id: str, fix: str | None) -> Record:
    fields = {"status": "resolved", "resolved": iso(now()), "resolver": ""}
    return _edit(context, "resolve", record_id, fields, {"Fix": storable(fix)} if fix else {})


def storable(text: str) -> str:
    """The text without secrets, `<private>` spans, recalled memory or control characters."""
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(f"the text is longer than the limit of {MAX_TEXT_CHARS:,} characters. Use a knowledge base.")
    cleaned = redact_pasted(redact(strip_injected(printable(text)))).strip()
    if not cleaned:
        raise UsageError("the text is empty, or holds only private or recalled text.")
    return cleaned


def _edit(context: Context, label: str, record_id: str, fields: dict[str, str], sections: dict[str, str]) -> Record:
    with changing(context.home.root, label) as changes:
        row = find(context, record_id, context.access.readable())
        if row.kind not in ENTRY_KINDS:
            raise UsageError(f"{row.id} is a {row.kind}, not an entry. Edit {row.path} by hand, or forget it.")
        book = ScopeEntries(context.home.folders(context.access.writable(row.scope)), context.settings.language)
        for draft in book.drafts:
            if draft.id == row.id:
                draft.fields |= fields
                draft.sections |= sections
        book.save(changes)
        return find(context, row.id, [row.scope]).record
