"""Notices hand edits."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from automemory.errors import describe
from automemory.home.home import Home

_QUIET_SECONDS, _MAX_DELAY_SECONDS = 0.2, 1.0


class Watcher(FileSystemEventHandler):
    def __init__(self) -> None:
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[tuple[Path, bool, int], ObservedWatch | None] = {}
        self._first = self._last = 0.0

    def follow(self, home: Home) -> None:
        """Watch the folders that exist now. One that is new, or made anew, counts as an edit."""
        wanted = {(path, deep, path.stat().st_ino) for path, deep in _folders(home) if path.is_dir()}
        for key in self._watches.keys() - wanted:
            if watch := self._watches.pop(key):
                with suppress(KeyError):
                    self._observer.unschedule(watch)
        for key in wanted - self._watches.keys():
            self._note()
            try:
                self._watches[key] = self._observer.schedule(self, str(key[0]), recursive=key[1])
            except OSError as error:
                self._watches[key] = None
                logging.getLogger("automemory").warning("%s is not watched: %s", key[0], describe(error))

    def on_any_event(self, event: FileSystemEvent) -> None:
        """Indexing reads, and writes only hidden files, so it never sets off another round."""
        names = [Path(str(path)).name for path in (event.src_path, event.dest_path) if path]
        changed = event.event_type in ("created", "deleted", "moved") or (
            event.event_type == "modified" and not event.is_directory
        )
        if changed and not all(name.startswith(".") for name in names):
            self._note()

    def settled(self) -> bool:
        """True once for each burst of edits, when it has paused or gone on for long enough."""
        now = time.monotonic()
        due = bool(self._first) and (now - self._last >= _QUIET_SECONDS or now - self._first >= _MAX_DELAY_SECONDS)
        if due:
            self._first = 0
        return due

    def stop(self) -> None:
        self._observer.stop()

    def _note(self) -> None:
        self._last = time.monotonic()
        self._first = self._first or self._last


def _folders(home: Home) -> list[tuple[Path, bool]]:
    """Each with whether its subfolders count. A workspace can hold whole repositories, so it is not watched whole."""
    found = [(home.data_folder / "scopes", True)]
    for scope in home.scopes():
        for folder in home.folders(scope) if scope.startswith(("agent:", "kb:", "global")) else ():
            parts = [(folder.root, False), (folder.memory, True), (folder.root / ".learnings", True)]
            found += parts if scope.startswith("agent:") else [(folder.root, True)]
    return found
