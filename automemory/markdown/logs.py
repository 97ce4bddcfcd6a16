"""A day's messages: one line per message, under a heading that sums them up and names their conversation."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, tzinfo
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote, unquote

from automemory.records import Role, Turn
from automemory.text.plain import escape, one_line, short_hash, unescape
from automemory.text.wrappers import strip_wrappers

MAX_MESSAGE_CHARS = 1500
GUEST = "guest"  # the role in the log of a user who is not the owner
_MAX_READ_CHARS = 3 * MAX_MESSAGE_CHARS  # more than is logged, because white space collapses
_MAX_SENDER_CHARS = 40

# A heading's keywords come from the starts of the first few lines.
_HEADING_KEYWORDS = 5
_SAMPLE_LINES = 10
_SAMPLE_CHARS = 600
_MIN_SAMPLE_CHARS_PER_LINE = 60

_HEADING = re.compile(r"##\s.*<!--\sautomemory:1\ssession=(?P<session>\S*)\s-->\s*$")
_ZONE = re.compile(r"<!--\sUTC(?P<offset>[+-][01]\d:[0-5]\d)\s-->\s+<!--\sautomemory:")
# `- 17:10:44 **user Ada**: The text <!-- fd57e8fe1619 -->`. Editors change list marks and white space unasked.
_LINE = re.compile(
    r"[-*+]\s+(?P<clock>\d\d?:\d\d:\d\d)\s"
    r"\*\*(?P<role>user|guest|assistant)\s?(?P<sender>[^*]*)\*\*(?::\s|：)"
    r"(?P<text>.*)\s<!--\s(?P<key>[0-9a-f]{12})\s-->\s*$"
)
_KEY = re.compile(rb"<!-- ([0-9a-f]{12}) -->")

_AUTO_MEMORY_HEADING = re.compile(r"## Session 自动提取 \((?P<clock>\d\d:\d\d)\)")
_AUTO_MEMORY_LINE = re.compile(r"\*\*(?P<icon>👤|🤖)\*\*: (?P<text>.*)")
_AUTO_MEMORY_ROLES = {"👤": Role.USER.value, "🤖": Role.ASSISTANT.value}
_AUTO_MEMORY_FRAMES = ("## Session 自动提取", "📝 关键词")


class LogLine(NamedTuple):
    """One message in a log."""

    number: int  # from 0
    key: str
    time: datetime
    session: str | None  # None for a line that Auto Memory wrote
    role: str  # "user", "guest" or "assistant"
    sender: str
    text: str
    has_zone: bool = True  # whether the file states it. If not, `time` is read as local


def logged_text(turn: Turn) -> str:
    """A turn's text as the log holds it: on one line, and cut to the limit."""
    return one_line(turn.text[:_MAX_READ_CHARS], MAX_MESSAGE_CHARS)


def line_of(turn: Turn) -> LogLine:
    """The line that a turn becomes, in local time. It has no place in a file yet."""
    is_guest = not turn.owner and turn.role == Role.USER
    return LogLine(
        number=0,
        key=turn.key,
        time=turn.time.astimezone(),
        session=turn.session,
        role=GUEST if is_guest else turn.role,
        sender=turn.sender,
        text=logged_text(turn),
    )


def title(day: date) -> str:
    """What a day's file starts with."""
    return f"# {day.isoformat()}\n\n"


def render_block(lines: list[LogLine]) -> str:
    """The text for lines of one conversation on one day, under their heading. A change of the clocks starts another."""
    blocks = [list(block) for _offset, block in groupby(lines, lambda line: line.time.utcoffset())]
    return "\n".join("\n".join([heading(block), "", *map(render_line, block)]) + "\n" for block in blocks)


def heading(lines: list[LogLine]) -> str:
    """The heading over these lines: when they start, their keywords, their zone, and their conversation."""
    from automemory.text.keywords import keywords

    first = lines[0]
    summary = ", ".join(keywords(_sample(lines), _HEADING_KEYWORDS))
    session = quote(first.session or "", safe=":")
    offset = f"{first.time:%z}"
    zone = f"<!-- UTC{offset[:3]}:{offset[3:5]} -->" if offset and first.has_zone else ""
    parts = ["##", f"{first.time:%H:%M}", summary, zone, f"<!-- automemory:1 session={session} -->"]
    return " ".join(part for part in parts if part)


def render_line(line: LogLine) -> str:
    """The text of one line, without its end."""
    speaker = line.role
    if line.sender:
        name = one_line(re.sub("[*<>]", "", line.sender), _MAX_SENDER_CHARS)
        speaker = f"{line.role} {name}".strip()
    return f"- {line.time:%H:%M:%S} **{speaker}**: {escape(line.text)} <!-- {line.key} -->"


def is_heading(line: str) -> bool:
    """Whether a line is a heading that we wrote."""
    return line.startswith("##") and _HEADING.match(line) is not None


def is_frame(line: str) -> bool:
    """Whether a line only frames messages, ours or Auto Memory's."""
    return is_heading(line) or line.startswith(_AUTO_MEMORY_FRAMES)


def keys_in(data: bytes) -> list[bytes]:
    """The keys of our messages in a file's content, without parsing it."""
    return _KEY.findall(data)


def has_auto_memory_lines(data: bytes) -> bool:
    """Whether a file's content may hold a message that Auto Memory logged."""
    return any(f"**{icon}**".encode() in data for icon in _AUTO_MEMORY_ROLES)


def parse_log(lines: Iterable[str], day: date) -> Iterator[LogLine]:
    """The messages in a log, ours and Auto Memory's. Every other line is passed over."""
    session = ""
    zone = None
    auto_memory_clock = "00:00"
    for number, line in enumerate(lines):
        if match := _LINE.match(line):
            clock, role, sender, text, key = match.groups()
            yield LogLine(
                number=number,
                key=key,
                time=_time_of(day, clock, zone),
                session=session,
                role=role,
                sender=sender,
                text=unescape(text),
                has_zone=zone is not None,
            )
        elif line.startswith("##"):
            if match := _HEADING.match(line):
                session = unquote(match["session"])
                zone = _zone_in(line)
            elif match := _AUTO_MEMORY_HEADING.match(line):
                auto_memory_clock = match["clock"]
        elif match := _AUTO_MEMORY_LINE.match(line):
            yield LogLine(
                number=number,
                key=short_hash(day.isoformat(), line.strip()),
                time=_time_of(day, auto_memory_clock, zone=None),
                session=None,
                role=_AUTO_MEMORY_ROLES[match["icon"]],
                sender="",
                text=strip_wrappers(match["text"]),
                has_zone=False,
            )


def _sample(lines: list[LogLine]) -> str:
    chars_per_line = max(_MIN_SAMPLE_CHARS_PER_LINE, _SAMPLE_CHARS // len(lines))
    people_first = sorted(lines, key=lambda line: line.role == Role.ASSISTANT)
    return " ".join(line.text[:chars_per_line] for line in people_first[:_SAMPLE_LINES])


def _zone_in(heading: str) -> tzinfo | None:
    """None for a heading of release 1, which states no zone."""
    match = _ZONE.search(heading)
    if not match:
        return None
    return time.fromisoformat(f"00:00{match['offset']}").tzinfo


def _time_of(day: date, clock: str, zone: tzinfo | None) -> datetime:
    """Read `HH:MM` or `HH:MM:SS`. A number that was edited out of its range wraps around."""
    hour, minute, *rest = map(int, clock.split(":"))
    second = rest[0] if rest else 0
    written = datetime.combine(day, time(hour % 24, minute % 60, second % 60), zone)
    return written if zone else written.astimezone()
