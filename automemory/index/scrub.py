"""Leaves no byte of deleted rows in the index's file, its search structures or its write-ahead log."""

import os
import sqlite3
from pathlib import Path

from automemory.errors import AutomemoryError


def scrub(database: sqlite3.Connection, path: Path, query: str) -> None:
    """Scrub the index at `path`. Raises AutomemoryError if something may remain."""
    if not _is_on_disk(database):
        is_hidden = path.parent.is_dir() and not os.access(path.parent, os.X_OK)
        if is_hidden or os.path.lexists(path):
            raise AutomemoryError(
                f"{path}: cannot be written, so it may still hold the text. Make it writable, or delete its folder."
            )
        return
    database.executescript("""
        DELETE FROM vectors WHERE key NOT IN (SELECT vector FROM records);
        INSERT INTO words (words) VALUES ('optimize');
        VACUUM;
    """)
    _empty_log(database, path)


def _is_on_disk(database: sqlite3.Connection) -> bool:
    """A call that cannot open the index works with one in memory."""
    _number, _name, file = database.execute("PRAGMA database_list").fetchone()
    return bool(file)


def _empty_log(database: sqlite3.Connection, path: Path) -> None:
    was_blocked, *_pages = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if was_blocked:
        raise AutomemoryError(f"{path}: another program is reading it, so it may still hold the text. Close that one.")
