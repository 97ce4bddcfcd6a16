"""Finds the transcripts that a host wrote before it was connected, and the project of each."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson

from automemory.errors import AutomemoryError, describe
from automemory.hosts.conversations import Json, ReportProblem
from automemory.hosts.jsonl import MAX_LINE_BYTES, open_transcript_file
from automemory.paths import project_id

_OPENING_LINES = 1000  # Bookkeeping may come before the first line that names a folder.


class Opening(NamedTuple):
    """What a transcript says about itself."""

    folder: object  # the working directory, as the host wrote it
    is_subagent: bool


class EarlierTranscript(NamedTuple):
    """A file that holds a conversation of the owner's."""

    path: str
    project: str


def earlier_transcripts(
    paths: Iterable[Path], opening_in: Callable[[Json], Opening | None], report_problem: ReportProblem
) -> Iterator[EarlierTranscript]:
    """Yield those of these files that are not a sub-agent's and that name their folder, which need not exist."""
    project_of = cache(project_id)
    for path in map(str, paths):
        try:
            opening = next(filter(None, map(opening_in, _first_events(path))), None)
            if opening and not opening.is_subagent and _is_absolute_path(opening.folder):
                yield EarlierTranscript(path, project_of(str(opening.folder)))
        except (OSError, AutomemoryError) as error:
            report_problem(describe(error))


def _is_absolute_path(folder: object) -> bool:
    return isinstance(folder, str) and os.path.isabs(folder) and "\0" not in folder


def _first_events(path: str) -> Iterator[Json]:
    """A line that cannot be read is reported when the conversation is captured."""
    with open_transcript_file(path) as file:
        for line in islice(iter(lambda: file.readline(MAX_LINE_BYTES), b""), _OPENING_LINES):
            try:
                event = orjson.loads(line.decode("utf-8-sig", "replace"))
            except orjson.JSONDecodeError:
                continue
            if isinstance(event, dict):
                yield event
