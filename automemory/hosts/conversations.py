"""What every host's reader produces."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from automemory.records import Turn
from automemory.text.dates import from_epoch

ReportProblem = Callable[[str], None]


class Conversation(NamedTuple):
    name: str  # where it is kept; names its cursor
    stamp: str  # changes when it does
    modified: float
    read: Callable[[str, ReportProblem], Iterator[Turn]]  # from a turn's mark, or "" for the start


def event_time(*stamps: object) -> datetime | None:
    """The first of these that is a time, in UTC."""
    for stamp in stamps:
        try:
            if isinstance(stamp, str):
                return datetime.fromisoformat(stamp).astimezone(UTC)
            if isinstance(stamp, int | float):
                return from_epoch(stamp)
        except (ValueError, OverflowError, OSError):
            continue
    return None


def text_of(content: object) -> str:
    """The text of a message whose content is a string or a list of blocks."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = [block["text"] for block in content if isinstance(block, dict) and block.get("type") in ("text", "Text")]
    return "\n".join(texts)


def tried_with(arguments: object) -> str:
    """The argument that says what a tool was asked to do. File contents and message bodies are never taken."""
    if not isinstance(arguments, dict):
        return ""
    for name in ("command", "cmd", "path", "file_path", "url", "query", "pattern", "action"):
        if isinstance(value := arguments.get(name), str):
            return value
    return tried_with(arguments.get("args"))
