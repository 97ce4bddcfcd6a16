"""Knows the passages that the host puts into a new USER.md, which say nothing about the user."""

from functools import cache
from itertools import chain

from automemory.text.lists import groups
from automemory.text.terms import spaced_words


def is_unfilled(passage: str) -> bool:
    """Whether the passage has only the template's words."""
    return spaced_words(passage) in _template()


@cache
def _template() -> frozenset[str]:
    passages = chain.from_iterable(groups("user_template").values())
    return frozenset(map(spaced_words, passages))
