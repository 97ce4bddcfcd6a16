"""Leaves no byte of deleted rows in the index's file, its search structures or its write-ahead log."""

import os
import sqlite3
import subprocess
import sys
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.index import slack

_MILLISECONDS = 1000


def scrub(database: sqlite3.Connection, path: Path) -> None:
    """Scrub the index at `path`. Raises AutomemoryError if something may remain."""
    if not _is_on_disk(database):
        is_hidden = path.parent.is_dir() and not os.access(path.parent, os.X_OK)
        if is_hidden or os.path.lexists(path):
            raise _failure(path, "it cannot be opened. Make it writable, or delete its folder.")
        return
    # The full-text table keeps the words of a deleted row until it is merged.
    database.executescript("""
        DELETE FROM vectors WHERE key NOT IN (SELECT vector FROM records);
        INSERT INTO words (words) VALUES ('optimize');
    """)
    [busy_milliseconds] = database.execute("PRAGMA busy_timeout").fetchone()
    command = [sys.executable, "-I", "-S", slack.__file__, str(path), str(busy_milliseconds / _MILLISECONDS)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode == slack.BUSY:
        raise _failure(path, "another program is reading it. Close that one.")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or "the scrubbing was killed"
        raise _failure(path, f"{cause}. Its folder is safe to delete.")


def _is_on_disk(database: sqlite3.Connection) -> bool:
    """A call that cannot open the index works with one in memory."""
    _number, _name, file = database.execute("PRAGMA database_list").fetchone()
    return bool(file)


def _failure(path: Path, reason: str) -> AutomemoryError:
    return AutomemoryError(f"{path} may still hold the text: {reason}")
