"""Finds the commands that failed in Codex's last turn. Hooks import this, so it uses only `json`."""

from __future__ import annotations

import json
import os

from automemory.hosts.codex.legacy import LegacyItems, is_legacy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.hosts.conversations import Json

_TAIL_BYTES = 300_000
_MAX_FAILURES = 3
_UNREADABLE = (ValueError, AttributeError, KeyError, TypeError)


def last_failures(path: str) -> list[str]:
    """Their output, unless the same command went on to succeed."""
    if not os.path.isfile(path):
        return []
    failure_by_command: dict[str, str] = {}
    # The transcript may already end with the new prompt, so a turn counts as over only once the next has an item.
    user_spoke_last = False
    for item in _last_completed_items(path):
        if item.get("type") == "UserMessage":
            user_spoke_last = True
            continue
        if user_spoke_last:
            failure_by_command.clear()
            user_spoke_last = False
        if item.get("type") == "CommandExecution":
            failure = item.get("aggregated_output", "") if item.get("exit_code") else ""
            failure_by_command[str(item.get("command"))] = failure
    failures = [failure for failure in failure_by_command.values() if failure]
    return failures[-_MAX_FAILURES:]


def _last_completed_items(path: str) -> list[Json]:
    with open(path, "rb") as file:
        legacy = LegacyItems() if _opens_legacy_file(file.readline(_TAIL_BYTES)) else None
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        lines = [line for line in file if legacy or b"item_completed" in line]
    items = []
    for line in lines:
        try:
            payload = json.loads(line)["payload"]
            item = payload.get("item") or (legacy and legacy.completed_by(payload))
        except _UNREADABLE:  # the first line is cut, and the last may be
            continue
        if isinstance(item, dict):
            items.append(item)
    return items


def _opens_legacy_file(line: bytes) -> bool:
    try:
        event = json.loads(line)
        return event["type"] == "session_meta" and is_legacy(event["payload"])
    except _UNREADABLE:
        return False
