"""Reads a question or prompt: its terms, the days that it names, and what kind of asking it is."""

import os
import re
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple

from automemory.text.lists import words
from automemory.text.named_days import Span, named_span, named_weekday, without_dates
from automemory.text.plain import printable
from automemory.text.terms import as_phrase, is_han, spaced_words, terms, units

MAX_QUERY_CHARS = 2000
MAX_TERMS = 64
_QUESTION_MARK = r"\?(?!\w+=)|？"  # but not the one in a URL
# A term's rarity is -ln of the share of everyday messages that hold it. This is the rarity of one that none does.
MAX_RARITY = 10
COMMON_TERMS_PATH = os.path.join(os.path.dirname(__file__), "data", "common.txt")
# Every system has timestamps for the days between these.
_FIRST_DAY = date(1970, 1, 3)
_LAST_DAY = date(3000, 1, 1)


class Query(NamedTuple):
    """A question or prompt, as the ranking needs it."""

    text: str
    terms: dict[str, float]  # in order, each with how rare it is in everyday talk
    between: tuple[float, ...]  # the start and end of the days that it names, or empty
    asks_when: bool
    asks_memory: bool
    personal: bool
    is_question: bool
    is_general: bool  # It asks how things are or are done, which anybody might.
    seeks_advice: bool
    refers_back: bool  # It speaks of something as already known.
    words: int
    opens: bool  # It stands alone or opens its conversation, so the agent has no earlier turn to go by.


def read_query(text: str, now: datetime, *, opens: bool = True) -> Query:
    """Take a question apart. Its dates count back from `now`."""
    text = printable(_both_ends(text)).strip()
    spaced = spaced_words(text)
    asks_memory = holds_any(spaced, "asks_memory")
    span, subject = named_span(text, now.date())
    if asks_memory:
        subject = _without_memory_words(subject)

    days = span or named_weekday(subject, now.date())
    if days and _only_asks_what_went_on(subject):
        span = days
        subject = ""
    searched = terms(subject)
    if not searched and not span:  # The words of the request are all that there is to go by.
        searched = terms(text)

    return Query(
        text=text,
        terms=_rarest_terms(searched),
        between=_timestamps(span),
        asks_when=holds_any(spaced, "when"),
        asks_memory=asks_memory,
        personal=holds_any(spaced, "personal"),
        is_question=is_question(text),
        is_general=holds_any(spaced, "general"),
        seeks_advice=holds_any(spaced, "advice"),
        refers_back=holds_any(spaced, "known"),
        words=len(spaced.split()),
        opens=opens,
    )


def is_question(text: str) -> bool:
    """Whether a text asks for something that it does not know, with or without a question mark."""
    if re.search(_QUESTION_MARK, text):
        return True
    spaced = spaced_words(text)
    return spaced.startswith(tuple(map(as_phrase, words("question_starts")))) or holds_any(spaced, "question_words")


def asks_for_memory(text: str) -> bool:
    """Whether a text speaks of remembering, or of what was said before."""
    return holds_any(spaced_words(text), "asks_memory")


def _both_ends(text: str) -> str:
    """Of a long paste, the start and the end are read: that is where people ask."""
    if len(text) <= MAX_QUERY_CHARS:
        return text
    half = MAX_QUERY_CHARS // 2
    return f"{text[:half]} {text[-half:]}"


def holds_any(spaced: str, group: str) -> bool:
    """Whether the `spaced_words` of a text hold a phrase of a group in `words.txt`."""
    return any(as_phrase(phrase) in spaced for phrase in words(group))


def _without_memory_words(subject: str) -> str:
    patterns = [phrase if is_han(phrase) else rf"\b{phrase}\b" for phrase in _longest_first("memory_words")]
    return re.sub("|".join(patterns), " ", subject.lower())


def _only_asks_what_went_on(subject: str) -> bool:
    """Whether a question asks for a day and not for a topic, as "what did we work on yesterday?" does."""
    activities = "|".join(_longest_first("activity"))
    topic = re.sub(activities, " ", without_dates(subject))
    return not units(topic)


def _longest_first(group: str) -> list[str]:
    return sorted(words(group), key=len, reverse=True)


def _timestamps(span: Span | None) -> tuple[float, ...]:
    """The local midnights at which the days start and end."""
    if not span:
        return ()
    if span.last < _FIRST_DAY or span.first > _LAST_DAY:
        return ()
    bounds = (max(span.first, _FIRST_DAY), min(span.last, _LAST_DAY) + timedelta(days=1))
    return tuple(datetime.combine(day, time.min).timestamp() for day in bounds)


def _rarest_terms(searched: list[str]) -> dict[str, float]:
    """At most `MAX_TERMS` of the terms, in their order and with their rarities."""
    rarities = {term: _rarity(term) for term in searched}
    rarest_first = sorted(rarities, key=lambda term: -rarities[term])
    kept = set(rarest_first[:MAX_TERMS])
    return {term: rarity for term, rarity in rarities.items() if term in kept}


def _rarity(term: str) -> float:
    """A small store cannot tell a common word from a telling one, so this comes from a list."""
    padded = f" {term} "
    for rarity, listed in _common_terms().items():
        if padded in listed:
            return rarity
    return MAX_RARITY


@cache
def _common_terms() -> dict[float, str]:
    """For each rarity, its terms between spaces. Searching these few strings is faster than splitting them."""
    with open(COMMON_TERMS_PATH, encoding="utf-8") as file:
        lines = file.read().splitlines()
    terms_by_rarity = {}
    for line in lines:
        if not line.startswith("#"):
            rarity, _, listed = line.partition(":")
            terms_by_rarity[float(rarity)] = f"{listed} "
    return terms_by_rarity
