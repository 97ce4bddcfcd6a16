"""Recognises questions such as "Where did we leave off?". The words are in `data/time_questions.txt`."""

import re
from datetime import date, timedelta
from functools import cache
from math import ceil
from typing import NamedTuple

from automemory.text.dates import week_end
from automemory.text.gist import any_phrase
from automemory.text.lists import groups
from automemory.text.named_days import Span, named_span, named_weekday, number_words, without_dates
from automemory.text.terms import runs

_MAX_QUESTION_CHARS = 160
_WEEK = timedelta(weeks=1)
_DAY = timedelta(days=1)
# "The past week" and 最近三天 end today, unlike "last week".
_PAST_UNITS = (
    r"(?:(?:last|past) (?P<count>\w+)|past|the last) (?P<unit>hour|day|week|month)s?\b(?! of)"
    r"|(?:最近|过去|近|这(?=[\d一两二三四五六七八九十]))(?P<chinese_count>\d{1,3}|\w)个?(?P<chinese_unit>小时|天|周|星期|月)"
)
_MAX_COUNT_DIGITS = 3


class TimeQuestion(NamedTuple):
    """What a question asks for: the conversations of some days, the last one, or else the last few."""

    days: Span | None
    only_last: bool
    subject: str  # the words that are left over; with any, the question is about more than time


def time_question(prompt: str, today: date) -> TimeQuestion | None:
    """What a prompt asks about earlier conversations as a whole, if it does."""
    if len(prompt) > _MAX_QUESTION_CHARS:
        return None
    lowered = prompt.lower().replace("’", "'")
    resumes = _has("resume", lowered)
    if not (resumes or _has("recap", lowered)):
        return None
    days, rest = _days_in(lowered, today)
    if days and _has("since", rest):
        days = Span(days.first, today)
    lately = _has("lately", rest)
    if not (days or resumes or lately or _has("last_time", rest)):
        return None
    for group in ("resume", "recap", "lately", "last_time", "since", "between", "filler"):
        rest = _pattern(group).sub(" ", rest)
    only_last = not (days or lately)
    return TimeQuestion(days, only_last, subject=" ".join(run for run in runs(rest) if run != "s"))


def _days_in(question: str, today: date) -> tuple[Span | None, str]:
    """The days that a question names, and its other words."""
    return _range_in(question, today) or _span_in(question, today)


def _range_in(question: str, today: date) -> tuple[Span, str] | None:
    """Days that are given by their two ends, as in "from Monday to Wednesday"."""
    for joint in _pattern("until").finditer(question):
        start, before = _span_in(question[: joint.start()], today)
        ending = question[joint.end() :]
        end, after = _span_in(ending, today)
        if not (start and end):
            continue
        if named_span(ending, today)[0] is None:  # A weekday alone is the first such day after the start.
            end = named_weekday(f"did {ending}", start.first + _WEEK) or end
        first, last = min(start.first, end.first), max(start.last, end.last)
        if end.first > today:
            first, last = first - _WEEK, last - _WEEK
        leaves_a_gap = max(start.first, end.first) - min(start.last, end.last) > _DAY
        if leaves_a_gap and _has("and", joint[0]) and not _has("between", question):
            return None
        return Span(first, last), f"{before} {after}"
    return None


def _span_in(question: str, today: date) -> tuple[Span | None, str]:
    if (match := re.search(_PAST_UNITS, question)) and (length := _length_of(match)):
        return Span(today - length, today), question.replace(match[0], " ")
    for group, latest_saturday in (("last_weekend", today - 2 * _DAY), ("weekend", today)):
        if _has(group, question):
            saturday = week_end(latest_saturday + 2 * _DAY) - _WEEK - _DAY
            return Span(saturday, saturday + _DAY), _pattern(group).sub(" ", question)
    days, rest = named_span(question, today)
    days = days or named_weekday(f"did {question}", today)  # Each of these questions is about the past.
    return days, without_dates(rest) if days else question


def _length_of(past_units: re.Match[str]) -> timedelta | None:
    """In whole days, rounded up."""
    count = _number(past_units["count"] or past_units["chinese_count"] or "1")
    if count is None:
        return None
    unit = past_units["unit"] or past_units["chinese_unit"]
    hours = dict(item.split() for item in groups("time_questions")["hours"])[unit]
    return timedelta(days=ceil(timedelta(hours=count * int(hours)) / _DAY))


def _number(written: str) -> int | None:
    if written.isdecimal():
        return int(written) if len(written) <= _MAX_COUNT_DIGITS else None
    return number_words().get(written)


def _has(group: str, text: str) -> bool:
    return any(phrase in text for phrase in groups("time_questions")[group]) and bool(_pattern(group).search(text))


@cache
def _pattern(group: str) -> re.Pattern[str]:
    return re.compile(any_phrase(groups("time_questions")[group]))
