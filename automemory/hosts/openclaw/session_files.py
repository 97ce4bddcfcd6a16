"""Finds OpenClaw's JSONL transcripts: live, reset, deleted and compressed."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from automemory.errors import describe
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.hosts.jsonl import file_conversation
from automemory.hosts.openclaw.transcript import OpenClawParser
from automemory.text.dates import from_epoch

# Locks, backups and trajectories lie beside them.
_TRANSCRIPT = re.compile(r"(.+?)(?<!\.trajectory)\.jsonl(?:\.(?:reset|deleted)\..+|\.zst)?")


def file_conversations(agent: str, folder: Path, report_problem: ReportProblem) -> Iterator[Conversation]:
    sessions = cache(partial(_sessions, folder / "sessions.json"))

    def parser(session: str, path: str) -> OpenClawParser:
        key, group = sessions().get(session.partition("-topic-")[0], ("", False))
        return OpenClawParser(agent, session, key, from_epoch(os.path.getmtime(path)), group)

    for place in (folder, folder / "cold"):
        for child in os.scandir(place) if place.is_dir() else ():
            if match := _TRANSCRIPT.fullmatch(child.name):
                try:
                    yield file_conversation(child.path, partial(parser, match[1], child.path))
                except OSError as error:
                    if child.is_symlink() or not isinstance(error, FileNotFoundError):  # else the host just renamed it
                        report_problem(describe(error))


def _sessions(path: Path) -> dict[str, tuple[str, bool]]:
    """Each conversation's key, and whether it is a group. The messages' own envelopes say so too, so this may fail."""
    try:
        rows = json.loads(path.read_bytes())
        return {row["sessionId"]: (key, row.get("chatType") in ("group", "channel")) for key, row in rows.items()}
    except (OSError, ValueError, AttributeError, KeyError, TypeError):
        return {}
