"""Puts the current fact in the place of a hit that it has superseded, and before one that it may have changed."""

from collections.abc import Iterator

from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.recall.hits import Hit
from automemory.records import Kind, Role, Status

_OUTDATED_PENALTY = 0.01  # in points; just enough to follow the current fact


def current_first(hits: list[Hit], index: KeywordIndex, scopes: list[str], *, keep_outdated: bool) -> list[Hit]:
    """A superseded fact, the message that stated it and the reply to that all give way to the current fact."""
    first_by_id: dict[str, Hit] = {}
    for hit in _with_current_facts(hits, index, scopes, keep_outdated):
        first_by_id.setdefault(hit.row.id, hit)
    return list(first_by_id.values())


def _with_current_facts(hits: list[Hit], index: KeywordIndex, scopes: list[str], keep_outdated: bool) -> Iterator[Hit]:
    successors = _Successors(index.superseded(scopes), hits)

    def current_rows(ids: list[str]) -> Iterator[Row]:
        for entry_id in ids:
            found = index.with_id(successors.last_of(entry_id), scopes)
            if found and found[0].status != Status.SUPERSEDED:
                yield found[0]

    for hit in hits:
        name = successors.name_of(hit.row)
        is_outdated = successors.is_superseded(name)
        rows = list(current_rows([name] if is_outdated else successors.newer_ids(name)))
        for row in rows:
            for newer in current_rows(_newer_ids(row)):
                yield hit._replace(row=newer)
            yield hit._replace(row=row)
        if not (rows or is_outdated):
            yield hit
        elif keep_outdated or not is_outdated:
            yield hit._replace(points=hit.points - _OUTDATED_PENALTY)


def _newer_ids(current: Row) -> list[str]:
    """The statements that may have changed a current entry, latest first."""
    return (current.successor or "").split()[::-1]


class _Successors:
    """Knows which rows state a superseded fact, and what has taken its place."""

    def __init__(self, superseded: list[Row], hits: list[Hit]) -> None:
        self._longest_chain = len(superseded)
        # A superseded entry is known here by its id, and each message that stated it by its key.
        self._successor_ids: dict[str, str | None] = {}
        for entry in superseded:
            self._successor_ids |= dict.fromkeys([entry.id, *entry.keys.split()], entry.successor)
        self._newer_ids: dict[str, list[str]] = {}
        for entry in (hit.row for hit in hits):
            if entry.successor and entry.status != Status.SUPERSEDED:
                self._newer_ids |= dict.fromkeys([entry.id, *entry.keys.split()], _newer_ids(entry))
        self._outdated_keys = {
            (hit.row.thread, hit.row.position): hit.row.keys
            for hit in hits
            if hit.row.keys in self._successor_ids or hit.row.keys in self._newer_ids
        }

    def is_superseded(self, name: str) -> bool:
        """Whether this is the id of a superseded entry, or the key of a message that stated it."""
        return name in self._successor_ids

    def newer_ids(self, name: str) -> list[str]:
        """The statements that may have changed a current entry, which is known by its id or by a key."""
        return self._newer_ids.get(name, [])

    def last_of(self, name: str) -> str:
        """The id at the end of a chain of successors."""
        for _ in range(self._longest_chain):  # The steps are counted, since an edit by hand can close a circle.
            name = self._successor_ids.get(name) or name
        return name

    def name_of(self, row: Row) -> str:
        """An entry's id, or a message's key. The assistant's reply to an outdated message goes by that one's key."""
        if row.kind != Kind.LOG:
            return row.id
        replied_to = self._outdated_keys.get((row.thread, row.position - 1))
        if replied_to and row.origin == Role.ASSISTANT:
            return replied_to
        return row.keys
