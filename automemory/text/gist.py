"""Reduces a statement to what carries its meaning. Only listed words are dropped, so this is safe in any language."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from automemory.text.lists import groups
from automemory.text.terms import HAN, is_han

# A number with its sign and decimals, a word, or any other character but sentence punctuation: C++ is not C#.
_TOKEN = rf"(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|[^\W\d{HAN}]+|!=|[^\s.,;:!?'\"`“”‘()。、「」—–…-]"
_PUNCTUATION = r"[\s.,;:!?。、—–-]*"


def gist(text: str) -> str:
    """The words and symbols of a statement in their order, without those that only frame it."""
    plain = unicodedata.normalize("NFKC", text).replace("’", "'").lower().strip()
    spelled = _pattern_of_spellings().sub(lambda match: _spellings()[match[0]], plain)
    statement = _pattern_of_framing().sub(" ", spelled)
    return " ".join(re.findall(_TOKEN, statement)) or plain


def any_phrase(phrases: Iterable[str]) -> str:
    """A pattern for any of the phrases, longest first. A word must stand alone; Chinese may touch its neighbours."""
    longest_first = sorted(phrases, key=len, reverse=True)
    spaced = "|".join(re.escape(phrase) for phrase in longest_first if not is_han(phrase))
    chinese = [re.escape(phrase) for phrase in longest_first if is_han(phrase)]
    choices = [f"(?<![a-zA-Z])(?:{spaced})(?![a-zA-Z])"] if spaced else []
    return f"(?:{'|'.join([*choices, *chinese])})"


@cache
def _spellings() -> dict[str, str]:
    pairs = (item.partition(" = ") for item in groups("repeats")["spellings"])
    return {spelling: usual for spelling, _, usual in pairs}


@cache
def _pattern_of_spellings() -> re.Pattern[str]:
    return re.compile(any_phrase(_spellings()))


@cache
def _pattern_of_framing() -> re.Pattern[str]:
    lists = groups("repeats")
    opening = any_phrase([*lists["openings"], *lists["fillers"]])
    closing = any_phrase(lists["closings"])
    return re.compile(rf"^(?:{opening}[\s,:!]*)+|{closing}{_PUNCTUATION}$|{any_phrase(lists['fillers'])}")
