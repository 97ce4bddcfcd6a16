"""The transcripts that hooks have pointed us to. Hooks import this, so it uses neither `typing` nor `pathlib`."""

import json
import os
from collections import namedtuple

from automemory.paths import state_folder

VERSION = 1
_FILE_NAME = "followed.jsonl"

RegisteredTranscript = namedtuple("RegisteredTranscript", ["host", "path", "project"])


def register_transcript(home: str, agent: str, host: str, path: str, project: str) -> None:
    """Have the routine read this transcript from now on, unless it already does."""
    if _transcripts_in(_lines(home, holding=json.dumps(path).encode()), agent):
        return
    row = json.dumps([VERSION, agent, host, path, project])
    with open(os.path.join(state_folder(home), _FILE_NAME), "a", encoding="ascii") as file:
        file.write("\n" + row)  # the line end comes first, in case a crash cut the last row short


def registered_transcripts(home: "str | os.PathLike[str]", agent: str) -> list[RegisteredTranscript]:
    """An agent's transcripts. Each keeps the project that it began in."""
    return _transcripts_in(_lines(home), agent)


def registered_projects(home: "str | os.PathLike[str]", agent: str) -> list[str]:
    """The projects that an agent has worked in, each once, in the order in which it first did."""
    projects = [transcript.project for transcript in registered_transcripts(home, agent) if transcript.project]
    return list(dict.fromkeys(projects))


def _lines(home: "str | os.PathLike[str]", holding: bytes = b"") -> list[bytes]:
    """A hook asks only for the lines that hold its path, since parsing thousands would delay the turn."""
    try:
        with open(os.path.join(home, "automemory", "state", _FILE_NAME), "rb") as file:
            return [line for line in file.read().splitlines() if holding in line]
    except FileNotFoundError:
        return []


def _transcripts_in(lines: list[bytes], agent: str) -> list[RegisteredTranscript]:
    found: dict[str, RegisteredTranscript] = {}
    for line in lines:
        try:
            _version, its_agent, host, path, project = map(str, json.loads(line.decode()))
        except (ValueError, TypeError):  # cut short by a crash; the next hook adds it again
            continue
        if its_agent == agent and path not in found:
            found[path] = RegisteredTranscript(host, path, project)
    return list(found.values())
