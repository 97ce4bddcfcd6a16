"""What we can do to a file, with what it takes to reverse that.

The journal stores the names of these classes and the order of their fields, so neither may change.
"""

from difflib import SequenceMatcher
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from automemory.home.files import split_lines


class Appended(NamedTuple):
    """Text that was added to a file. This holds no text, only where ours is."""

    path: str
    offset: int
    length: int
    digest: str
    created: bool  # whether there was no file before

    @classmethod
    def of(cls, path: Path, offset: int, data: bytes, created: bool) -> "Appended":
        """Describe the writing of `data` at `offset`."""
        return cls(path=str(path), offset=offset, length=len(data), digest=digest_of(data), created=created)

    def reverse(self, data: bytes) -> bytes | None:
        """The file's content without our text, or None if that text has been edited or moved."""
        end = self.offset + self.length
        if digest_of(data[self.offset : end]) != self.digest:
            return None
        return data[: self.offset] + data[end:]


class Edited(NamedTuple):
    """A rewrite of a file. This holds the lines that were replaced."""

    path: str
    hunks: list[tuple[int, int, str]]  # a start and an end among the new lines, and the text that was there
    length: int  # of the new content, which `digest` is taken of
    digest: str
    created: bool  # whether there was no file before

    @classmethod
    def of(cls, path: Path, before: str, after: str, created: bool) -> "Edited":
        """Describe the rewrite of the text `before` as `after`."""
        old_lines = split_lines(before)
        differences = SequenceMatcher(None, split_lines(after), old_lines).get_opcodes()
        hunks = []
        for tag, start, end, old_start, old_end in differences:
            if tag != "equal":
                hunks.append((start, end, "".join(old_lines[old_start:old_end])))
        data = after.encode()
        return cls(path=str(path), hunks=hunks, length=len(data), digest=digest_of(data), created=created)

    def reverse(self, data: bytes) -> bytes | None:
        """The file's earlier content and whatever was appended since, or None if it has changed in another way."""
        written = data[: self.length]
        if digest_of(written) != self.digest:
            return None
        lines = split_lines(written.decode())
        for start, end, text in reversed(self.hunks):
            lines[start:end] = [text]
        return "".join(lines).encode() + data[self.length :]


class Moved(NamedTuple):
    """A file that was renamed from `path` to `target`."""

    path: str
    target: str


Operation = Appended | Edited | Moved


def digest_of(data: bytes) -> str:
    """The hash by which the journal recognises content."""
    return sha256(data).hexdigest()
