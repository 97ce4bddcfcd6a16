"""Leaves out a message whose value a later message changes. Entries have their successors, but messages do not."""

import re

from automemory.index.rows import Row
from automemory.recall.hits import Hit
from automemory.recall.query import Query, holds_any
from automemory.records import Kind
from automemory.text.terms import spaced_words

_NUMBER = r"\d+(?:[.:,]\d+)*"
_MIN_SHARED_SUBJECT = 0.5  # of the query's words in the older message


def without_changed(hits: list[Hit], query: Query) -> list[Hit]:
    """The hits without those that a later one among them plainly changes, unless the query asks how it used to be."""
    if holds_any(spaced_words(query.text), "asks_former"):
        return hits
    changes = [hit.row for hit in hits if _tells_of_a_change(hit.row)]
    return [hit for hit in hits if not any(_is_changed_by(hit.row, change, query) for change in changes)]


def _tells_of_a_change(row: Row) -> bool:
    return bool(re.search(_NUMBER, row.text)) and holds_any(spaced_words(row.text), "new_value")


def _is_changed_by(old: Row, change: Row, query: Query) -> bool:
    """Both speak of what is asked, and the older has a number. A message that the change only confirms stays."""
    if old.kind != Kind.LOG or not (old.epoch and change.epoch and old.epoch < change.epoch):
        return False
    numbers = set(re.findall(_NUMBER, old.text))
    confirms = old.session == change.session and not numbers.isdisjoint(re.findall(_NUMBER, change.text))
    if not numbers or confirms:
        return False
    subject = [term for term in query.terms if f" {term} " in old.terms]
    shared = [term for term in subject if f" {term} " in change.terms]
    return bool(shared) and len(shared) >= _MIN_SHARED_SUBJECT * len(subject)
