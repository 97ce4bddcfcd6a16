"""Our export format: the files themselves. Importing merges them with what is already there."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError, describe
from automemory.grouping import grouped
from automemory.home import files
from automemory.home.folders import Folder, log_day
from automemory.index.documents.passages import passages
from automemory.markdown import edits, logs
from automemory.markdown.entries import bare_lines, parse_entries
from automemory.markdown.scope_entries import template
from automemory.records import ENTRY_KINDS, KINDS
from automemory.state.changes import Changes
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.dates import iso, now
from automemory.text.redaction import redact_file

FORMAT, VERSION = "automemory-export", 1
_PLACES = re.compile(r"(?i)memory\.md|(?:memory|\.learnings/archive)/.+\.md|\.learnings/[^/]+\.md")


def export(context: Context, scope: str | None, everything: bool) -> dict[str, object]:
    """Knowledge bases are the user's own folders, and are left out."""
    if everything:
        context.access.require_owner()
    scopes = context.home.scopes() if everything else context.access.readable(scope)
    rows = [row for scope in scopes if not scope.startswith("kb:") for row in _exported(context, scope)]
    forgotten = sorted(HandledKeys(context.home.root).keys(FORGOTTEN))
    return {"format": FORMAT, "version": VERSION, "exported": iso(now()), "files": rows, "forgotten": forgotten}


def _exported(context: Context, scope: str) -> Iterator[dict[str, str]]:
    for folder in context.home.folders(scope):
        for path in map(Path, sorted(folder.files())):
            try:
                yield {
                    "scope": scope,
                    "path": str(path.relative_to(folder.root)),
                    "text": redact_file(files.read_text(path)),
                }
            except (OSError, AutomemoryError) as error:
                context.problems.append(describe(error))


class Merge:
    def __init__(self, context: Context, changes: Changes) -> None:
        self._context, self._changes = context, changes
        self._known: dict[str, set[str]] = {}

    def add_file(self, scope: str, name: str, text: str) -> tuple[int, int]:
        """Returns how many of the file's records were added, and how many were there already."""
        folder = self._context.home.folders(scope)[0]
        path, text = _target(folder, name), redact_file(text)
        if scope not in self._known:
            self._known[scope] = {row.id for row in self._context.indexes.keywords([scope]).listed([scope], KINDS)}
        found = passages(folder, path, text.encode())
        new = [passage for passage in found if passage.record.id not in self._known[scope]]
        if len(new) == len(found) and not path.exists():
            if text:
                self._changes.append(path, text)
        else:
            new = [passage for passage in new if passage.origin != "digest"]  # it is written from the logs
            if addition := "\n".join(
                _parts(folder, path, text, {passage.record.line - 1: passage.record.kind for passage in new})
            ):
                self._changes.append(path, addition, template(self._context.settings.language, path.name))
        self._known[scope].update(passage.record.id for passage in new)
        return len(new), len(found) - len(new)


def _target(folder: Folder, name: str) -> Path:
    parts = PurePosixPath(name).parts
    placed = name.endswith(".md") if folder.scope == "global" else _PLACES.fullmatch(name)
    if folder.is_base or not placed or not name.isprintable() or ".." in parts or name.startswith("/"):
        raise UsageError(f"{name[:200]!r} is not a memory file of {folder.scope}.")
    if folder.onboarding and not name.startswith(".learnings/"):
        raise UsageError(f"{folder.root} still has BOOTSTRAP.md. Import again when onboarding is over.")
    return folder.root / name


def _parts(folder: Folder, path: Path, text: str, kinds: dict[int, str]) -> Iterator[str]:
    """The text of the records that start on these lines."""
    lines, usual, day = bare_lines(text), folder.entry_kind(str(path)), log_day(str(path))
    for entry in parse_entries(text, folder.scope, usual) if usual else ():
        if kinds.get(entry.span.start) in ENTRY_KINDS:
            yield edits.raw_text(lines, entry)
    messages = [line for line in logs.parse_log(lines, day) if line.number in kinds] if day else []
    for session, block in grouped(messages, lambda line: line.session).items():
        yield (
            logs.render_block(block) if session is not None else "".join(f"{lines[line.number]}\n\n" for line in block)
        )
    notes = [
        p.record
        for p in passages(folder, path, text.encode())
        if p.record.kind == "note" == kinds.get(p.record.line - 1)
    ]
    for title, group in grouped(
        notes, lambda note: note.title if not note.text.startswith(note.title[:20]) else ""
    ).items():
        heading = [f"## {title.rpartition(' > ')[2]}"] if title else []
        yield "\n\n".join([*heading, *(note.text for note in group)]) + "\n"
