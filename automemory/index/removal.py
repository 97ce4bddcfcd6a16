"""Takes removed entries out of the index without reading the thousands of others in their file again."""

from bisect import bisect_right
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.index.database import transaction
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.index.refresh import stamp_of
from automemory.markdown.stretches import Stretch, stretches
from automemory.records import Kind


class EditedFile(NamedTuple):
    """A file as it is after an edit of ours."""

    text: str
    state: FileState


def read_edited(index: KeywordIndex, scope: str, path: str, before: str) -> EditedFile | None:
    """The file as it is now, or None unless the index has it as it was `before`."""
    state = index.state_of(scope, path)
    stamp = stamp_of(path)
    if not (state and _is_of_same_version(state.stamp, stamp) and state.hash == sha256(before.encode()).hexdigest()):
        return None
    data = files.read_bytes(Path(path))
    return EditedFile(files.decode(data, Path(path)), FileState(stamp, sha256(data).hexdigest()))


def index_removal(index: KeywordIndex, scope: str, path: str, before: str) -> bool:
    """Index a file of entries that held `before`. Returns False if it did more than lose some entries of ours."""
    with transaction(index.database):
        edited = read_edited(index, scope, path, before)
        if edited is None:
            return False
        old = stretches(before)
        remaining = stretches(edited.text)
        if not _only_lacks_some(old, remaining):
            return False

        new = {stretch.id: stretch for stretch in remaining}
        starts = [stretch.start for stretch in old]
        new_lines = {}
        for row in index.layout(scope, path):
            stretch = old[bisect_right(starts, row.line - 1) - 1]
            is_lost = stretch.id not in new
            # What is above a note can shape it, and an id that is repeated is numbered from the top.
            if row.kind == Kind.NOTE or (is_lost and row.id != stretch.id):
                return False
            new_lines[row.row] = None if is_lost else row.line + new[stretch.id].start - stretch.start
        index.move(scope, path, edited.state, new_lines, added=[])
    return True


def _is_of_same_version(stamp: str, other: str) -> bool:
    return stamp.partition(" ")[0] == other.partition(" ")[0]


def _only_lacks_some(old: list[Stretch], new: list[Stretch]) -> bool:
    """Whether the new stretches are old ones in their order, blank lines at their ends aside, and no id is repeated."""
    kept_ids = {stretch.id for stretch in new}
    kept = [(stretch.id, stretch.text.rstrip()) for stretch in old if stretch.id in kept_ids]
    has_repeats = len({stretch.id for stretch in old}) < len(old)
    return not has_repeats and kept == [(stretch.id, stretch.text.rstrip()) for stretch in new]
