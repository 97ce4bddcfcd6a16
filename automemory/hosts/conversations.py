"""What every host's reader produces, and the ways of reading a message that the hosts share."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from automemory.records import Role, Turn
from automemory.text.dates import from_epoch

Json = dict[str, Any]  # an object as a host wrote it
ReportProblem = Callable[[str], None]

# Readers use these for every message, and looking up an enum's value takes time.
USER = Role.USER.value
ASSISTANT = Role.ASSISTANT.value
TOOL = Role.TOOL.value

_UUID_CHARS = 36
_TEXT_BLOCKS = ("text", "Text")
_TELLING_ARGUMENTS = ("command", "cmd", "path", "file_path", "url", "query", "pattern", "action", "task")


class Conversation(NamedTuple):
    """A conversation that a host has stored, not read yet."""

    name: str  # where it is kept; names its cursor
    stamp: str  # changes when it does
    modified: float
    read: Callable[[str, ReportProblem], Iterator[Turn]]  # from a turn's resume position, or "" for the start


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


def event_name(identity: object, timestamp: object) -> str:
    """What names an event in every fork of its conversation. A short id is unique only together with its time."""
    if isinstance(identity, str) and len(identity) >= _UUID_CHARS:
        return identity
    if not timestamp:
        return ""
    return f"{identity} {timestamp}"


def text_of(content: object) -> str:
    """The text of a message whose content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = [block["text"] for block in content if isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS]
    return "\n".join(texts)


def tried_with(arguments: object) -> str:
    """The argument that says what a tool was asked to do. File contents and message bodies are never taken."""
    if not isinstance(arguments, dict):
        return ""
    for name in _TELLING_ARGUMENTS:
        value = arguments.get(name)
        if name == "action" and isinstance(value, str):  # An action says little without what it is aimed at.
            target = arguments.get("target") or arguments.get("to") or arguments.get("targetUrl")
            return f"{value} {target}" if isinstance(target, str | int) else value
        if isinstance(value, str):
            return value
    return tried_with(arguments.get("args"))
