"""The bounded record of our changes, from which `undo` restores the files."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import orjson

from automemory.errors import AutomemoryError, describe
from automemory.home import files
from automemory.records import StepName
from automemory.state.operations import Appended, Edited, Moved, Operation
from automemory.state.restoration import FileHistory, Pending, histories_of
from automemory.state.revisions import Revision
from automemory.state.stored_paths import earlier_home, stored_path
from automemory.text.dates import iso, now
from automemory.text.redaction import redact_file
from automemory.versions import refuse_newer

_DAMAGE = (FileNotFoundError, ValueError, KeyError, TypeError)
VERSION = 3
_FIRST_RELATIVE_VERSION = 3  # Earlier records name every file by its absolute path.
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
    pending: Mapping[str, Pending] | None = None  # by path, what an undo that has begun may still have to write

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
    """A home's recent changes, each in a file that is named for its id. Whoever writes it holds the home's lock."""

    def __init__(self, home: Path) -> None:
        state = home / "automemory" / "state"
        self._home = home
        self._folder = state / "journal"
        self._undo_flag = state / "undo-under-way"
        self._purge_stamp = state / "journal-purged"

    def add(self, label: str, operations: list[Operation], last_purge: int | None = None) -> int | None:
        """Record a change and return its id, unless that would copy a secret out of the user's files.

        `last_purge` is what that method gave when the change began. If something has been forgotten since, the
        change may hold it, and is recorded only if it holds no text.
        """
        replaced = _replaced_text(operations)
        if _holds_secret(replaced) or (replaced.strip() and last_purge not in (None, self.last_purge())):
            return None
        is_routine = label in _ROUTINE_LABELS
        revised = {} if is_routine else _revisions_by_path(operations)
        earlier = self._newest_first()
        last_id = int(earlier[0].stem) if earlier else 0
        change = Change(last_id + 1, label, iso(now()), operations, revised)
        size = self._write(change)
        rivals = [path for path in earlier if _is_routine(path) == is_routine]
        _drop_past_limits(rivals, used_bytes=size)
        return change.id

    def changes(self) -> list[Change]:
        """The changes, newest first. A damaged record cannot be undone, and is not listed."""
        return self._readable(_DAMAGE)

    def discard_text(self, may_hold: Callable[[str], bool]) -> None:
        """Drop every record whose text may hold what is being removed for good, and any that cannot be read."""
        self._purge_stamp.touch()
        texts = {str(change.id): _held_text(change) for change in self._readable((*_DAMAGE, AutomemoryError))}
        for path in self._folder.glob("*"):
            text = texts.get(path.stem)
            if text is None or (text.strip() and may_hold(text)):
                path.unlink()

    def last_purge(self) -> int:
        """A number that changes with each call of `discard_text`."""
        try:
            return self._purge_stamp.stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def undo(self, change: Change) -> None:
        """Reverse a change, or touch nothing if any part of it has been edited since. One that has begun goes on."""
        if change.pending is None:
            pending = {path: Pending.of(*contents) for path, contents in _contents(change).items()}
            change = change._replace(pending=pending)
            self._undo_flag.touch()
            self._write(change)
        try:
            left = _restore(change)
        except OSError as error:
            raise AutomemoryError(f"{describe(error)}. Run `automemory undo {change.id}` again to finish.") from None
        self._undo_flag.unlink(missing_ok=True)
        self._path(change.id).unlink()
        if left:
            names = ", ".join(left)
            raise AutomemoryError(f"{names}: left as it is, to keep an edit made during the undo. The rest is undone.")

    def finish_interrupted_undo(self) -> None:
        """Complete an undo that was killed, so that no writer builds on half of it.

        The record stays, so that running `undo` again ends there and does not take the change before it. That
        run also reports whatever could not be written here.
        """
        if not self._undo_flag.exists():
            return
        for change in self.changes():
            if change.pending is not None:
                with suppress(OSError, AutomemoryError):
                    left = _restore(change)
                    self._write(change._replace(pending={path: change.pending[path] for path in left}))
        self._undo_flag.unlink()

    def preview(self, change: Change) -> dict[str, tuple[str, str]]:
        """By path, the text of each file now and after undoing a change. Raises what `undo` would."""
        texts = {}
        contents = _contents(change)
        for history in _histories(change):
            if history.path not in contents:
                continue
            current, restored = (data.decode(errors="surrogateescape") for data in contents[history.path])
            texts[history.path] = (current, restored)
            if history.origin != history.path:
                texts |= {history.path: (current, ""), history.origin: ("", restored)}
        return dict(sorted(texts.items()))

    def _write(self, change: Change) -> int:
        """Store a change, and return the size of its record. Its paths hold in a copy of the home too."""
        portable = _with_paths(change, lambda path: stored_path(path, self._home))
        stored = {
            "version": VERSION,
            "label": portable.label,
            "time": portable.time,
            "operations": [[type(operation).__name__, *operation] for operation in portable.operations],
            "revisions": portable.revisions,
            "pending": portable.pending,
        }
        data = orjson.dumps(stored, default=tuple)
        files.replace(self._path(change.id), data)
        return len(data)

    def _readable(self, passed_over: tuple[type[Exception], ...]) -> list[Change]:
        found = []
        for path in self._newest_first():
            try:
                found.append(self._read(path))
            except passed_over:
                continue
        return found

    def _read(self, record: Path) -> Change:
        stored = orjson.loads(record.read_bytes())
        refuse_newer(record, stored["version"], VERSION)
        operations = [_OPERATION_TYPES[name](*values) for name, *values in stored["operations"]]
        revised = {path: [Revision(*row) for row in rows] for path, rows in dict(stored.get("revisions", {})).items()}
        change = Change(int(record.stem), stored["label"], stored["time"], operations, revised)
        if stored.get("pending") is not None:
            change = change._replace(pending={path: Pending(*row) for path, row in dict(stored["pending"]).items()})
        if stored["version"] < _FIRST_RELATIVE_VERSION:
            written_in = earlier_home([history.path for history in _histories(change)], self._home)
            change = _with_paths(change, lambda path: stored_path(path, written_in))
        return _with_paths(change, partial(os.path.join, self._home))

    def _path(self, change_id: int) -> Path:
        return self._folder / f"{change_id}.json"

    def _newest_first(self) -> list[Path]:
        paths = [path for path in self._folder.glob("*.json") if path.stem.isdigit()]
        return sorted(paths, key=lambda path: int(path.stem), reverse=True)


def _histories(change: Change) -> list[FileHistory]:
    return histories_of(change.operations, change.revisions)


def _contents(change: Change) -> dict[str, tuple[bytes, bytes]]:
    """By path, the content of each file that is still to be restored, now and afterwards."""
    contents = {}
    histories = _histories(change)
    vacated = {history.path for history in histories}
    for history in histories:
        current = files.read_bytes(Path(history.path))
        if change.pending is not None:
            pending = change.pending.get(history.path)
            if pending is None or pending.is_written(current):
                continue
        restored = history.restored(current)
        if restored is None or not history.can_move_back(vacated):
            raise AutomemoryError(f"{history.origin}: changed since change {change.id}; undoing would lose that edit.")
        contents[history.path] = (current, restored)
    return contents


def _restore(change: Change) -> list[str]:
    """Write what is pending. Returns the files that were left alone, because of an edit made meanwhile."""
    pending = change.pending or {}
    histories = [history for history in _histories(change) if history.path in pending]
    # Text that moves between two files returns to the one before it leaves the other, so a crash cannot lose it.
    histories.sort(key=lambda history: pending[history.path].growth, reverse=True)
    left = []
    lacks_text = False
    for history in histories:
        growth = pending[history.path].growth
        if (lacks_text and growth < 0) or not history.restore(pending[history.path]):
            left.append(history.path)
            lacks_text = lacks_text or growth > 0
    for history in histories:
        if history.path not in left and not history.move_back():
            left.append(history.path)
    return left


def _with_paths(change: Change, renamed: Callable[[str], str]) -> Change:
    operations: list[Operation] = []
    for operation in change.operations:
        if isinstance(operation, Moved):
            operations.append(Moved(renamed(operation.path), renamed(operation.target)))
        else:
            operations.append(operation._replace(path=renamed(operation.path)))
    revisions = {renamed(path): of_file for path, of_file in change.revisions.items()}
    change = change._replace(operations=operations, revisions=revisions)
    if change.pending is None:
        return change
    return change._replace(pending={renamed(path): of_file for path, of_file in change.pending.items()})


def _revisions_by_path(operations: list[Operation]) -> dict[str, list[Revision]]:
    """Compare the files with what they were before these operations, which have just been done."""
    by_path = {}
    for history in histories_of(operations, {}):
        of_file = history.find_revisions()
        if of_file and not _holds_secret("".join(revision.before for revision in of_file)):
            by_path[history.path] = of_file
    return by_path


def _is_routine(record: Path) -> bool:
    """Every capture asks this of every record, so only the start is read. A damaged record counts as the routine's."""
    with record.open("rb") as file:
        label = _LABEL.search(file.read(_LABEL_WITHIN_BYTES))
    return label is None or label[1].decode(errors="replace") in _ROUTINE_LABELS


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
