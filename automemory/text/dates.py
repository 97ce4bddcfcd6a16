"""Reads and writes the times that stand in files and transcripts."""

import re
from datetime import UTC, date, datetime, timedelta

# A year, a month and a day, as in 2026-01-31, 2026/1/31 or 2026年1月31日.
DATE = r"(?:19|20)\d\d\s?[-/.年]\s?\d\d?\s?[-/.月]\s?\d\d?(?!\d)日?"
_CLOCK = r"(?P<hour>\d\d?)[:：](?P<minute>\d\d)(?P<seconds_and_zone>[:.\d]*(?:Z|[+-]\d\d:?\d\d)?)"
_DATE_AND_CLOCK = rf"(?P<date>{DATE})(?:[T ]+{_CLOCK})?"
_MAX_EPOCH_SECONDS = 1e11  # This would be the year 5138, so a larger number counts milliseconds.
_DAY_CHARS = len("2026-01-31")
_SUNDAY = 6  # as `date.weekday` counts


def now() -> datetime:
    """The present time, in the local zone."""
    return datetime.now(UTC).astimezone()


def iso(time: datetime) -> str:
    """A time as we write it: in the local zone, to the second."""
    return time.astimezone().isoformat(timespec="seconds")


def day_of(time: str | None) -> str:
    """The date in a time as we write it, or nothing if there is no time."""
    return (time or "")[:_DAY_CHARS]


def parse_time(text: str) -> datetime | None:
    """The first date in the text, with its time if it has one. Without a zone it is local."""
    written = parse_written_time(text)
    return written.astimezone() if written else None


def parse_written_time(text: str) -> datetime | None:
    """As `parse_time`, but the result has a zone only if the text states one."""
    match = re.search(_DATE_AND_CLOCK, text)
    if not match:
        return None
    year, month, day = map(int, re.findall(r"\d+", match["date"]))
    written = f"{year}-{month:02}-{day:02}"
    if match["hour"]:
        seconds_and_zone = match["seconds_and_zone"].rstrip(".:")
        written += f"T{int(match['hour']):02}:{match['minute']}{seconds_and_zone}"
    try:
        return datetime.fromisoformat(written)
    except ValueError:
        return None


def from_epoch(value: float) -> datetime:
    """The time of a Unix timestamp, which may count seconds or milliseconds."""
    if value > _MAX_EPOCH_SECONDS:
        return datetime.fromtimestamp(value / 1000, UTC)
    return datetime.fromtimestamp(value, UTC)


def seconds_of(first: date | None, last: date | None) -> tuple[float, float]:
    """The first and the last second of a run of local days, since the epoch. None leaves that end open."""
    start = datetime(first.year, first.month, first.day).timestamp() if first else -_MAX_EPOCH_SECONDS
    end = datetime(last.year, last.month, last.day, 23, 59, 59).timestamp() if last else _MAX_EPOCH_SECONDS
    return start, end


def week_end(day: date) -> date:
    """The Sunday that ends this day's week."""
    return day + timedelta(days=_SUNDAY - day.weekday())
