"""Finds what archiving would move although we did not write it, so that the owner is asked or told."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.folders import Folder
from automemory.markdown import logs
from automemory.markdown.blocks import MARKER_START
from automemory.markdown.entries import bare_lines, parse_entries
from automemory.markdown.episodes import parse_episodes
from automemory.records import Kind, Status
from automemory.text.plain import printable

_MAX_NAMES_SHOWN = 5


class OwnNotes(NamedTuple):
    """The user's dated notes, and how many resolved errors they or their agent wrote."""

    paths: list[Path]
    errors: int

    @property
    def exist(self) -> bool:
        """Whether there is any."""
        return bool(self.paths or self.errors)

    def described(self) -> str:
        """What they are and where they go, to follow the verb "move"."""
        parts = []
        if self.paths:
            names = [printable(path.name) for path in self.paths[:_MAX_NAMES_SHOWN]]
            if len(self.paths) > _MAX_NAMES_SHOWN:
                names.append(f"{len(self.paths) - _MAX_NAMES_SHOWN} more")
            parts.append(f"your dated notes ({', '.join(names)}) to memory/archive/")
        if self.errors:
            parts.append(f"your resolved errors ({self.errors}) to .learnings/archive/")
        return " and ".join(parts)


def own_logs(folder: Folder, before: date) -> list[Path]:
    """The dated files before this day that are not archived yet, and that hold the user's text."""
    dated = folder.logs(archived=False)
    return [path for day, path in dated if day < before and not path.is_symlink() and holds_own_text(path, day)]


def own_resolved_errors(folder: Folder) -> int:
    """How many resolved errors that are not ours wait to be archived."""
    count = 0
    for path in folder.entry_files():
        if folder.is_archived(str(path)):
            continue
        entries = parse_entries(_readable_text(path), folder.scope, folder.entry_kind(str(path)) or "")
        errors = [entry for entry in entries if entry.kind == Kind.ERROR and not entry.span.head.is_ours]
        count += sum(error.status == Status.RESOLVED for error in errors)
    return count


def has_archived_own_logs(folder: Folder) -> bool:
    """Whether any dated note of the user's is in the archive already."""
    return any(folder.is_archived(str(path)) and holds_own_text(path, day) for day, path in folder.logs())


def holds_own_text(path: Path, day: date) -> bool:
    """Whether a dated file has a line that is no part of a log. One that cannot be read is not ours either."""
    try:
        lines = bare_lines(files.read_text(path))
    except (OSError, AutomemoryError):
        return True
    messages = {message.number for message in logs.parse_log(lines, day)}
    for episode in parse_episodes(lines):
        messages.update(range(episode.start, episode.end))
    for number, line in enumerate(lines):
        is_frame = logs.is_frame(line) or MARKER_START in line or line == f"# {day}"
        if line.strip("- ") and number not in messages and not is_frame:
            return True
    return False


def _readable_text(path: Path) -> str:
    """The index step names a file that cannot be read."""
    try:
        return files.read_text(path)
    except (OSError, AutomemoryError):
        return ""
