"""Overwrites the unused middle of each page of an SQLite file. It runs as a script, with the file as its argument.

`secure_delete` overwrites a deleted row, but not the copies that were left behind when the row moved within its page.
`VACUUM` removes those by writing the whole file three times. This reads it once, and writes to a few pages.

It is a process of its own because closing a file drops every lock that the process holds on it, SQLite's included.
The layout of a page is described at https://sqlite.org/fileformat.html#b_tree_pages.
"""

import mmap
import os
import sqlite3
import struct
import sys
from contextlib import closing

BUSY = 3  # the exit code if other programs were in the way
_ATTEMPTS = 20
# A page's type, the number of its cells, and where their content starts.
_HEADER = struct.Struct(">BxxHH")
# By the type of page: the two interior ones, and the two leaves. Any other page starts with a page's number.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_POINTER_BYTES = 2
_LARGEST_PAGE = 65536  # which a header writes as 0


def wipe(path: str, busy_seconds: float) -> bool:
    """Overwrite the slack, and empty the write-ahead log. Returns False if other programs were in the way."""
    # The file is closed last, when the connection no longer needs its locks.
    with open(path, "r+b") as file, closing(sqlite3.connect(path, busy_seconds, isolation_level=None)) as database:
        if not _lock_with_empty_log(database, path):
            return False
        [page_bytes] = database.execute("PRAGMA page_size").fetchone()
        _zero_slack(file.fileno(), page_bytes)
        # A commit makes the other connections drop the pages that they have cached, and might write back.
        [version] = database.execute("PRAGMA user_version").fetchone()
        database.execute(f"PRAGMA user_version = {version}")
        database.execute("COMMIT")
    return True


def _lock_with_empty_log(database: sqlite3.Connection, path: str) -> bool:
    """While we hold the write lock and the log is empty, the file has every page and nobody else changes it."""
    log = f"{path}-wal"
    for _ in range(_ATTEMPTS):
        was_blocked, *_pages = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if was_blocked:
            return False
        database.execute("BEGIN IMMEDIATE")
        if not (os.path.exists(log) and os.path.getsize(log)):
            return True
        database.execute("ROLLBACK")
    return False


def _zero_slack(file: int, page_bytes: int) -> None:
    """The first page holds only the schema, and is left alone."""
    zeros = bytes(page_bytes)
    with mmap.mmap(file, 0, access=mmap.ACCESS_READ) as content:
        for page in range(page_bytes, len(content), page_bytes):
            kind, cells, cells_start = _HEADER.unpack_from(content, page)
            if kind not in _HEADER_BYTES:
                continue
            start = page + _HEADER_BYTES[kind] + cells * _POINTER_BYTES
            slack = content[start : page + min(cells_start or _LARGEST_PAGE, page_bytes)]
            if not zeros.startswith(slack):
                os.pwrite(file, zeros[: len(slack)], start)
    os.fsync(file)


if __name__ == "__main__":
    sys.exit(0 if wipe(os.path.realpath(sys.argv[1]), float(sys.argv[2])) else BUSY)
