"""Finds the commands that failed in Codex's last turn. Hooks import this, so it uses only `json`."""

import json
import os

_TAIL_BYTES = 300_000
_MAX_FAILURES = 3


def last_failures(path: str) -> list[str]:
    """Their output, unless the same command went on to succeed."""
    if not os.path.isfile(path):
        return []
    failure_by_command: dict[str, str] = {}
    # The transcript may already end with the new prompt, so a turn counts as over only once the next has an item.
    user_spoke_last = False
    for line in _last_completed_items(path):
        try:
            item = json.loads(line)["payload"]["item"]
            if item["type"] == "UserMessage":
                user_spoke_last = True
                continue
            if user_spoke_last:
                failure_by_command.clear()
                user_spoke_last = False
            if item["type"] == "CommandExecution":
                failure = item["aggregated_output"] if item.get("exit_code") else ""
                failure_by_command[str(item["command"])] = failure
        except (ValueError, KeyError, TypeError):  # the first line is cut, and the last may be
            continue
    failures = [failure for failure in failure_by_command.values() if failure]
    return failures[-_MAX_FAILURES:]


def _last_completed_items(path: str) -> list[bytes]:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        return [line for line in file if b"item_completed" in line]
