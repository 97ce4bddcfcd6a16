"""Adds messages to a scope's files of each day, each only once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.grouping import grouped
from automemory.home import files
from automemory.home.folders import Folder
from automemory.markdown import logs
from automemory.markdown.blocks import refuse_newer_text
from automemory.markdown.entries import bare_lines
from automemory.markdown.logs import LogLine
from automemory.records import Role
from automemory.state.changes import Changes
from automemory.text.secrets import redact

# Lines go under the last heading if it is this near the end, the pause was short, and they are few.
_HEADING_WITHIN_LINES = 20
_LONG_PAUSE = timedelta(minutes=15)
_MAX_CONTINUING_LINES = 4

_ELLIPSIS = "..."
_MIN_CUT_CHARS = 21  # a shorter text that ends in an ellipsis was written so, and not cut
_AUTO_MEMORY_CLOCK_STEP = timedelta(minutes=1)  # its times have no seconds


class DailyLogs:
    """The messages of one scope. Every message file and daily log is read, whichever of them is written to."""

    def __init__(self, folders: list[Folder], in_daily_log: bool) -> None:
        self.folder = folders[0]
        self._file_of = self.folder.log_file if in_daily_log else self.folder.message_file
        self._paths_by_day: dict[date, list[Path]] = {}
        for folder in folders:
            for day, path in folder.logs():
                self._paths_by_day.setdefault(day, []).append(path)

    def append(self, changes: Changes, day: date, lines: list[LogLine], archived: bool) -> int:
        """Log those of one day's lines that are new, and return how many they were."""
        new = self._not_yet_logged(day, lines)
        if not new:
            return 0
        path = self._file_of(day, archived)
        refuse_newer_text(path, files.read_bytes(path).decode(errors="replace"))
        blocks = list(grouped(new, lambda line: line.session).values())
        if _continues_last_block(path, day, blocks[0]):
            continuation = "".join(logs.render_line(line) + "\n" for line in blocks.pop(0))
            changes.append(path, continuation, tight=True)
        if blocks:
            text = "\n".join(logs.render_block(block) for block in blocks)
            changes.append(path, text, header=logs.title(day))
        return len(new)

    def _not_yet_logged(self, day: date, lines: list[LogLine]) -> list[LogLine]:
        """Only Auto Memory's lines are parsed, since every turn pays for this and a day can be long."""
        keys: set[bytes] = set()
        auto_memory_lines: list[LogLine] = []
        for nearby, data in self._files_around(day):
            keys.update(logs.keys_in(data))
            if logs.has_auto_memory_lines(data):
                auto_memory_lines += logs.parse_log(bare_lines(data.decode(errors="replace")), nearby)
        copies = _auto_memory_lines(auto_memory_lines)
        unknown = [line for line in lines if line.key.encode() not in keys]
        return [line for line in unknown if not any(_is_copy(copy, line) for copy in copies)]

    def _files_around(self, day: date) -> Iterator[tuple[date, bytes]]:
        """The content of the files of this day and of the days on either side.

        The time zone may have changed, and Auto Memory logged a message on the day that it ran.
        """
        for nearby in (day - timedelta(days=1), day, day + timedelta(days=1)):
            for path in self._paths_by_day.get(nearby, ()):
                with suppress(OSError, AutomemoryError):  # The index step names the file.
                    yield nearby, files.read_bytes(path)


def _continues_last_block(path: Path, day: date, block: list[LogLine]) -> bool:
    """A conversation that is captured turn by turn gets a heading now and then, not for every turn."""
    last = _closing_message(path, day)
    if last is None or last.session != block[0].session:
        return False
    if any(line.time.utcoffset() != last.time.utcoffset() for line in block):  # The heading states the zone.
        return False
    return block[0].time - last.time < _LONG_PAUSE and len(block) <= _MAX_CONTINUING_LINES


def _closing_message(path: Path, day: date) -> LogLine | None:
    """The message on the last line of a log, if that is under a recent heading of ours."""
    _, *last_lines = (b"\n" + files.read_bytes(path)).rsplit(b"\n", _HEADING_WITHIN_LINES + 1)
    tail = bare_lines(b"\n".join(last_lines).decode(errors="replace"))
    headings = [number for number, line in enumerate(tail) if logs.is_heading(line)]
    if not headings:
        return None
    last_block = tail[headings[-1] :]
    messages = list(logs.parse_log(last_block, day))
    if messages and messages[-1].number == len(last_block) - 1:
        return messages[-1]
    return None


def _auto_memory_lines(logged: Iterable[LogLine]) -> list[LogLine]:
    """The last copy of each message that Auto Memory logged, redacted so that it compares with ours."""
    copies = {}
    for line in logged:
        if line.session is None and line.text:
            text = redact(line.text)
            copies[line.role, text] = line._replace(text=text)
    return list(copies.values())


def _is_copy(copy: LogLine, line: LogLine) -> bool:
    """Whether Auto Memory logged this message: whole or cut short, in a run after it was written."""
    if copy.text != line.text and not _is_cut_from(copy.text, line.text):
        return False
    is_same_side = (copy.role == Role.ASSISTANT) == (line.role == Role.ASSISTANT)
    return is_same_side and line.time <= copy.time + _AUTO_MEMORY_CLOCK_STEP


def _is_cut_from(cut: str, whole: str) -> bool:
    if not cut.endswith(_ELLIPSIS) or len(cut) < _MIN_CUT_CHARS:
        return False
    return whole.startswith(cut.removesuffix(_ELLIPSIS).rstrip())
