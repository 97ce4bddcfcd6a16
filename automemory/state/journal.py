"""The bounded record of our changes, from which `undo` restores the files."""

from collections.abc import Callable
from difflib import SequenceMatcher
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import orjson

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.text.dates import iso, now
from automemory.text.redaction import redact_file

VERSION = 1
MAX_CHANGES = 50
MAX_BYTES = 20_000_000


class Appended(NamedTuple):
    """Holds no text, only where ours is."""

    path: str
    offset: int
    length: int
    digest: str
    created: bool

    @classmethod
    def of(cls, path: Path, offset: int, data: bytes, created: bool) -> "Appended":
        return cls(str(path), offset, len(data), sha256(data).hexdigest(), created)

    def reverse(self, data: bytes) -> bytes | None:
        end = self.offset + self.length
        return data[: self.offset] + data[end:] if sha256(data[self.offset : end]).hexdigest() == self.digest else None


class Edited(NamedTuple):
    """Holds the lines that were replaced, by their range in the new text."""

    path: str
    hunks: list[tuple[int, int, str]]
    length: int
    digest: str
    created: bool

    @classmethod
    def of(cls, path: Path, before: str, after: str, created: bool) -> "Edited":
        old, new = files.split_lines(before), files.split_lines(after)
        opcodes = SequenceMatcher(None, new, old).get_opcodes()
        hunks = [(start, end, "".join(old[first:last])) for tag, start, end, first, last in opcodes if tag != "equal"]
        return cls(str(path), hunks, len(after.encode()), sha256(after.encode()).hexdigest(), created)

    def reverse(self, data: bytes) -> bytes | None:
        if sha256(data[: self.length]).hexdigest() != self.digest:
            return None
        lines = files.split_lines(data[: self.length].decode())
        for start, end, text in reversed(self.hunks):
            lines[start:end] = [text]
        return "".join(lines).encode() + data[self.length :]


class Moved(NamedTuple):
    path: str
    target: str


Operation = Appended | Edited | Moved


class Change(NamedTuple):
    id: int
    label: str
    time: str
    operations: list[Operation]

    @property
    def paths(self) -> list[str]:
        return sorted({operation.path for operation in self.operations})

    def to_json(self) -> dict[str, object]:
        return {"id": self.id, "label": self.label, "time": self.time, "paths": self.paths}


class Journal:
    def __init__(self, home: Path) -> None:
        self._folder = home / "automemory" / "state" / "journal"

    def add(self, label: str, operations: list[Operation]) -> None:
        """Record a change, unless that would copy a secret out of the user's files."""
        replaced = _replaced(operations)
        if redact_file(replaced) != replaced:
            return
        earlier = self._files()
        rows = [[type(operation).__name__, *operation] for operation in operations]
        data = orjson.dumps({"version": VERSION, "label": label, "time": iso(now()), "operations": rows})
        files.replace(self._folder / f"{int(earlier[0].stem) + 1 if earlier else 1}.json", data)
        size = len(data)
        for age, path in enumerate(earlier, 1):
            size += path.stat().st_size
            if age >= MAX_CHANGES or size > MAX_BYTES:
                path.unlink()

    def changes(self) -> list[Change]:
        """Newest first. A damaged record cannot be undone, and is not listed."""
        types = {kind.__name__: kind for kind in (Appended, Edited, Moved)}
        found = []
        for path in self._files():
            try:
                data = orjson.loads(path.read_bytes())
                operations = [types[name](*values) for name, *values in data["operations"]]
                found.append(Change(int(path.stem), data["label"], data["time"], operations))
            except (ValueError, KeyError, TypeError):
                continue
        return found

    def discard_text(self, may_hold: Callable[[str], bool]) -> None:
        """Drop every record whose text may hold what is being removed for good, and any that cannot be read."""
        texts = {str(change.id): _replaced(change.operations) for change in self.changes()}
        for path in self._folder.glob("*"):
            if path.stem not in texts or (texts[path.stem].strip() and may_hold(texts[path.stem])):
                path.unlink()

    def undo(self, change: Change) -> None:
        """Reverse a change, or touch nothing if any part of it has been edited since."""
        current: dict[str, bytes | None] = {}
        restored: dict[str, bytes | None] = {}

        def content(path: str) -> bytes | None:
            if path not in restored:
                current[path] = restored[path] = Path(path).read_bytes() if Path(path).exists() else None
            return restored[path]

        for operation in reversed(change.operations):
            if isinstance(operation, Moved):
                data = content(operation.target) if content(operation.path) is None else None
                restored[operation.target] = None
            else:
                data = operation.reverse(content(operation.path) or b"")
            if data is None:
                raise AutomemoryError(
                    f"{operation.path}: changed since change {change.id}; undoing would lose that edit."
                )
            restored[operation.path] = None if not data and getattr(operation, "created", False) else data
        for path, data in sorted(restored.items(), key=lambda item: item[1] is None):
            if data is None:
                Path(path).unlink(missing_ok=True)
            elif data != current[path]:
                files.replace(Path(path), data)
        (self._folder / f"{change.id}.json").unlink()

    def _files(self) -> list[Path]:
        return sorted((path for path in self._folder.glob("*.json") if path.stem.isdigit()), key=lambda p: -int(p.stem))


def _replaced(operations: list[Operation]) -> str:
    return "".join(text for edit in operations if isinstance(edit, Edited) for _, _, text in edit.hunks)
