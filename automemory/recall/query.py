"""Reads a question or prompt: its terms, the days that it names, and what kind of asking it is."""

import os
import re
from datetime import datetime, time, timedelta
from functools import cache
from typing import NamedTuple

from automemory.text.chatter import is_chatter
from automemory.text.lists import words
from automemory.text.named_days import named_span, named_weekday, without_dates
from automemory.text.plain import printable
from automemory.text.terms import is_han, runs, terms, units
from automemory.text.wrappers import is_command, is_machine_prompt

MAX_QUERY_CHARS = 2000
MAX_TERMS = 64
RAREST = 10  # -ln of the share of everyday messages that hold a word; this is for one that none does
COMMON = os.path.join(os.path.dirname(__file__), "data", "common.txt")


class Query(NamedTuple):
    text: str
    terms: dict[str, float]  # in order, each with how rare it is in everyday talk
    between: tuple[float, ...]  # the start and end of the days that it names, or empty
    asks_when: bool
    asks_memory: bool
    personal: bool


def read_query(text: str, now: datetime) -> Query:
    """Of a long paste, the start and the end are read: that is where people ask."""
    if len(text) > MAX_QUERY_CHARS:
        text = f"{text[: MAX_QUERY_CHARS // 2]} {text[-MAX_QUERY_CHARS // 2 :]}"
    text = printable(text).strip()
    spaced = f" {' '.join(runs(text))} "
    span, subject = named_span(text, now.date())
    asks_memory = _holds(spaced, "asks_memory")
    if asks_memory:
        phrases = sorted(words("memory_words"), key=len, reverse=True)
        subject = re.sub("|".join(p if is_han(p) else rf"\b{p}\b" for p in phrases), " ", subject.lower())
    if (day := span or named_weekday(subject, now.date())) and _only_asks_what_went_on(subject):
        span, subject = day, ""
    rarities = {term: rarity(term) for term in terms(subject) or ([] if span else terms(text))}
    kept = set(sorted(rarities, key=lambda term: -rarities[term])[:MAX_TERMS])
    days = (span[0], span[1] + timedelta(1)) if span else ()
    return Query(
        text=text,
        terms={term: value for term, value in rarities.items() if term in kept},
        between=tuple(datetime.combine(day, time()).timestamp() for day in days if 1971 < day.year < 9000),
        asks_when=_holds(spaced, "when"),
        asks_memory=asks_memory,
        personal=_holds(spaced, "personal"),
    )


def needs_memory(prompt: str) -> bool:
    """Greetings, acknowledgements, emoji, commands and heartbeats do not, unless they ask for a memory."""
    if is_machine_prompt(prompt) or is_command(prompt):
        return False
    start = prompt[:MAX_QUERY_CHARS]
    return not is_chatter(start) or _holds(f" {' '.join(runs(start))} ", "asks_memory")


def rarity(term: str) -> float:
    """A small store cannot tell a common word from a telling one, so this comes from a list."""
    padded = f" {term} "
    return next((value for value, listed in _common() if padded in listed), RAREST)


def _only_asks_what_went_on(subject: str) -> bool:
    """As "what did we work on yesterday?" does, which asks for a day, and not for a topic."""
    return not units(re.sub("|".join(sorted(words("activity"), key=len, reverse=True)), " ", without_dates(subject)))


def _holds(spaced: str, group: str) -> bool:
    return any((phrase if is_han(phrase) else f" {phrase} ") in spaced for phrase in words(group))


@cache
def _common() -> list[tuple[float, str]]:
    with open(COMMON, encoding="utf-8") as file:
        lines = [line.partition(":") for line in file.read().splitlines() if not line.startswith("#")]
    return [(float(value), f"{listed} ") for value, _, listed in lines]
