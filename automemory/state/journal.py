"""The bounded record of our changes, from which `undo` restores the files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import orjson

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.state.operations import Appended, Edited, Moved, Operation
from automemory.text.dates import iso, now
from automemory.text.redaction import redact_file

VERSION = 1
MAX_CHANGES = 50
MAX_BYTES = 20_000_000
_OPERATION_TYPES = {kind.__name__: kind for kind in (Appended, Edited, Moved)}


class Change(NamedTuple):
    """What one command or step did to the files. It is undone as a whole."""

    id: int
    label: str
    time: str
    operations: list[Operation]

    @property
    def paths(self) -> list[str]:
        """The files that it touched."""
        return sorted({operation.path for operation in self.operations})

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        return {"id": self.id, "label": self.label, "time": self.time, "paths": self.paths}


class Journal:
    """A home's recent changes, each in a file that is named for its id."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "automemory" / "state" / "journal"

    def add(self, label: str, operations: list[Operation]) -> None:
        """Record a change, unless that would copy a secret out of the user's files."""
        replaced = _replaced_text(operations)
        if redact_file(replaced) != replaced:
            return
        earlier = self._newest_first()
        last_id = int(earlier[0].stem) if earlier else 0
        rows = [[type(operation).__name__, *operation] for operation in operations]
        data = orjson.dumps({"version": VERSION, "label": label, "time": iso(now()), "operations": rows})
        files.replace(self._path(last_id + 1), data)
        _drop_past_limits(earlier, used_bytes=len(data))

    def changes(self) -> list[Change]:
        """The changes, newest first. A damaged record cannot be undone, and is not listed."""
        found = []
        for path in self._newest_first():
            try:
                found.append(_read_change(path))
            except (ValueError, KeyError, TypeError):
                continue
        return found

    def discard_text(self, may_hold: Callable[[str], bool]) -> None:
        """Drop every record whose text may hold what is being removed for good, and any that cannot be read."""
        texts = {str(change.id): _replaced_text(change.operations) for change in self.changes()}
        for path in self._folder.glob("*"):
            text = texts.get(path.stem)
            if text is None or (text.strip() and may_hold(text)):
                path.unlink()

    def undo(self, change: Change) -> None:
        """Reverse a change, or touch nothing if any part of it has been edited since."""
        restoration = _Restoration()
        for operation in reversed(change.operations):
            if not restoration.reverse(operation):
                raise AutomemoryError(
                    f"{operation.path}: changed since change {change.id}; undoing would lose that edit."
                )
        restoration.write()
        self._path(change.id).unlink()

    def _path(self, change_id: int) -> Path:
        return self._folder / f"{change_id}.json"

    def _newest_first(self) -> list[Path]:
        paths = [path for path in self._folder.glob("*.json") if path.stem.isdigit()]
        return sorted(paths, key=lambda path: int(path.stem), reverse=True)


class _Restoration:
    """The files as an undo will leave them, held in memory until every operation has been reversed."""

    def __init__(self) -> None:
        # In both, None stands for a file that does not exist.
        self._on_disk: dict[str, bytes | None] = {}
        self._restored: dict[str, bytes | None] = {}

    def reverse(self, operation: Operation) -> bool:
        """Take back one operation, and return whether that was possible."""
        if isinstance(operation, Moved):
            return self._move_back(operation)
        data = operation.reverse(self._content(operation.path) or b"")
        if data is None:
            return False
        if operation.created and not data:
            data = None
        self._restored[operation.path] = data
        return True

    def write(self) -> None:
        """Files are removed last, so a crash cannot lose the content of one that moves back."""
        for path, data in self._restored.items():
            if data is not None and data != self._on_disk[path]:
                files.replace(Path(path), data)
        for path, data in self._restored.items():
            if data is None:
                Path(path).unlink(missing_ok=True)

    def _move_back(self, move: Moved) -> bool:
        if self._content(move.path) is not None:
            return False
        data = self._content(move.target)
        self._restored[move.target] = None
        self._restored[move.path] = data
        return data is not None

    def _content(self, path: str) -> bytes | None:
        if path not in self._restored:
            file = Path(path)
            self._on_disk[path] = file.read_bytes() if file.exists() else None
            self._restored[path] = self._on_disk[path]
        return self._restored[path]


def _read_change(path: Path) -> Change:
    stored = orjson.loads(path.read_bytes())
    operations = [_OPERATION_TYPES[name](*values) for name, *values in stored["operations"]]
    return Change(id=int(path.stem), label=stored["label"], time=stored["time"], operations=operations)


def _drop_past_limits(newest_first: list[Path], used_bytes: int) -> None:
    """Remove the earlier records that no longer fit beside a new one of `used_bytes`."""
    for newer_records, path in enumerate(newest_first, start=1):
        used_bytes += path.stat().st_size
        if newer_records >= MAX_CHANGES or used_bytes > MAX_BYTES:
            path.unlink()


def _replaced_text(operations: list[Operation]) -> str:
    """All of the user's text that these operations hold."""
    texts = []
    for operation in operations:
        if isinstance(operation, Edited):
            texts += [text for _, _, text in operation.hunks]
    return "".join(texts)
