"""Finds the days that a question names, such as "yesterday", "in May" or 上周. The words are in `data/dates.txt`."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from automemory.text.dates import parse_time, week_end
from automemory.text.lists import groups

_DAYS_IN_WEEK = 7
_MONTHS_IN_YEAR = 12
_SHORT_MONTH_CHARS = len("dec")

# A number in digits, or in Chinese numerals up to 99.
_COUNT = r"\d{1,3}|[一二三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九]"
# A month, perhaps after a year, and perhaps before a day or a word such as 底, "the end of".
_CHINESE_DATE = (
    rf"(?:(?P<year>\d{{4}}) ?年 ?)?(?P<month>{_COUNT}) ?月(?: ?(?P<day>{_COUNT}) ?[日号]|(?P<part>[份初中底末]))?"
)
_ORDINAL_ENDING = r"(?:st|nd|rd|th)?"
# A number with what makes it part of a date, as in "16th", "2026年" or "三月份".
_DATE_NUMBER = rf"\d+ ?(?:st|nd|rd|th|月份|[年月日号])?|(?:{_COUNT})(?:月份|[月日号])"
_PAST_TENSE = r"(?i)\b(?:did|happened|was)\b|了"


class Span(NamedTuple):
    """A run of days, with both ends included."""

    first: date
    last: date


class _Unit(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


_CHINESE_UNITS = {"天": _Unit.DAY, "周": _Unit.WEEK, "个月": _Unit.MONTH}


class _RelativeDate(NamedTuple):
    phrase: str
    span: Span


class _WrittenDate(NamedTuple):
    """A month, with as much of the rest of a date as was written."""

    year: str | None
    month: int
    day: str | None


def named_span(query: str, today: date) -> tuple[Span | None, str]:
    """The days that a question names, and the question without the words that are only relative dates."""
    lowered = _with_full_months(query)
    relative = [
        *_listed_phrases(lowered, today),
        *_last_weekdays(lowered, today),
        *_units_ago(lowered, today),
    ]
    if relative:
        # "The day before yesterday" also holds "yesterday".
        longest = max(relative, key=lambda found: len(found.phrase))
        return longest.span, lowered.replace(longest.phrase, " ")
    try:
        return _calendar_span(lowered, today), query
    except ValueError:  # There is no such day, as with the 30th of February.
        return None, query


def named_weekday(query: str, today: date) -> Span | None:
    """The last such day before today, if the question is about the past. Otherwise it could be the coming one."""
    if not re.search(_PAST_TENSE, query):
        return None
    lowered = query.lower()
    for name, weekday in _weekdays().items():
        if name in lowered:
            return _one_day(_latest_before(today, weekday))
    return None


def without_dates(query: str) -> str:
    """The question in lower case, without numbers and without the names of months and weekdays."""
    names = "|".join([*_months(), *_weekdays()])
    return re.sub(f"{names}|{_DATE_NUMBER}", " ", _with_full_months(query))


def _with_full_months(query: str) -> str:
    """The question in lower case, with "Dec 16" spelt out. A short name is a month only beside a number."""
    full_names = {name[:_SHORT_MONTH_CHARS]: name for name in _months()}
    tokens = query.lower().split(" ")
    spelt_out = list(tokens)
    for at, token in enumerate(tokens):
        full_name = full_names.get(token.rstrip(".,?"))
        nearby = tokens[max(0, at - 1) : at + 2]
        if full_name and any(other[:1].isdigit() for other in nearby):
            spelt_out[at] = full_name
    return " ".join(spelt_out)


def _listed_phrases(query: str, today: date) -> Iterator[_RelativeDate]:
    """Fixed phrases, such as "yesterday" and "last week"."""
    for item in groups("dates")["relative"]:
        phrase, unit, count = item.rsplit(" ", 2)
        if phrase in query:
            yield _RelativeDate(phrase, _counted_back(today, _Unit(unit), int(count)))


def _last_weekdays(query: str, today: date) -> Iterator[_RelativeDate]:
    """In English, "last Tuesday" is the latest one. In Chinese, 上周二 is the one in the week before this."""
    for name, weekday in _weekdays().items():
        for phrase in (f"last {name}", f"上{name}", f"上个{name}"):
            if phrase not in query:
                continue
            if name.isascii():
                day = _latest_before(today, weekday)
            else:
                last_week = _counted_back(today, _Unit.WEEK, 1)
                day = last_week.first + timedelta(days=weekday)
            yield _RelativeDate(phrase, _one_day(day))


def _units_ago(query: str, today: date) -> Iterator[_RelativeDate]:
    """The first phrase such as "three days ago" or 两周前."""
    if "ago" not in query and "前" not in query:  # Most prompts need not wait for the pattern to compile.
        return
    count = "|".join([_COUNT, *number_words()])
    match = re.search(rf"(?P<count>{count}) ?(?:(?P<english>day|week|month)s? ago|(?P<chinese>天|周|个月)前)", query)
    if match:
        unit = _Unit(match["english"] or _CHINESE_UNITS[match["chinese"]])
        yield _RelativeDate(match[0], _counted_back(today, unit, _read_count(match["count"])))


def _calendar_span(query: str, today: date) -> Span | None:
    """The day or the month that a question gives by the calendar."""
    if written := _chinese_date(query):
        return _span_of(written, today)
    if query.count("-") > 1:
        time = parse_time(query)
        if time:
            return _one_day(time.date())
    if written := _english_date(query):
        return _span_of(written, today)
    return None


def _chinese_date(query: str) -> _WrittenDate | None:
    """The first date. A month in numerals needs more to be one: 一月一次 and 五月天 name none."""
    if "月" not in query:
        return None
    for match in re.finditer(_CHINESE_DATE, query):
        if match["month"].isdigit() or match["year"] or match["day"] or match["part"]:
            return _WrittenDate(match["year"], _read_count(match["month"]), match["day"])
    return None


def _english_date(query: str) -> _WrittenDate | None:
    """The last date. A month's name needs more to be one, since "may" and "march" are also verbs."""
    months = _months()
    if not any(name in query for name in months):
        return None
    pattern = (
        rf"\b(?P<lead_in>in |(?P<day_before>\d\d?){_ORDINAL_ENDING} (?:of )?)?"
        rf"(?P<month>{'|'.join(months)})\b"
        rf"(?: (?P<day_after>\d\d?){_ORDINAL_ENDING}\b)?,? ?(?P<year>\d{{4}})?"
    )
    written = None
    for match in re.finditer(pattern, query):
        if match["lead_in"] or match["day_after"] or match["year"]:
            month = months.index(match["month"]) + 1
            written = _WrittenDate(match["year"], month, match["day_before"] or match["day_after"])
    return written


