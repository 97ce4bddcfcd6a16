"""Takes a change back in one file. Each write can be repeated without effect, so an interrupted undo can go on."""

import os
from collections.abc import Container, Mapping
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.state.operations import Appended, Edited, Moved, Operation, digest_of
from automemory.state.revisions import Revision, reverse_revisions, revisions_of


class Pending(NamedTuple):
    """A file's content before and after an undo, without its text. The order of the fields is stored."""

    old_length: int
    old_digest: str
    new_length: int
    new_digest: str

    @classmethod
    def of(cls, old: bytes, new: bytes) -> "Pending":
        """Describe the replacing of the content `old` with `new`."""
        return cls(len(old), digest_of(old), len(new), digest_of(new))

    @property
    def growth(self) -> int:
        """How many bytes the file gains."""
        return self.new_length - self.old_length

    def is_written(self, data: bytes) -> bool:
        """Whether a file holds the new content, and whatever was appended since."""
        if self.growth < 0 and self.starts_as_before(data):  # The new content may be the start of the old.
            return False
        return digest_of(data[: self.new_length]) == self.new_digest

    def starts_as_before(self, data: bytes) -> bool:
        """Whether a file holds the old content, and whatever was appended since."""
        return digest_of(data[: self.old_length]) == self.old_digest


class FileHistory(NamedTuple):
    """What one change did to one file."""

    path: str  # where the change left it
    origin: str  # where it was before
    writes: list[Appended | Edited]  # oldest first
    revisions: list[Revision]

    def restored(self, data: bytes) -> bytes | None:
        """The file's content without the change, or None if that would lose a later edit."""
        exact = self._without_writes(data)
        if not self.revisions or (exact is not None and len(data) == self._length_as_left):
            return exact
        text = reverse_revisions(self.revisions, _decoded(data))
        if text is None:
            return exact
        return text.encode(errors="surrogateescape")

    def find_revisions(self) -> list[Revision]:
        """What the change, which has just been made, did to the file's entries."""
        if self.path != self.origin:
            return []
        data = files.read_bytes(Path(self.path))
        before = self._without_writes(data)
        if before is None:
            return []
        return revisions_of(_decoded(before), _decoded(data))

    def restore(self, pending: Pending) -> bool:
        """Give the file its earlier content, unless it has that. Returns False if an edit is in the way."""
        path = Path(self.path)
        if self._is_back():
            return True
        is_restored = True

        def edit(data: bytes) -> bytes:
            nonlocal is_restored
            if pending.is_written(data):
                return data
            restored = self.restored(data) if pending.starts_as_before(data) else None
            is_restored = restored is not None
            return data if restored is None else restored

        if self.writes:
            _before, after = files.rewrite_bytes(path, edit)
            if self.writes[0].created and not after:
                path.unlink(missing_ok=True)
        return is_restored

    def can_move_back(self, vacated: Container[str]) -> bool:
        """Whether the file is where the change left it, and its old name is free or among those to be `vacated`."""
        if self.path == self.origin:
            return True
        is_free = not os.path.lexists(self.origin) or self.origin in vacated
        return is_free and os.path.exists(self.path)

    def move_back(self) -> bool:
        """Give the file its earlier name, unless it has that. Returns False if another file has taken it."""
        if self.path == self.origin or self._is_back():
            return True
        if os.path.lexists(self.origin):
            return False
        os.makedirs(os.path.dirname(self.origin), exist_ok=True)
        os.rename(self.path, self.origin)
        return True

    def _is_back(self) -> bool:
        return self.path != self.origin and not os.path.exists(self.path)

    @property
    def _length_as_left(self) -> int:
        last = self.writes[-1]
        return last.length + (last.offset if isinstance(last, Appended) else 0)

    def _without_writes(self, data: bytes) -> bytes | None:
        for write in reversed(self.writes):
            earlier = write.reverse(data)
            if earlier is None:
                return None
            data = earlier
        return data


def histories_of(operations: list[Operation], revisions: Mapping[str, list[Revision]]) -> list[FileHistory]:
    """Sort a change's operations by their files, following each file through its moves."""
    by_path: dict[str, FileHistory] = {}
    for operation in operations:
        path = operation.path
        history = by_path.pop(path, None) or FileHistory(path, path, [], revisions.get(path, []))
        if isinstance(operation, Moved):
            history = history._replace(path=operation.target)
        else:
            history.writes.append(operation)
        by_path[history.path] = history
    return list(by_path.values())


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
