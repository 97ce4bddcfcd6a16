"""The keyword index: records in SQLite, found through FTS5."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from automemory.index.record_store import IN_LIST, RecordStore
from automemory.index.rows import Row
from automemory.index.schema import IS_ENTRY
from automemory.records import CLOSED, ENTRY_KINDS, EntryFilter, Status, message_id

_MIN_LINES_OF_SPEAKER = 3


class KindCount(NamedTuple):
    """How many records of one kind a scope holds."""

    scope: str
    kind: str
    records: int


class KeywordIndex(RecordStore):
    """Finds records. A `between` is a first and a last time, in seconds since the epoch."""

    def unembedded(self, scopes: Sequence[str]) -> int:
        """How many records of these scopes have a vector in no store."""
        not_stored = "NOT EXISTS (SELECT 1 FROM stored WHERE key = vector AND scope = records.scope)"
        return self._count(f"SELECT count(*) FROM records WHERE {self._in_scopes(scopes)} AND {not_stored}")

    def counts(self, scopes: Sequence[str]) -> list[KindCount]:
        """How many records of each kind each of these scopes holds."""
        query = f"SELECT scope, kind, count(*) FROM records WHERE {self._in_scopes(scopes)} GROUP BY scope, kind"
        return list(map(KindCount._make, self.database.execute(query)))

    def frequencies(self, terms: Iterable[str], scopes: Sequence[str], most: int) -> dict[str, int]:
        """In how many of these scopes' records each term occurs, counting no further than `most`."""
        matches = f"SELECT 1 FROM words WHERE words MATCH ? AND {self._in_scopes(scopes)} LIMIT {most}"
        return {term: self._count(f"SELECT count(*) FROM ({matches})", _any_of([term])) for term in terms}

    def speakers(self, terms: Sequence[str], scopes: Sequence[str]) -> list[str]:
        """Those of the terms that name someone who has spoken a few times."""
        lines = f"SELECT 1 FROM records WHERE name = ? AND scope {IN_LIST} LIMIT {_MIN_LINES_OF_SPEAKER}"
        query = f"SELECT count(*) FROM ({lines})"
        return [term for term in terms if self._count(query, term, json.dumps(scopes)) == _MIN_LINES_OF_SPEAKER]

    def matching(
        self, terms: Sequence[str], scopes: Sequence[str], limit: int, between: Sequence[float] = ()
    ) -> list[Row]:
        """The best rows by BM25, optionally only those written between two times."""
        if not terms:
            return []
        allowed = self._in_scopes(scopes)
        if between:
            # The plus keeps SQLite from running the full-text query once for each row of the period.
            allowed += " AND +rowid IN (SELECT row FROM records WHERE epoch BETWEEN ? AND ?)"
        best = f"SELECT rowid FROM words WHERE words MATCH ? AND {allowed} ORDER BY bm25(words) LIMIT ?"
        return self._many_rows(f"row IN ({best})", _any_of(terms), *between, limit)

    def written(self, between: Sequence[float], scopes: Sequence[str], limit: int) -> list[Row]:
        """The newest rows between two times."""
        condition = f"epoch BETWEEN ? AND ? AND {self._in_scopes(scopes)}"
        return self._rows(f"{condition} ORDER BY epoch DESC LIMIT ?", *between, limit)

    def with_vectors(self, keys: Sequence[str], scopes: Sequence[str]) -> list[Row]:
        """The newest row for each vector."""
        newest = f"SELECT max(row) FROM records WHERE vector {IN_LIST} AND {self._in_scopes(scopes)} GROUP BY vector"
        return self._many_rows(f"row IN ({newest})", json.dumps(keys))

    def around(self, rows: Iterable[Row], distance: int) -> list[Row]:
        """The log lines just before and after these, in their conversations."""
        known = {(row.thread, row.position) for row in rows if row.thread}
        nearby = set()
        for thread, position in known:
            for neighbour in range(position - distance, position + distance + 1):
                nearby.add((thread, neighbour))
        pairs = "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)"
        return self._many_rows(f"(thread, position) IN ({pairs})", json.dumps(list(nearby - known)))

    def superseded(self, scopes: Sequence[str]) -> list[Row]:
        """The entries that another one has replaced."""
        return self._rows(f"status = 'superseded' AND scope {IN_LIST}", json.dumps(scopes))

    def entries(self, scopes: Sequence[str]) -> list[Row]:
        """Every entry, archived ones too, newest first."""
        condition = f"{IS_ENTRY} AND scope {IN_LIST} ORDER BY epoch DESC, row DESC"
        return self._remembered_rows(condition, json.dumps(scopes))

    def with_standing(self, scopes: Sequence[str]) -> list[Row]:
        """The entries that are pinned or unpinned, or are standing rules, oldest first."""
        return self._remembered_rows(f"standing != '' AND scope {IN_LIST} ORDER BY epoch, id", json.dumps(scopes))

    def entry_vectors(self, scopes: Sequence[str]) -> list[str]:
        """The key of each entry's vector."""
        query = f"SELECT vector FROM records WHERE {IS_ENTRY} AND scope {IN_LIST}"
        return self._remembered_column(query, json.dumps(scopes))

    def entries_with_vectors(self, keys: Sequence[str], scopes: Sequence[str]) -> list[Row]:
        """The entries that have these vectors. The message that an entry came from often has the same one."""
        return self._rows(
            f"vector {IN_LIST} AND +kind NOT IN ('log', 'note') AND {self._in_scopes(scopes)}", json.dumps(keys)
        )

    def message_vectors(self, keys: Iterable[str], scopes: Sequence[str]) -> list[str]:
        """The keys of the vectors of the messages that have these keys."""
        ids = json.dumps([message_id(key) for key in keys])
        query = f"SELECT vector FROM records WHERE id {IN_LIST} AND {self._in_scopes(scopes)}"
        return self._remembered_column(query, ids)

    def has_errors_to_archive(self, scope: str, old: float) -> bool:
        """Whether a scope has a live error that is resolved, or that a tool first showed before the time `old`."""
        due = "kind = 'error' AND NOT archived AND (status = 'resolved' OR (origin = 'tool' AND epoch < ?))"
        return bool(self._rows(f"{IS_ENTRY} AND scope = ? AND {due} LIMIT 1", scope, old))

    def with_fixes(self, scopes: Sequence[str]) -> list[Row]:
        """The errors that say how they were fixed, newest first."""
        fixed = "kind = 'error' AND (text LIKE '%Fix: %' OR text LIKE '%Resolution: %')"
        return self._rows(f"{IS_ENTRY} AND scope {IN_LIST} AND {fixed} ORDER BY epoch DESC", json.dumps(scopes))

    def conversation(self, scope: str, session: str) -> list[Row]:
        """The lines of a conversation, in order."""
        return self._rows("kind = 'log' AND scope = ? AND session = ? ORDER BY epoch, line", scope, session)

    def newest_of_conversation(self, scopes: Sequence[str], session: str, limit: int) -> list[Row]:
        """The last lines of a conversation, in whichever of these scopes it was held."""
        condition = f"kind = 'log' AND session = ? AND {self._in_scopes(scopes)}"
        return self._rows(f"{condition} ORDER BY +epoch DESC LIMIT ?", session, limit)

    def spoken(self, scope: str, between: Sequence[float]) -> list[Row]:
        """The lines of every conversation between two times."""
        return self._rows("epoch BETWEEN ? AND ? AND kind = 'log' AND +scope = ? AND session NOT NULL", *between, scope)

    def episodes(self, scopes: Sequence[str], between: Sequence[float]) -> list[Row]:
        """The episodes that began between two times, newest first."""
        # "." is the character after "-". The plus has SQLite go by the ids, which are far fewer than the times.
        wanted = f"id > 'episode-' AND id < 'episode.' AND +epoch BETWEEN ? AND ? AND {self._in_scopes(scopes)}"
        return self._rows(f"{wanted} GROUP BY id ORDER BY epoch DESC, line DESC", *between)

    def last_spoken(self, scope: str, session: str, between: Sequence[float]) -> list[Row]:
        """The last line of a conversation between two times, if there is one."""
        spoken = "epoch BETWEEN ? AND ? AND kind = 'log' AND scope = ? AND session = ?"
        return self._rows(f"{spoken} ORDER BY epoch DESC, line DESC LIMIT 1", *between, scope, session)

    def containing(self, text: str, scopes: Sequence[str], limit: int) -> list[Row]:
        """The newest rows that hold the text, whatever the case of its ASCII letters."""
        condition = f"instr(lower(text), lower(?)) AND {self._in_scopes(scopes)}"
        return self._rows(f"{condition} ORDER BY epoch DESC, path, line LIMIT ?", text, limit)

    def with_id(self, record_id: str, scopes: Sequence[str]) -> list[Row]:
        """The row with this id or, failing that, those whose heading has it: their ids add a suffix to it."""
        allowed = self._in_scopes(scopes)
        exact = self._rows(f"id = ? AND {allowed} ORDER BY archived LIMIT 1", record_id)
        if exact:
            return exact
        # A suffix starts with ".", and "/" is the next character.
        return self._rows(f"id > ? AND id < ? AND {allowed} GROUP BY id", f"{record_id}.", f"{record_id}/")

    def listed(self, scopes: Sequence[str], kinds: Sequence[str]) -> Iterator[Row]:
        """Every row of these kinds, newest first. Each is read only when it is asked for."""
        condition = f"kind {IN_LIST} AND scope {IN_LIST}"
        if set(kinds).issubset(ENTRY_KINDS):
            condition += f" AND {IS_ENTRY}"
        return self._each_row(f"{condition} ORDER BY epoch DESC, row DESC", json.dumps(kinds), json.dumps(scopes))

    def files_with_entries(self, scope: str, kinds: Sequence[str]) -> list[str]:
        """The paths of the files that hold an entry of one of these kinds."""
        query = f"SELECT DISTINCT +path FROM records WHERE {IS_ENTRY} AND scope = ? AND kind {IN_LIST}"
        return [path for (path,) in self.database.execute(query, (scope, json.dumps(kinds)))]

    def entry_page(self, scopes: Sequence[str], wanted: EntryFilter, start: int, size: int) -> list[Row]:
        """Some of the entries that pass a filter, newest first, without reading the others."""
        condition, values = _entry_condition(scopes, wanted)
        order = "ORDER BY epoch DESC, row DESC"
        numbers = f"SELECT row FROM records WHERE {condition} {order} LIMIT ? OFFSET ?"
        return self._rows(f"row IN ({numbers}) {order}", *values, size, start)

    def count_entries(self, scopes: Sequence[str], wanted: EntryFilter) -> int:
        """How many entries pass a filter."""
        condition, values = _entry_condition(scopes, wanted)
        return self._count(f"SELECT count(*) FROM records WHERE {condition}", *values)

    def entries_by_day(self, scopes: Sequence[str], since: float) -> dict[str, int]:
        """How many entries were logged on each local day, such as `2026-01-31`, since a time."""
        condition, values = _entry_condition(scopes, EntryFilter())
        day = "date(epoch, 'unixepoch', 'localtime')"
        query = f"SELECT {day}, count(*) FROM records WHERE {condition} AND +epoch >= ? GROUP BY 1"
        return dict(self.database.execute(query, (*values, since)))

    def replaced_by(self, row: Row) -> list[Row]:
        """The entries that this one has superseded."""
        return self._rows("status = 'superseded' AND scope = ? AND successor = ?", row.scope, row.id)

    def next_entry_line(self, row: Row) -> int | None:
        """The line on which the next entry of the same file starts, if there is one."""
        query = f"SELECT min(line) FROM records WHERE path = ? AND line > ? AND {IS_ENTRY}"
        line: int | None = self.database.execute(query, (row.path, row.line)).fetchone()[0]
        return line

    def said_before(self, line: Row, origin: str, since: float) -> list[Row]:
        """The last thing that one side said before a line of a conversation, if that was since a time."""
        spoken = "epoch BETWEEN ? AND ? AND kind = 'log' AND +scope = ? AND session IS ? AND origin = ?"
        condition = f"{spoken} AND (epoch, line) < (?, ?) ORDER BY epoch DESC, line DESC LIMIT 1"
        return self._rows(condition, since, line.epoch, line.scope, line.session, origin, line.epoch, line.line)


def _entry_condition(scopes: Sequence[str], wanted: EntryFilter) -> tuple[str, list[object]]:
    """The condition for the entries that pass a filter, and its parameters."""
    conditions = [IS_ENTRY, f"scope {IN_LIST}", f"kind {IN_LIST}"]
    values: list[object] = [json.dumps(scopes), json.dumps([wanted.kind] if wanted.kind else ENTRY_KINDS)]
    if wanted.status == Status.PENDING:
        conditions.append(f"coalesce(status, '') NOT {IN_LIST}")
        values.append(json.dumps(CLOSED))
    elif wanted.status:
        conditions.append("status = ?")
        values.append(wanted.status)
    for word in wanted.words.split():
        conditions.append("instr(lower(id || ' ' || text), lower(?))")
        values.append(word)
    return " AND ".join(conditions), values


def _any_of(terms: Iterable[str]) -> str:
    """An FTS5 query. Terms are letters and digits only, so in quotes none can be search syntax."""
    return " OR ".join(f'"{term}"' for term in terms)
