"""Adds messages to a scope's daily logs, each only once."""

from datetime import date, timedelta
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.grouping import grouped
from automemory.home import files
from automemory.home.folders import Folder
from automemory.markdown import logs
from automemory.markdown.entries import bare_lines
from automemory.markdown.logs import LogLine
from automemory.state.changes import Changes
from automemory.text.secrets import redact

_BLOCK_LINES = 20


class DailyLogs:
    def __init__(self, folders: list[Folder]) -> None:
        self.folder = folders[0]
        self._paths = grouped((log for folder in folders for log in folder.logs()), lambda log: log[0])
        self._parsed: dict[Path, list[LogLine]] = {}

    def append(self, changes: Changes, day: date, lines: list[LogLine], archived: bool) -> int:
        """Returns how many of the lines were new."""
        # The days on either side too: the time zone may have changed, and Auto Memory logged on the day that it ran.
        nearby = [log for step in (-1, 0, 1) for log in self._paths.get(day + timedelta(step), ())]
        known = [line for log in nearby for line in self._read(*log)]
        keys = {line.key for line in known}
        old = {(line.role, redact(line.text)): line for line in known if line.session is None and line.text}
        new = [
            line
            for line in lines
            if line.key not in keys and not any(_is_copy(text, copy, line) for (_, text), copy in old.items())
        ]
        if not new:
            return 0
        path = self.folder.log_file(day, archived)
        blocks = list(grouped(new, lambda line: line.session).values())
        if self._continues(path, day, blocks[0]):
            changes.append(path, "".join(logs.render_line(line) + "\n" for line in blocks.pop(0)), tight=True)
        if blocks:
            changes.append(path, "\n".join(map(logs.render_block, blocks)), header=f"# {day.isoformat()}\n\n")
        return len(new)

    def _continues(self, path: Path, day: date, block: list[LogLine]) -> bool:
        """A conversation that is captured turn by turn gets a heading now and then, not for every turn."""
        tail = bare_lines(files.read_text(path))[-_BLOCK_LINES:]
        start = next((at for at in reversed(range(len(tail))) if logs.is_heading(tail[at])), None)
        last = list(logs.parse_log(tail[start:], day)) if start is not None else []
        if not last or start is None or start + last[-1].number != len(tail) - 1:
            return False
        return (
            last[-1].session == block[0].session
            and block[0].time - last[-1].time < timedelta(minutes=15)
            and len(block) < 5
        )

    def _read(self, day: date, path: Path) -> list[LogLine]:
        if path not in self._parsed:
            try:
                self._parsed[path] = list(logs.parse_log(bare_lines(files.read_text(path)), day))
            except (OSError, AutomemoryError):  # the index step names it; if it is today's, so does the append
                self._parsed[path] = []
        return self._parsed[path]


def _is_copy(text: str, copy: LogLine, line: LogLine) -> bool:
    """Whether Auto Memory logged this message: whole or cut short, in a run after it was written."""
    same = text == line.text or (text.endswith("...") and len(text) > 20 and line.text.startswith(text[:-3].rstrip()))
    return (
        same
        and (copy.role == "assistant") == (line.role == "assistant")
        and line.time <= copy.time + timedelta(minutes=1)
    )
