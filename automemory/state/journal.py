"""The bounded record of our changes, from which `undo` restores the files."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import orjson

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.records import StepName
from automemory.state.operations import Appended, Edited, Moved, Operation
from automemory.state.revisions import Revision, reverse_revisions, revisions_of
from automemory.text.dates import iso, now
from automemory.text.redaction import redact_file

VERSION = 2
# The owner's changes and the routine's each have these limits, so that neither pushes the other out.
MAX_CHANGES = 50
MAX_BYTES = 20_000_000
_ROUTINE_LABELS = {"run", "model review", *StepName} - {"review"}  # The owner's own review has that label.
_LABEL = re.compile(rb'"label": ?"([^"]*)"')
_LABEL_WITHIN_BYTES = 100
_OPERATION_TYPES = {kind.__name__: kind for kind in (Appended, Edited, Moved)}


class Change(NamedTuple):
    """What one command or step did to the files. It is undone as a whole."""

    id: int
    label: str
    time: str
    operations: list[Operation]
    revisions: Mapping[str, list[Revision]] = {}  # by path; only the owner's changes have them

    @property
    def is_routine(self) -> bool:
        """Whether a capture or another step of the routine made it, and not a command of the owner's."""
        return self.label in _ROUTINE_LABELS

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
        if _holds_secret(_replaced_text(operations)):
            return
        is_routine = label in _ROUTINE_LABELS
        revised = {} if is_routine else _revisions_by_path(operations)
        earlier = self._newest_first()
        last_id = int(earlier[0].stem) if earlier else 0
        rows = [[type(operation).__name__, *operation] for operation in operations]
        stored = {"version": VERSION, "label": label, "time": iso(now()), "operations": rows, "revisions": revised}
        data = orjson.dumps(stored, default=tuple)
        files.replace(self._path(last_id + 1), data)
        rivals = [path for path in earlier if _is_routine(path) == is_routine]
        _drop_past_limits(rivals, used_bytes=len(data))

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
        texts = {str(change.id): _held_text(change) for change in self.changes()}
        for path in self._folder.glob("*"):
            text = texts.get(path.stem)
            if text is None or (text.strip() and may_hold(text)):
                path.unlink()

    def undo(self, change: Change) -> None:
        """Reverse a change, or touch nothing if any part of it has been edited since."""
        self._restoration(change).write()
        self._path(change.id).unlink()

    def preview(self, change: Change) -> dict[str, tuple[str, str]]:
        """By path, the text of each file now and after undoing a change. Raises what `undo` would."""
        return self._restoration(change).texts()

    def _restoration(self, change: Change) -> "_Restoration":
        restoration = _Restoration()
        restored = set()
        for path, of_file in change.revisions.items():
            if not _is_as_left(path, change.operations) and restoration.reverse_revisions(path, of_file):
                restored.add(path)
        for operation in reversed(change.operations):
            if operation.path not in restored and not restoration.reverse(operation):
                raise AutomemoryError(
                    f"{operation.path}: changed since change {change.id}; undoing would lose that edit."
                )
        return restoration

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

    def reverse_revisions(self, path: str, of_file: list[Revision]) -> bool:
        """Take back what was done to a file entry by entry, and return whether that was possible."""
        text = reverse_revisions(of_file, _decoded(self._content(path)))
        if text is None:
            return False
        self._restored[path] = text.encode(errors="surrogateescape")
        return True

    def revisions_in(self, path: str) -> list[Revision]:
        """What the reversed operations had done to the entries of a file."""
        return revisions_of(_decoded(self._restored[path]), _decoded(self._on_disk[path]))

    def texts(self) -> dict[str, tuple[str, str]]:
        """By path, the text on disk and the restored text."""
        return {path: (_decoded(self._on_disk[path]), _decoded(data)) for path, data in sorted(self._restored.items())}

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
    revised = {file: [Revision(*row) for row in rows] for file, rows in dict(stored.get("revisions", {})).items()}
    return Change(int(path.stem), stored["label"], stored["time"], operations, revised)


def _is_routine(record: Path) -> bool:
    """Every capture asks this of every record, so only the start is read. A damaged record counts as the routine's."""
    with record.open("rb") as file:
        label = _LABEL.search(file.read(_LABEL_WITHIN_BYTES))
    return label is None or label[1].decode(errors="replace") in _ROUTINE_LABELS


def _revisions_by_path(operations: list[Operation]) -> dict[str, list[Revision]]:
    """Compare the files with what they were before these operations, which have just been done."""
    restoration = _Restoration()
    for operation in reversed(operations):
        if isinstance(operation, Moved) or not restoration.reverse(operation):
            return {}
    by_path = {}
    for path in {operation.path for operation in operations}:
        of_file = restoration.revisions_in(path)
        if of_file and not _holds_secret("".join(revision.before for revision in of_file)):
            by_path[path] = of_file
    return by_path


def _is_as_left(path: str, operations: list[Operation]) -> bool:
    """Whether a file is as these operations left it, so that reversing them restores every byte."""
    last = [operation for operation in operations if operation.path == path][-1]
    if isinstance(last, Moved) or not Path(path).exists():
        return False
    data = Path(path).read_bytes()
    size = last.length + (last.offset if isinstance(last, Appended) else 0)
    if len(data) != size:
        return False
    trial = _Restoration()
    return all(trial.reverse(operation) for operation in reversed(operations) if operation.path == path)


def _decoded(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape")


def _holds_secret(text: str) -> bool:
    return redact_file(text) != text


def _held_text(change: Change) -> str:
    """All of the user's text that the record of a change holds."""
    sections = [revision.before for of_file in change.revisions.values() for revision in of_file]
    return _replaced_text(change.operations) + "".join(sections)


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