def _span_of(written: _WrittenDate, today: date) -> Span:
    """A date without a year is the latest such date that has begun."""
    day = _read_count(written.day or "1")
    if written.year:
        year = int(written.year)
    elif (written.month, day) > (today.month, today.day):
        year = today.year - 1
    else:
        year = today.year
    if written.day:
        return _one_day(date(year, written.month, day))
    return _whole_month(year, written.month)


def _counted_back(today: date, unit: _Unit, count: int) -> Span:
    """The whole day, week, month or year that lies `count` before the present one."""
    if unit == _Unit.DAY:
        return _one_day(today - timedelta(days=count))
    if unit == _Unit.WEEK:
        sunday = week_end(today) - timedelta(weeks=count)
        return Span(sunday - timedelta(days=_DAYS_IN_WEEK - 1), sunday)
    if unit == _Unit.YEAR:
        year = today.year - count
        return Span(date(year, 1, 1), date(year, 12, 31))
    first = _add_months(today.replace(day=1), -count)
    return _whole_month(first.year, first.month)


def _latest_before(today: date, weekday: int) -> date:
    yesterday = today - timedelta(days=1)
    days_back = (yesterday.weekday() - weekday) % _DAYS_IN_WEEK
    return yesterday - timedelta(days=days_back)


def _one_day(day: date) -> Span:
    return Span(day, day)


def _whole_month(year: int, month: int) -> Span:
    first = date(year, month, 1)
    return Span(first, _add_months(first, 1) - timedelta(days=1))


def _add_months(first_of_month: date, count: int) -> date:
    years, months_past_january = divmod(first_of_month.month - 1 + count, _MONTHS_IN_YEAR)
    return date(first_of_month.year + years, months_past_january + 1, 1)


def _read_count(text: str) -> int:
    """The value of a number in digits, in an English word or in Chinese numerals."""
    numbers = number_words()
    if "十" in text:
        tens, _, ones = text.partition("十")
        return 10 * numbers.get(tens, 1) + numbers.get(ones, 0)
    if text in numbers:
        return numbers[text]
    return int(text)


def _months() -> tuple[str, ...]:
    return groups("dates")["months"]


@cache
def _weekdays() -> dict[str, int]:
    return _numbered_spellings("weekdays", start=0)


@cache
def number_words() -> dict[str, int]:
    """The value of each English word and Chinese numeral that counts."""
    return _numbered_spellings("numbers", start=1)


def _numbered_spellings(group: str, start: int) -> dict[str, int]:
    """Each item of the group lists the spellings of one value, and the values count up from `start`."""
    values: dict[str, int] = {}
    for value, spellings in enumerate(groups("dates")[group], start):
        values |= dict.fromkeys(spellings.split(), value)
    return values
