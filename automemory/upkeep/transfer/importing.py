"""Imports an export of ours or of another tool, or a LanceDB table. A bad row is reported, and the rest go in."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.grouping import grouped
from automemory.markdown.edits import new_id
from automemory.markdown.scope_entries import ScopeEntries
from automemory.scopes import Scope, ScopeKind
from automemory.state.changes import Changes, changing
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.dates import iso, now
from automemory.text.plain import one_line, short_hash
from automemory.text.secrets import redact
from automemory.upkeep.entries.manage import storable
from automemory.upkeep.transfer import snapshot
from automemory.upkeep.transfer.foreign import Dialect, ImportedEntry, rows_in

MAX_IMPORT_BYTES = 500_000_000
LANCEDB_FOLDERS = ("memory/lancedb-pro", "memory/lancedb")
_ENTRIES_PER_FILE = 10_000  # keeps each file far below the size limit


class Imported(NamedTuple):
    source: str
    added: dict[str, int]  # by scope
    known: int  # already there, or forgotten since
    skipped: int  # superseded, archived, expired, or chunks of documents
    problems: list[str]


def import_file(context: Context, path: Path, scope: str | None, dry_run: bool) -> Imported:
    """Rows keep their scopes, unless `scope` names one for all."""
    context.access.require_owner()
    if path.stat().st_size > MAX_IMPORT_BYTES:
        raise AutomemoryError(f"{path}: larger than the limit of {MAX_IMPORT_BYTES:,} bytes. Split it.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise AutomemoryError(f"{path}: not valid JSON in UTF-8: {error}") from None
    if isinstance(document, dict) and document.get("format") == snapshot.FORMAT:
        if document.get("version") != snapshot.VERSION or not isinstance(document.get("files"), list):
            raise AutomemoryError(
                f"{path}: export version {document.get('version')!r} is not known. Upgrade automemory."
            )
        return _import_snapshot(context, str(path), document, scope, dry_run)
    if (rows := rows_in(document)) is None:
        raise AutomemoryError(f"{path}: not an export of automemory, memory-lancedb-pro, mem0 or MemOS.")
    if isinstance(document, dict) and (document.get("next") or ("exportedAt" in document and len(rows) == 1000)):
        context.notify("warning: this export looks cut short. Import its other pages, or use `automemory migrate run`.")
    return _import_rows(context, str(path), rows, scope, dry_run)


def migrate(context: Context, source: Path | None, scope: str | None, dry_run: bool) -> list[Imported]:
    """Reads the `memories` table of a LanceDB folder, or of those in the usual places. The table is not changed."""
    context.access.require_owner()
    try:
        import lancedb
    except ImportError:
        raise AutomemoryError("reading LanceDB needs the extra automemory[lancedb].") from None
    places = (
        [source.parent if source.suffix == ".lance" else source]
        if source
        else [context.home.root / name for name in LANCEDB_FOLDERS]
    )
    found = [place for place in places if (place / "memories.lance").is_dir()]
    if not found:
        raise AutomemoryError(f"no LanceDB table `memories` in {' or '.join(map(str, places))}. Name its folder.")
    results = []
    for place in found:
        try:
            table = lancedb.connect(place.resolve()).open_table("memories")
            rows = (
                table.search().select([name for name in table.schema.names if name != "vector"]).limit(None).to_list()
            )
        except Exception as error:  # its errors come from Rust, and share no base
            raise AutomemoryError(f"{place}: cannot be read ({describe(error)[:300]}).") from None
        results.append(
            _import_rows(context, str(place), [row for row in rows if row.get("id") != "__schema__"], scope, dry_run)
        )
    return results


def _import_snapshot(
    context: Context, source: str, document: dict[str, Any], scope: str | None, dry_run: bool
) -> Imported:
    added: Counter[str] = Counter()
    known, problems = 0, []
    with changing(context.home.root, "import", dry_run) as changes:
        merge = snapshot.Merge(context, changes)
        for position, row in enumerate(document["files"], 1):
            try:
                if not (
                    isinstance(row, dict) and all(isinstance(row.get(name), str) for name in ("scope", "path", "text"))
                ):
                    raise UsageError("needs a scope, a path and a text.")
                target = scope if scope and row["scope"] != "global" else row["scope"]
                new, old = merge.add_file(target, row["path"], row["text"])
                added[target] += new
                known += old
            except (OSError, UnicodeError, AutomemoryError) as error:
                problems.append(f"{source}, row {position}: {describe(error)}")
        if not dry_run and isinstance(forgotten := document.get("forgotten"), list):
            marks = HandledKeys(context.home.root)
            marks.add(FORGOTTEN, [key for key in map(str, forgotten) if re.fullmatch(r"[0-9a-f]{12}", key)])
            marks.save()
    return Imported(source, dict(+added), known, 0, problems)


def _import_rows(context: Context, source: str, rows: list[Any], scope: str | None, dry_run: bool) -> Imported:
    if scope and Scope.parse(scope).kind == ScopeKind.BASE:
        raise UsageError("a knowledge base cannot be imported into.")
    dialect = Dialect(rows, context.access.writable())
    memos, problems = [], []
    for position, row in enumerate(rows, 1):
        try:
            if memo := dialect.read(row):
                details = storable(memo.details) if memo.details else ""
                memos.append(memo._replace(text=storable(memo.text), details=details, scope=scope or memo.scope))
        except UsageError as error:
            problems.append(f"{source}, row {position}: {error}")
    with changing(context.home.root, "import", dry_run) as changes:
        added = {
            name: _add(context, changes, name, group) for name, group in grouped(memos, lambda memo: memo.scope).items()
        }
    known, skipped = len(memos) - sum(added.values()), len(rows) - len(memos) - len(problems)
    return Imported(source, {name: count for name, count in added.items() if count}, known, skipped, problems)


def _add(context: Context, changes: Changes, scope: str, memos: list[ImportedEntry]) -> int:
    """Nothing is folded: the other tool kept these apart, and the user should miss none."""
    book = ScopeEntries(context.home.folders(scope), context.settings.language)
    if book.unreadable:
        raise book.unreadable[0]
    keys, before = {key for draft in book.drafts for key in draft.get("keys").split()}, len(book.drafts)
    keys |= HandledKeys(context.home.root).keys(FORGOTTEN)
    for memo in memos:
        if (key := short_hash(scope, memo.text)) in keys:
            continue
        keys.add(key)
        fields = {
            "logged": iso(memo.time or now()),
            "source": "import",
            "session": redact(one_line(memo.session, 200)),
            "category": redact(one_line(memo.category, 200)),
            "importance": "" if memo.importance is None else f"{memo.importance:.3g}",
            "keys": key,
        }
        draft = book.add(
            new_id(scope, memo.kind, key, memo.time or now()),
            memo.kind,
            fields,
            {"Summary": memo.text, "Details": memo.details},
        )
        if part := len(book.drafts) // _ENTRIES_PER_FILE:
            draft.path = book.folder.memory / "imported" / str(part) / draft.path.name
    book.save(changes)
    return len(book.drafts) - before
