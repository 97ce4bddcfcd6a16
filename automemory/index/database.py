"""The SQLite file of the index. It is disposable: a later version's, or a damaged one, is set aside."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from automemory.index import schema
from automemory.index.connection import Connection
from automemory.index.damage import WrongSchemaError, is_ambiguous, is_busy

_OWNER_ONLY = 0o700
_BUSY_SECONDS = 60
_PRAGMAS = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON"
_JOURNAL_MODE_ATTEMPTS = 200
_JOURNAL_MODE_PAUSE_SECONDS = 0.05


def connect(path: Path | None) -> sqlite3.Connection:
    """Open the index, creating it if need be. With no path it is in memory."""
    if path:
        path.parent.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)
    database = sqlite3.connect(
        path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=Connection
    )
    try:
        _prepare(database)
    except sqlite3.Error as error:
        database.close()
        if is_ambiguous(error):  # These statements work on any empty database, and on any of ours.
            raise WrongSchemaError(str(error)) from error
        raise
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Take the write lock at once. Commit at the end, or roll back on an exception."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def _prepare(database: sqlite3.Connection) -> None:
    version = schema.stored_version(database)
    if not 0 <= version <= schema.VERSION:
        raise WrongSchemaError(f"the index has version {version}")
    database.executescript(_PRAGMAS)
    if version == schema.VERSION:
        return
    _use_write_ahead_log(database)
    with transaction(database):
        schema.upgrade(database)  # It reads the version again, since another process may have been faster.


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    # Changing the journal mode does not wait for other processes by itself.
    for _ in range(_JOURNAL_MODE_ATTEMPTS):
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
            time.sleep(_JOURNAL_MODE_PAUSE_SECONDS)
