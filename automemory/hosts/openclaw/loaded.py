"""Which lines of the workspace OpenClaw puts into the system prompt itself. Daily logs are not among them."""

from collections.abc import Iterator
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.home import Home
from automemory.records import Caller
from automemory.text.plain import utf16_length

# In the order in which they use up the total. Only older releases load TOOLS.md and HEARTBEAT.md.
_FILES = ("AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md", "HEARTBEAT.md", "BOOTSTRAP.md", "MEMORY.md")
_FILE_CHARS = 20_000
_USER_FILE_CHARS = 4000
_TOTAL_CHARS = 60_000
# A longer file loses its middle. Every release keeps at least these shares of the limit.
_HEAD_SHARE = 0.7
_TAIL_SHARE = 0.2


def loaded_lines(home: Home, caller: Caller) -> dict[str, set[int]]:
    """By path, the numbers from 1 of the lines that the model has before it on every turn."""
    if _setting(home, caller.agent, "contextInjection") not in (None, "always"):
        return {}
    workspace = home.workspace(caller.agent)
    file_chars = _limit(home, caller.agent, "bootstrapMaxChars", _FILE_CHARS)
    room = _limit(home, caller.agent, "bootstrapTotalMaxChars", _TOTAL_CHARS)
    loaded = {}
    for name in _FILES:
        if name == "MEMORY.md" and caller.group:
            continue
        limit = min(file_chars, room)
        if name == "USER.md":
            limit = min(limit, _USER_FILE_CHARS)
        lengths = _line_lengths(workspace / name)
        loaded[str(workspace / name)] = set(_lines_within(lengths, limit))
        room -= min(limit, sum(lengths))
    return loaded


def _lines_within(lengths: list[int], limit: int) -> Iterator[int]:
    total = sum(lengths)
    start = 0
    for number, length in enumerate(lengths, 1):
        in_head = start + length <= limit * _HEAD_SHARE
        in_tail = total - start <= limit * _TAIL_SHARE
        if total <= limit or in_head or in_tail:
            yield number
        start += length


def _line_lengths(path: Path) -> list[int]:
    """As JavaScript counts them. A file that cannot be read has no lines."""
    try:
        lines = files.split_lines(files.read_text(path))
    except (OSError, AutomemoryError):
        return []
    return [utf16_length(line) for line in lines]


def _limit(home: Home, agent: str, key: str, default: int) -> int:
    configured = _setting(home, agent, key)
    if isinstance(configured, int) and configured > 0:
        return configured
    return default


def _setting(home: Home, agent: str, key: str) -> object:
    config = home.openclaw_config
    return config.value(f"agents.entries.{agent}.{key}") or config.value(f"agents.defaults.{key}")
