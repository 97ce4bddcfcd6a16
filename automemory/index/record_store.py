"""Keeps the rows of each indexed file in SQLite. `keywords.py` has the questions that are asked of them."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from automemory.index.connection import remembered
from automemory.index.damage import WrongSchemaError
from automemory.index.rows import Row

# Takes a JSON list as its one parameter, so that a list of any length fits one statement.
IN_LIST = "IN (SELECT value FROM json_each(?))"
_COLUMNS = ", ".join("count" if field == "occurrences" else field for field in Row._fields)
_INSERT_RECORD = f"INSERT INTO records VALUES ({', '.join('?' * len(Row._fields))})"
# The low bits of a row's number count within its scope. The high bits are the scope's number.
_ROW_BITS = 32
_ROWS_PER_SCOPE = 1 << _ROW_BITS
_LAST_CHARACTER = "\U0010ffff"


class PlacedRow(NamedTuple):
    """Enough of a row to move it within its file. It is far quicker to read than a whole one."""

    row: int
    id: str
    kind: str
    line: int
    text: str


class FileState(NamedTuple):
    """A file as it was when it was indexed."""

    stamp: str  # changes with the file, and can be had without reading it
    hash: str
    problem: str | None = None


class RecordStore:
    """The indexed files of every scope, and their rows."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def files(self, scope: str, outside: Sequence[str] = ()) -> dict[str, FileState]:
        """The state of each indexed file of a scope, by its path, without those in the folders `outside`."""
        rows = self._of_files("path, stamp, hash, problem", scope, outside)
        return {path: FileState(stamp, digest, problem) for path, stamp, digest, problem in rows}

    def stamps(self, scope: str, outside: Sequence[str] = ()) -> dict[str, str | None]:
        """The stamp of each of those files, or None if it has a problem. This is quicker than `files`."""
        return dict(self._of_files("path, CASE WHEN problem IS NULL THEN stamp END", scope, outside))

    def undated_files(self, scope: str, outside: Sequence[str] = ()) -> dict[str, FileState]:
        """As `files`, without the many whose name is a day."""
        is_dated = "path GLOB '*/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].md' AND path NOT GLOB '*/.learnings/*'"
        rows = self._of_files("path, stamp, hash, problem", scope, outside, condition=f"NOT ({is_dated})")
        return {path: FileState(*state) for path, *state in rows}

    def paths_with_hash(self, scope: str, digest: str) -> list[str]:
        """The files of a scope that were indexed with this hash."""
        rows = self.database.execute("SELECT path FROM files WHERE scope = ? AND hash = ?", (scope, digest))
        return [path for (path,) in rows]

    def scopes(self) -> list[str]:
        """The scopes that have indexed files."""
        return [scope for (scope,) in self.database.execute("SELECT DISTINCT scope FROM files")]

    def put(self, scope: str, path: str, state: FileState | None, rows: list[Row], first_line: int = 0) -> None:
        """Make these the file's rows from a line on, writing only those that differ. With no state, it is gone."""
        stored = self._rows("path = ? AND scope = ? AND line >= ?", path, scope, first_line)
        unmatched = {row.content: row for row in stored}
        new = []
        for row in rows:
            if unmatched.pop(row.content, None) is None:
                new.append(row)
        self._delete_rows(scope, list(unmatched.values()))
        if new:
            self._insert_rows(scope, new)

        if state is None:
            self.database.execute("DELETE FROM files WHERE scope = ? AND path = ?", (scope, path))
            self.database.execute("DELETE FROM embedded WHERE scope = ? AND path = ?", (scope, path))
            return
        self._put_state(scope, path, state)

    def state_of(self, scope: str, path: str) -> FileState | None:
        """The state of one file, if it is indexed."""
        query = "SELECT stamp, hash, problem FROM files WHERE scope = ? AND path = ?"
        state = self.database.execute(query, (scope, path)).fetchone()
        return FileState(*state) if state else None

    def layout(self, scope: str, path: str) -> list[PlacedRow]:
        """A file's rows, from the top."""
        query = "SELECT row, id, kind, line, text FROM records WHERE path = ? AND scope = ? ORDER BY line"
        return list(map(PlacedRow._make, self.database.execute(query, (path, scope))))

    def move(self, scope: str, path: str, state: FileState, new_lines: dict[int, int | None], added: list[Row]) -> None:
        """Give a file's rows, by their numbers, other lines, and add some. A row with None is gone."""
        gone = [row for row, line in new_lines.items() if line is None]
        self._delete_rows(scope, self._rows(f"row {IN_LIST}", json.dumps(gone)))
        self.database.executemany("UPDATE records SET line = ?2 WHERE row = ?1 AND line != ?2", new_lines.items())
        self._insert_rows(scope, added)
        self._put_state(scope, path, state)

    def kinds_above(self, scope: str, path: str, line: int) -> dict[str, str]:
        """The kind of each record above a line of a file, by its id."""
        query = "SELECT id, kind FROM records WHERE path = ? AND scope = ? AND line < ?"
        return dict(self.database.execute(query, (path, scope, line)))

    def has_file(self, scope: str, path: str, digest: str) -> bool:
        """Whether a file was indexed when its content had this hash."""
        query = "SELECT count(*) FROM files WHERE scope = ? AND path = ? AND hash = ?"
        return bool(self._count(query, scope, path, digest))

    def extend(self, scope: str, path: str, state: FileState, rows: list[Row]) -> None:
        """Add the messages that were appended to a file. Their positions go on from those that are stored."""
        last_position = "SELECT coalesce(max(position), 0) FROM records WHERE thread = ?"
        placed = [row._replace(position=row.position + self._count(last_position, row.thread)) for row in rows]
        self._insert_rows(scope, placed)
        newest = max(row.epoch or 0 for row in rows)
        self.database.execute(
            """
            UPDATE files SET stamp = ?, hash = ?, records = records + ?, newest = max(coalesce(newest, 0), ?)
            WHERE scope = ? AND path = ?
            """,
            (state.stamp, state.hash, len(rows), newest, scope, path),
        )

    def size(self, scopes: Sequence[str]) -> int:
        """How many records these scopes hold."""
        return self._count(f"SELECT total(size) FROM scopes WHERE scope {IN_LIST}", json.dumps(scopes))

    def _put_state(self, scope: str, path: str, state: FileState) -> None:
        summary = "SELECT ?1, ?2, ?3, ?4, ?5, count(*), max(epoch) FROM records WHERE scope = ?1 AND path = ?2"
        self.database.execute(f"REPLACE INTO files {summary}", (scope, path, *state))

    def _of_files(self, columns: str, scope: str, outside: Sequence[str], condition: str = "true") -> Iterator[Any]:
        """Reads only the ranges of paths between the folders `outside`."""
        query = f"SELECT {columns} FROM files WHERE scope = ? AND path >= ? AND path < ? AND {condition}"
        start = ""
        for folder in sorted(f"{folder}/" for folder in outside):
            yield from self.database.execute(query, (scope, start, folder))
            start = folder + _LAST_CHARACTER
        yield from self.database.execute(query, (scope, start, _LAST_CHARACTER))

    def _delete_rows(self, scope: str, rows: list[Row]) -> None:
        self.database.executemany(
            "INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", [(row.row, row.terms) for row in rows]
        )
        self.database.executemany("DELETE FROM records WHERE row = ?", [(row.row,) for row in rows])
        self.database.execute("UPDATE scopes SET size = size - ? WHERE scope = ?", (len(rows), scope))
        # The same text may be elsewhere, or come back in another file, so its vector is not removed yet.
        self.database.executemany(
            "UPDATE stored SET doubtful = 1 WHERE key = ? AND scope = ?", [(row.vector, scope) for row in rows]
        )

    def _insert_rows(self, scope: str, rows: list[Row]) -> None:
        self.database.execute("INSERT OR IGNORE INTO scopes (scope) VALUES (?)", (scope,))
        self.database.execute("UPDATE scopes SET size = size + ? WHERE scope = ?", (len(rows), scope))
        numbered = list(enumerate(rows, self._next_row_number(scope)))
        self.database.executemany(_INSERT_RECORD, [(number, *row.content) for number, row in numbered])
        self.database.executemany(
            "INSERT INTO words (rowid, terms) VALUES (?, ?)", [(number, row.terms) for number, row in numbered]
        )

    def _next_row_number(self, scope: str) -> int:
        [scope_number] = self._scope_numbers([scope])
        start = scope_number * _ROWS_PER_SCOPE
        query = "SELECT max(row) FROM records WHERE row BETWEEN ? AND ?"
        last_used: int | None = self.database.execute(query, (start, start + _ROWS_PER_SCOPE - 1)).fetchone()[0]
        return (last_used or start) + 1

    def _rows(self, condition: str, *values: object) -> list[Row]:
        return list(self._each_row(condition, *values))

    def _many_rows(self, condition: str, *values: object) -> list[Row]:
        """As `_rows` in no order, and in one step. Each step hands the interpreter to a server's other threads."""
        query = f"SELECT json_group_array(json_array({_COLUMNS})) FROM records WHERE {condition}"
        [as_json] = self.database.execute(query, values).fetchone()
        return list(map(Row._make, json.loads(as_json)))

    def _each_row(self, condition: str, *values: object) -> Iterator[Row]:
        with closing(self.database.execute(f"SELECT * FROM records WHERE {condition}", values)) as cursor:
            if len(cursor.description) != len(Row._fields):
                raise WrongSchemaError(f"the table of records has {len(cursor.description)} columns")
            yield from map(Row._make, cursor)

    def _count(self, query: str, *values: object) -> int:
        return int(self.database.execute(query, values).fetchone()[0])

    def _scope_numbers(self, scopes: Sequence[str]) -> list[int]:
        return self._remembered_column(f"SELECT number FROM scopes WHERE scope {IN_LIST}", json.dumps(scopes))

    def _remembered_rows(self, condition: str, *values: object) -> list[Row]:
        """As `_rows`, which are read again only after a change to the index."""
        return list(remembered(self.database, (condition, values), lambda: self._rows(condition, *values)))

    def _remembered_column(self, query: str, *values: object) -> list[Any]:
        """The values of a query of one column, which is run again only after a change to the index."""

        def run() -> list[Any]:
            return [value for (value,) in self.database.execute(query, values)]

        return list(remembered(self.database, (query, values), run))

    def _in_scopes(self, scopes: Sequence[str]) -> str:
        """A condition that holds for these scopes' rows, in `records` and in `words` alike."""
        numbers = ", ".join(map(str, self._scope_numbers(scopes)))
        return f"rowid >> {_ROW_BITS} IN ({numbers})"
