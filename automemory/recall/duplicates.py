"""Leaves one hit for each thing that was said."""

from collections.abc import Iterable, Iterator

from automemory.index.rows import Row
from automemory.recall.hits import Hit
from automemory.records import Kind
from automemory.scopes import GLOBAL
from automemory.text.gist import gist
from automemory.text.terms import negated

_KEY_CHARS = 12
_MIN_SAME_SHARE = 0.85


def distinct(hits: list[Hit]) -> Iterator[Hit]:
    """The first hit for each thing said. An entry stands in for the message that it holds whole."""
    hits = [hit for hit in hits if not hit.row.is_episode]  # It only repeats messages, and must not hide them.
    entries = entries_by_key(reversed(hits))  # Reversed, so that the best entry of a message wins.
    seen: list[Row] = []
    for hit in hits:
        row = _entry_holding(hit.row, entries) or hit.row
        if not any(_are_copies(row, other) or _say_the_same(row, other) for other in seen):
            seen.append(row)
            yield hit._replace(row=row)


def entries_by_key(hits: Iterable[Hit]) -> dict[str, Row]:
    """The entries among the hits, under the key of each message that they came from. The last entry of a key wins."""
    entries: dict[str, Row] = {}
    for hit in hits:
        if hit.row.kind != Kind.LOG:
            entries |= dict.fromkeys(hit.row.keys.split(), hit.row)
    return entries


def first_key(row: Row) -> str:
    """The key of the event that a row first came from. A shared copy of an entry has the same one."""
    return row.keys[:_KEY_CHARS]


def _entry_holding(row: Row, entries: dict[str, Row]) -> Row | None:
    entry = entries.get(row.keys)
    if entry and row.kind == Kind.LOG and row.text in entry.text:
        return entry
    return None


def _are_copies(first: Row, second: Row) -> bool:
    """Whether these are an entry and its shared copy."""
    if not first.keys or first.kind != second.kind or first.kind == Kind.LOG:
        return False
    return (
        first.scope != second.scope and first_key(first) == first_key(second) and GLOBAL in (first.scope, second.scope)
    )


def _say_the_same(first: Row, second: Row) -> bool:
    """Whether one only adds a few words to the other, with no number or negation among them."""
    length_ratio = len(first.terms) / len(second.terms)
    if not _MIN_SAME_SHARE < length_ratio < 1 / _MIN_SAME_SHARE:
        return False
    left, right = first.terms.split(), second.terms.split()
    left_set, right_set = set(left), set(right)
    if not (left_set <= right_set or right_set <= left_set):
        return False
    added = left_set ^ right_set
    if len(added) > (1 - _MIN_SAME_SHARE) * len(left_set | right_set):
        return False
    if any(term[0].isdigit() for term in added):
        return False
    shared_in_left = [term for term in left if term not in added]
    shared_in_right = [term for term in right if term not in added]
    if shared_in_left != shared_in_right or negated(first.text) != negated(second.text):
        return False
    return not _differ_in_meaning(first, second)


def _differ_in_meaning(first: Row, second: Row) -> bool:
    """The terms leave out small words such as "on" and "off". Between two facts, even an added word counts."""
    left, right = set(gist(first.text).split()), set(gist(second.text).split())
    if first.kind == second.kind == Kind.FACT:
        return left != right
    return bool(left - right and right - left)
