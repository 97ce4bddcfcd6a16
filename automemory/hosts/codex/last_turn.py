"""Finds the commands that failed in Codex's last turn. Hooks import this, so it uses only `json`."""

import json
import os

_TAIL_BYTES, _MAX_FAILURES = 300_000, 3


def last_failures(path: str) -> list[str]:
    """Their output, unless the same command went on to succeed."""
    if not os.path.isfile(path):
        return []
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        lines = [line for line in file if b"item_completed" in line]
    failed: dict[str, str] = {}
    asked_again = False
    for line in lines:
        try:
            item = json.loads(line)["payload"]["item"]
            if item["type"] == "UserMessage":
                asked_again = True
                continue
            failed, asked_again = {} if asked_again else failed, False
            if item["type"] == "CommandExecution":
                failed[str(item["command"])] = item["aggregated_output"] if item.get("exit_code") else ""
        except (ValueError, KeyError, TypeError):  # the first line is cut, and the last may be
            continue
    return [output for output in failed.values() if output][-_MAX_FAILURES:]
