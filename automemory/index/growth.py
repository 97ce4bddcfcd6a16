"""Indexes only the new end of a file that has grown, so that an append costs no more in a long file than in a short."""

import re
from hashlib import sha256
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.folders import Folder
from automemory.index.documents.passages import passages
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.index.rows import Row, rows_of
from automemory.markdown import logs
from automemory.markdown.conflicts import CONFLICT_START
from automemory.markdown.syntax import OUR_ID
from automemory.records import Kind

_MAX_ADDED_BYTES = 100_000  # They are parsed while the index is locked.
_HEADING_START = b"\n## "
_ENTRY_START = b"\n## ["
_FENCE = b"```"
_OUR_HEADING = rf"(?m)^## \[{OUR_ID}\]".encode()


def index_growth(index: KeywordIndex, folder: Folder, path: str, *, old_size: int, stamp: str) -> FileState | None:
    """Index what follows the first `old_size` bytes. Returns None if the file must be read whole instead."""
    try:
        data = files.read_bytes(Path(path))
        old, added = data[:old_size], data[old_size:]
        digest = sha256(old)
        if len(added) > _MAX_ADDED_BYTES or not index.has_file(folder.scope, path, digest.hexdigest()):
            return None
        if CONFLICT_START.encode() in data:  # A marker counts only together with the others.
            return None
        digest.update(added)
        state = FileState(stamp, digest.hexdigest())
        add = _add_messages if folder.is_message_file(path) else _add_entries
        is_done = add(index, folder, Path(path), state, old, added)
    except (OSError, AutomemoryError):  # Reading it whole reports this.
        return None
    return state if is_done else None


def _add_messages(index: KeywordIndex, folder: Folder, path: Path, state: FileState, old: bytes, added: bytes) -> bool:
    """The added lines are read under the last heading, which names their conversation."""
    _, start, rest = old.rpartition(_HEADING_START)
    heading = start.lstrip() + rest.partition(b"\n")[0] + b"\n"
    if not old.endswith(b"\n") or not logs.is_heading(files.decode(heading, path)) or logs.has_auto_memory_lines(added):
        return False
    rows = rows_below(heading, added, first_line=old.count(b"\n") + 1, folder=folder, path=path)
    if not rows or any(row.kind != Kind.LOG or row.keys.encode() in old for row in rows):
        return False
    index.extend(folder.scope, str(path), state, rows)
    return True


def _add_entries(index: KeywordIndex, folder: Folder, path: Path, state: FileState, old: bytes, added: bytes) -> bool:
    """The file is read again from our last entry on. Nothing below such a heading changes what is above it."""
    starts = [match.start() for match in re.compile(_OUR_HEADING).finditer(old, max(0, len(old) - _MAX_ADDED_BYTES))]
    if not starts:
        return False
    above, end = old[: starts[-1]], old[starts[-1] :] + added
    if above.count(_FENCE) % 2:  # One that was left open may reach down to the end.
        return False
    first_line = above.count(b"\n") + 1
    title = _only_heading(above)
    rows = rows_below(title, end, first_line=first_line, folder=folder, path=path)
    has_notes = any(row.kind == Kind.NOTE for row in rows)
    kinds_above = index.kinds_above(folder.scope, str(path), first_line)
    if has_notes and (not title or Kind.NOTE in kinds_above.values()):  # What is above a note can shape it.
        return False
    if any(row.id in kinds_above for row in rows):  # An id that is repeated gets a number.
        return False
    index.put(folder.scope, str(path), state, rows, first_line=first_line)
    return True


def _only_heading(text: bytes) -> bytes:
    """The line of a file's title. Empty if it has none, or has other headings that start no entry."""
    title = text.partition(b"\n")[0] + b"\n"
    has_others = b"\n# " in text or text.count(_HEADING_START) != text.count(_ENTRY_START)
    return title if title.startswith(b"# ") and not has_others else b""


def rows_below(heading: bytes, text: bytes, *, first_line: int, folder: Folder, path: Path) -> list[Row]:
    """The rows of a text that starts on `first_line` of its file, read as if it stood right under a heading."""
    shift = first_line - 1 - heading.count(b"\n")
    rows = rows_of(passages(folder, path, heading + text))
    return [row._replace(line=row.line + shift) for row in rows]
