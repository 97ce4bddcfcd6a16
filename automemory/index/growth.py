"""Indexes only the new end of a file of messages, so that a turn costs no more late in a long day than early."""

from hashlib import sha256
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.folders import Folder
from automemory.index.documents.passages import passages
from automemory.index.keywords import FileState, KeywordIndex
from automemory.index.rows import Row, rows_of
from automemory.markdown import logs
from automemory.records import Kind

_MAX_ADDED_BYTES = 100_000  # They are parsed while the index is locked.
_HEADING_START = b"\n## "


def index_growth(index: KeywordIndex, folder: Folder, path: str, *, old_size: int, stamp: str) -> FileState | None:
    """Index what follows the first `old_size` bytes. Returns None if the file must be read whole instead."""
    try:
        data = files.read_bytes(Path(path))
        old, added = data[:old_size], data[old_size:]
        digest = sha256(old)
        is_appended = old.endswith(b"\n") and index.has_file(folder.scope, path, digest.hexdigest())
        if not is_appended or len(added) > _MAX_ADDED_BYTES:
            return None
        rows = _added_rows(folder, Path(path), old, added)
    except (OSError, AutomemoryError):  # Reading it whole reports this.
        return None
    if not rows or any(row.kind != Kind.LOG or row.keys.encode() in old for row in rows):
        return None
    digest.update(added)
    state = FileState(stamp, digest.hexdigest())
    index.extend(folder.scope, path, state, rows)
    return state


def _added_rows(folder: Folder, path: Path, old: bytes, added: bytes) -> list[Row]:
    """The added lines are read under the last heading, which names their conversation. Empty if it is not ours."""
    _, start, rest = old.rpartition(_HEADING_START)
    heading = start.lstrip() + rest.partition(b"\n")[0] + b"\n"
    if not logs.is_heading(files.decode(heading, path)) or logs.has_auto_memory_lines(added):
        return []
    lines_above_heading = old.count(b"\n") - 1
    rows = rows_of(passages(folder, path, heading + added))
    return [row._replace(line=row.line + lines_above_heading) for row in rows]
