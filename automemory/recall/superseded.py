"""Puts the current fact in the place of a hit that it has superseded."""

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
    for hit in hits:
        current_id = successors.current_id(hit.row)
        if current_id is None:
            yield hit
            continue
        found = index.with_id(current_id, scopes)
        if found and found[0].status != Status.SUPERSEDED:
            yield hit._replace(row=found[0])
        if keep_outdated:
            yield hit._replace(points=hit.points - _OUTDATED_PENALTY)


class _Successors:
    """Knows which rows state a superseded fact, and what has taken its place."""

    def __init__(self, superseded: list[Row], hits: list[Hit]) -> None:
        self._longest_chain = len(superseded)
        # A superseded entry is known here by its id, and each message that stated it by its key.
        self._successor_ids: dict[str, str | None] = {}
        for entry in superseded:
            self._successor_ids |= dict.fromkeys([entry.id, *entry.keys.split()], entry.successor)
        self._outdated_keys = {
            (hit.row.thread, hit.row.position): hit.row.keys for hit in hits if hit.row.keys in self._successor_ids
        }

    def current_id(self, row: Row) -> str | None:
        """The id at the end of the row's chain of successors, or None if the row is not out of date."""
        name = self._name_of(row)
        if name not in self._successor_ids:
            return None
        for _ in range(self._longest_chain):  # The steps are counted, since an edit by hand can close a circle.
            name = self._successor_ids.get(name) or name
        return name

    def _name_of(self, row: Row) -> str:
        """The assistant's reply to an outdated message goes by the key of that message."""
        if row.kind != Kind.LOG:
            return row.id
        replied_to = self._outdated_keys.get((row.thread, row.position - 1))
        if replied_to and row.origin == Role.ASSISTANT:
            return replied_to
        return row.keys
