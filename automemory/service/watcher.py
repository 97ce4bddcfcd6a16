"""Notices hand edits."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from automemory.errors import describe
from automemory.home.home import Home
from automemory.scopes import ScopeKind

# A burst of edits has settled after a pause, or once it has gone on for long enough.
_PAUSE_SECONDS = 0.2
_MAX_BURST_SECONDS = 1.0

# Unless it is told which events matter, the system also reports each file that a search opens.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

_log = logging.getLogger("automemory")


class _WatchedFolder(NamedTuple):
    path: Path
    recursive: bool
    inode: int  # tells a folder that was made anew from the one that it replaced


class Watcher(events.FileSystemEventHandler):
    """Watches the folders of a home's scopes."""

    def __init__(self) -> None:
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[_WatchedFolder, ObservedWatch | None] = {}  # None for a folder that cannot be watched
        self._first_edit_at: float | None = None
        self._last_edit_at = 0.0

    def follow(self, home: Home) -> None:
        """Watch the folders that exist now. One that is new, or made anew, counts as an edit."""
        wanted = set()
        for path, recursive in _memory_folders(home):
            if path.is_dir():
                wanted.add(_WatchedFolder(path, recursive, path.stat().st_ino))
        for folder in self._watches.keys() - wanted:
            self._unwatch(folder)
        for folder in wanted - self._watches.keys():
            self._note_edit()
            self._watch(folder)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Note an edit. Indexing reads, and writes only hidden files, so it never sets off another round."""
        if not _is_hidden(event):
            self._note_edit()

    def take_settled_edits(self) -> bool:
        """Whether a burst of edits has settled. It is true only once for each burst."""
        if self._first_edit_at is None:
            return False
        now = time.monotonic()
        has_paused = now - self._last_edit_at >= _PAUSE_SECONDS
        is_overdue = now - self._first_edit_at >= _MAX_BURST_SECONDS
        if not (has_paused or is_overdue):
            return False
        self._first_edit_at = None
        return True

    def stop(self) -> None:
        """Stop watching."""
        self._observer.stop()

    def _watch(self, folder: _WatchedFolder) -> None:
        try:
            self._watches[folder] = self._observer.schedule(
                self, str(folder.path), recursive=folder.recursive, event_filter=_CHANGES
            )
        except OSError as error:
            self._watches[folder] = None
            _log.warning("%s is not watched: %s", folder.path, describe(error))

    def _unwatch(self, folder: _WatchedFolder) -> None:
        watch = self._watches.pop(folder)
        if watch:
            with suppress(KeyError):
                self._observer.unschedule(watch)

    def _note_edit(self) -> None:
        self._last_edit_at = time.monotonic()
        if self._first_edit_at is None:
            self._first_edit_at = self._last_edit_at


def _is_hidden(event: events.FileSystemEvent) -> bool:
    paths = [Path(str(path)) for path in (event.src_path, event.dest_path) if path]
    return all(path.name.startswith(".") for path in paths)


def _memory_folders(home: Home) -> Iterator[tuple[Path, bool]]:
    """Each folder that can hold memory, and whether its subfolders count."""
    yield home.data_folder / "scopes", True
    yield home.messages_folder, True
    for scope in home.scopes():
        if ScopeKind.AGENT.includes(scope):
            # A workspace can hold whole repositories, so it is not watched whole.
            for folder in home.folders(scope):
                yield folder.root, False
                yield folder.memory, True
                yield folder.root / ".learnings", True
                yield from ((notes, True) for notes in folder.note_folders if folder.contains(notes))
        elif ScopeKind.GLOBAL.includes(scope) or ScopeKind.BASE.includes(scope):
            for folder in home.folders(scope):
                yield folder.root, True
