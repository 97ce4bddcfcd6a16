"""Lets the searches of a busy server share the work of opening one keyword index and of keeping it in step."""

import sqlite3
import threading
import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

from automemory.index import database
from automemory.index.refresh import Refreshed

_CACHE_KILOBYTES = 32_000


class _Look(NamedTuple):
    """A finished comparison of some scopes' files with the index."""

    began: float  # by `time.monotonic`
    result: Refreshed


class SharedKeywords:
    """The idle connections to an index, and the last look at its files.

    A look that began after a request arrived has seen every change that was made before that request. So requests
    that queue together need only one, and none of them gets an older answer for it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: tuple[int, int] | None = None  # the device and the inode that all of this is about
        self._idle: list[sqlite3.Connection] = []
        self._lent: set[sqlite3.Connection] = set()
        self._looks: dict[Hashable, _Look] = {}
        self._looking: dict[Hashable, threading.Lock] = {}

    def borrow(self, path: Path) -> sqlite3.Connection:
        """A connection for one thread. A new one has to read the file again, which takes a while."""
        with self._lock:
            file = _identity_of(path)
            if file is None or file != self._file:  # The index was deleted or set aside.
                self._start_over()
            connection = self._idle.pop() if self._idle else _connect_to_keep(path)
            self._file = file or _identity_of(path)
            self._lent.add(connection)
            return connection

    def give_back(self, connection: sqlite3.Connection) -> None:
        """Keep a connection for the next search, or close it if its index is no longer the current one."""
        with self._lock:
            if connection in self._lent and not connection.in_transaction:
                self._idle.append(connection)
            else:
                connection.close()
            self._lent.discard(connection)

    def look_once(
        self, connection: sqlite3.Connection, files: Hashable, since: float, look: Callable[[], Refreshed]
    ) -> Refreshed:
        """Call `look`, unless a look at the same `files` has begun since this time. One under way is waited for."""
        with self._looking.setdefault(files, threading.Lock()):
            last = self._looks.get(files)
            if last and last.began > since:
                return last.result
            began = time.monotonic()
            result = look()
            with self._lock:
                is_current_index = connection in self._lent
                if is_current_index and not result.unfinished:
                    self._looks[files] = _Look(began, result)
            return result

    def close(self) -> None:
        """Close the idle connections. The others are closed when they come back."""
        with self._lock:
            self._start_over()

    def _start_over(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._lent.clear()
        self._looks.clear()


def _connect_to_keep(path: Path) -> sqlite3.Connection:
    """A large cache pays only for a connection that is kept."""
    connection = database.connect(path)
    connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    return connection


def _identity_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
