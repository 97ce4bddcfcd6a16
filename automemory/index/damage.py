"""Tells a damaged index from every other cause of an SQL error.

A rebuild costs all the vectors. It does not help against a busy or full disk, or against a mistake in our own SQL.
"""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from automemory.index import schema

# Each of these also stands for the longer names that start with it, such as SQLITE_CORRUPT_VTAB.
_CORRUPT = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_BUSY = ("SQLITE_BUSY", "SQLITE_LOCKED")
_UNUSABLE_DISK = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
# Python raises this one itself, so it has no code.
_UNDECODABLE_TEXT = "Could not decode to UTF-8"


class WrongSchemaError(sqlite3.DatabaseError):
    """The database does not have the tables of this version."""


def is_busy(error: sqlite3.Error) -> bool:
    """Whether another connection was in the way."""
    return _code(error).startswith(_BUSY)


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the error alone shows that the index is damaged."""
    if isinstance(error, WrongSchemaError):
        return True
    return _code(error).startswith(_CORRUPT) or str(error).startswith(_UNDECODABLE_TEXT)


def is_ambiguous(error: sqlite3.Error) -> bool:
    """Whether either the statement or the database may be at fault, as with "no such column"."""
    return not is_damage(error) and not _code(error).startswith(_BUSY + _UNUSABLE_DISK)


def is_damaged(database: sqlite3.Connection) -> bool:
    """Examine the database itself. This reads all of it, so it is only done after an ambiguous error."""
    try:
        if not _has_our_tables(database):
            return True
        # The full-text table reads its own settings only when it is searched.
        database.execute("SELECT rowid FROM words WHERE words MATCH 'probe' LIMIT 1").fetchall()
        verdict: str = database.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        # These statements are known to be right, so an ambiguous error is the database's fault.
        return is_damage(error) or is_ambiguous(error)
    return verdict != "ok"


def set_aside(path: Path) -> None:
    """Make room for a new index. The last damaged file is kept, for a bug report."""
    with suppress(FileNotFoundError):
        os.replace(path, f"{path}.damaged")
    for ending in ("-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


def _has_our_tables(database: sqlite3.Connection) -> bool:
    with closing(sqlite3.connect(":memory:")) as new:
        schema.upgrade(new)
        tables = new.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return all(_columns(database, table) == _columns(new, table) for (table,) in tables)


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def _code(error: sqlite3.Error) -> str:
    return getattr(error, "sqlite_errorname", "")
