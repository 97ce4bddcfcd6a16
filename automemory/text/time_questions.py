"""Recognises questions such as "Where did we leave off?". The words are in `data/time_questions.txt`."""

import re
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from automemory.text.gist import any_phrase
from automemory.text.lists import groups
from automemory.text.named_days import Span, named_span, named_weekday, without_dates
from automemory.text.terms import runs

_MAX_QUESTION_CHARS = 160
_DAYS_IN_WEEK = 7
# "The past week" and 最近三天 end today, unlike "last week".
_PAST_DAYS = r"(?:last|past) (?P<count>\d{1,3}|\w+) days|(?:最近|过去|这|近)(?P<chinese>\d{1,3}|\w)天"
_PAST_WEEK = r"past week|(?:最近|过去|这|近)一(?:周|个星期)"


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
    for group in ("resume", "recap", "lately", "last_time", "since", "filler"):
        rest = _pattern(group).sub(" ", rest)
    only_last = not (days or lately)
    return TimeQuestion(days, only_last, subject=" ".join(run for run in runs(rest) if run != "s"))


def _days_in(question: str, today: date) -> tuple[Span | None, str]:
    """The days that a question names, and its other words."""
    if match := re.search(_PAST_WEEK, question):
        return Span(today - timedelta(_DAYS_IN_WEEK), today), question.replace(match[0], " ")
    if (match := re.search(_PAST_DAYS, question)) and (count := _number(match["count"] or match["chinese"])):
        return Span(today - timedelta(count), today), question.replace(match[0], " ")
    days, rest = named_span(question, today)
    days = days or named_weekday(f"did {question}", today)  # Each of these questions is about the past.
    return days, without_dates(rest) if days else question


def _number(written: str) -> int | None:
    if written.isdecimal():
        return int(written)
    spellings = enumerate(groups("dates")["numbers"], 1)
    return next((number for number, spelt in spellings if written in spelt.split()), None)


def _has(group: str, text: str) -> bool:
    return any(phrase in text for phrase in groups("time_questions")[group]) and bool(_pattern(group).search(text))


@cache
def _pattern(group: str) -> re.Pattern[str]:
    return re.compile(any_phrase(groups("time_questions")[group]))
