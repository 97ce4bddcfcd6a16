"""Recognises greetings and acknowledgements, which are neither logged nor worth a recall."""

import re
from functools import cache

from automemory.text.lists import words
from automemory.text.terms import as_phrase, spaced_words

_MAX_COURTESY_CHARS = 80  # A longer text says something as soon as it has a letter or a digit.
_LAUGHTER = r"\b(?:h[aeo]){2,}h?\b"


def is_chatter(text: str) -> bool:
    """Whether nothing is left once courtesies, punctuation and emoji are taken away."""
    if len(text) > _MAX_COURTESY_CHARS:
        return not any(map(str.isalnum, text))
    rest = spaced_words(text)
    if not all(map(_may_be_courtesy, rest.split())):
        return False
    for courtesy in _courtesies():
        while courtesy in rest:  # Two in a row share a space, so one pass can leave the second.
            rest = rest.replace(courtesy, " ")
    rest = re.sub(_LAUGHTER, "", rest)
    return not rest.strip()


def _may_be_courtesy(word: str) -> bool:
    """A quick test, which most messages fail at their first word."""
    if not word.isascii():  # Chinese has no spaces, so one run may hold several courtesies.
        return _characters_of_courtesies().issuperset(word)
    return word in _words_of_courtesies() or re.fullmatch(_LAUGHTER, word) is not None


@cache
def _characters_of_courtesies() -> frozenset[str]:
    return frozenset("".join(words("chatter")))


@cache
def _words_of_courtesies() -> frozenset[str]:
    return frozenset(" ".join(words("chatter")).split())


@cache
def _courtesies() -> list[str]:
    """The longest come first, so that "good night" is taken away before "good"."""
    longest_first = sorted(words("chatter"), key=lambda courtesy: (-len(courtesy), courtesy))
    return [as_phrase(courtesy) for courtesy in longest_first]
