"""The daily log: one line per message, under a heading that sums them up and names their conversation."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from typing import NamedTuple
from urllib.parse import quote, unquote

from automemory.records import Turn
from automemory.text.plain import escape, one_line, short_hash, unescape
from automemory.text.wrappers import strip_wrappers

MAX_MESSAGE_CHARS = 1500
_SUMMARY_SAMPLE_CHARS = 600
_HEADING = re.compile(r"## (\d\d:\d\d).*<!-- automemory:1 session=(\S*) -->\s*$")
_LINE = re.compile(r"- (\d\d:\d\d:\d\d) \*\*(user|guest|assistant) ?([^*]*)\*\*: (.*) <!-- ([0-9a-f]{12}) -->\s*$")
# What Auto Memory appended.
_OLD_HEADING = re.compile(r"## Session 自动提取 \((\d\d:\d\d)\)")
_OLD_LINE = re.compile(r"\*\*(👤|🤖)\*\*: (.*)")


class LogLine(NamedTuple):
    number: int  # from 0
    key: str
    time: datetime
    session: str | None  # None for a line that Auto Memory wrote
    role: str  # "user", "guest" or "assistant"
    sender: str
    text: str


def logged_text(turn: Turn) -> str:
    return one_line(turn.text[: MAX_MESSAGE_CHARS * 3], MAX_MESSAGE_CHARS)


def line_of(turn: Turn) -> LogLine:
    role = "guest" if turn.role == "user" and not turn.owner else turn.role
    return LogLine(0, turn.key, turn.time.astimezone(), turn.session, role, turn.sender, logged_text(turn))


def render_block(lines: list[LogLine]) -> str:
    """Lines of one conversation on one day."""
    return "\n".join([heading(lines), "", *map(render_line, lines)]) + "\n"


def heading(lines: list[LogLine]) -> str:
    from automemory.text.keywords import keywords

    share = max(60, _SUMMARY_SAMPLE_CHARS // len(lines))
    sample = " ".join(line.text[:share] for line in sorted(lines, key=lambda line: line.role == "assistant")[:10])
    summary = ", ".join(keywords(sample, 5))
    marker = f"<!-- automemory:1 session={quote(lines[0].session or '', safe=':')} -->"
    return " ".join(filter(None, ["##", f"{lines[0].time:%H:%M}", summary, marker]))


def render_line(line: LogLine) -> str:
    speaker = f"{line.role} {one_line(re.sub('[*<>]', '', line.sender), 40)}".strip() if line.sender else line.role
    return f"- {line.time:%H:%M:%S} **{speaker}**: {escape(line.text)} <!-- {line.key} -->"


def is_heading(line: str) -> bool:
    return line.startswith("## ") and _HEADING.match(line) is not None


def is_frame(line: str) -> bool:
    """Whether a line only frames messages, ours or Auto Memory's."""
    return is_heading(line) or line.startswith(("## Session 自动提取", "📝 关键词"))


def parse_log(lines: Iterable[str], day: date) -> Iterator[LogLine]:
    session, old_clock = "", "00:00"
    for number, line in enumerate(lines):
        if match := _LINE.match(line):
            clock, role, sender, text, key = match.groups()
            yield LogLine(number, key, _at(day, clock), session, role, sender, unescape(text))
        elif line.startswith("## "):
            if match := _HEADING.match(line):
                session = unquote(match[2])
            elif match := _OLD_HEADING.match(line):
                old_clock = match[1]
        elif match := _OLD_LINE.match(line):
            role = "user" if match[1] == "👤" else "assistant"
            key = short_hash(day.isoformat(), line.strip())
            yield LogLine(number, key, _at(day, old_clock), None, role, "", strip_wrappers(match[2]))


def _at(day: date, clock: str) -> datetime:
    hour, minute, second = (*map(int, clock.split(":")), 0)[:3]
    return datetime.combine(day, time(hour % 24, minute % 60, second % 60)).astimezone()
