"""The transcripts that hooks have pointed us to. Hooks import this, so it uses only `os` and `json`."""

import json
import os

from automemory.paths import state_folder

VERSION = 1


def register_transcript(home: str, agent: str, host: str, path: str, project: str) -> None:
    if all(known != path for _, known, _ in registered_transcripts(home, agent)):
        with open(os.path.join(state_folder(home), "followed.jsonl"), "a", encoding="ascii") as file:
            file.write("\n" + json.dumps([VERSION, agent, host, path, project]))


def registered_transcripts(home: "str | os.PathLike[str]", agent: str) -> list[tuple[str, str, str]]:
    """The host, path and project of each. A transcript keeps the project that it began in."""
    found: dict[str, tuple[str, str, str]] = {}
    try:
        with open(os.path.join(home, "automemory", "state", "followed.jsonl"), "rb") as file:
            lines = file.read().splitlines()
    except FileNotFoundError:
        return []
    for line in lines:
        try:
            _, owner, host, path, project = map(str, json.loads(line))
        except (ValueError, TypeError):  # cut short by a crash; the next hook adds it again
            continue
        if owner == agent:
            found.setdefault(path, (host, path, project))
    return list(found.values())
