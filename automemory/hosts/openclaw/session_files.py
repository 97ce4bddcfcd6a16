"""Finds OpenClaw's JSONL transcripts: live, reset, deleted and compressed."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from automemory.errors import describe
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.hosts.jsonl import file_conversation
from automemory.hosts.openclaw.sessions import GROUP_CHAT_TYPES
from automemory.hosts.openclaw.transcript import OpenClawParser
from automemory.text.dates import from_epoch

# Locks, backups and trajectories lie beside the transcripts.
_TRANSCRIPT_NAME = re.compile(
    r"""
    (?P<session>.+?) (?<!\.trajectory) \.jsonl
    (?: \.(?:reset|deleted)\..+   # set aside, with the time and perhaps .zst after it
      | \.zst
    )?
    """,
    re.VERBOSE,
)


class _Chat(NamedTuple):
    session_key: str = ""
    is_group: bool = False


def file_conversations(agent: str, folder: Path, report_problem: ReportProblem) -> Iterator[Conversation]:
    """Yield the conversations in an agent's folder of sessions."""
    chats = cache(partial(_read_chats, folder / "sessions.json"))  # read only if a conversation has changed

    def new_parser(session: str, path: str) -> OpenClawParser:
        session_without_topic = session.partition("-topic-")[0]
        chat = chats().get(session_without_topic, _Chat())
        modified = from_epoch(os.path.getmtime(path))
        return OpenClawParser(agent, session, chat.session_key, fallback_time=modified, group=chat.is_group)

    for file in _files_in(folder, folder / "cold"):
        name = _TRANSCRIPT_NAME.fullmatch(file.name)
        if not name:
            continue
        try:
            yield file_conversation(file.path, partial(new_parser, name["session"], file.path))
        except OSError as error:
            was_just_renamed = isinstance(error, FileNotFoundError) and not file.is_symlink()
            if not was_just_renamed:
                report_problem(describe(error))


def _files_in(*folders: Path) -> Iterator[os.DirEntry[str]]:
    for folder in folders:
        if folder.is_dir():
            yield from os.scandir(folder)


def _read_chats(path: Path) -> dict[str, _Chat]:
    """The chat of each session id. The messages' own envelopes say the same, so this may fail."""
    try:
        chats = {}
        for session_key, row in json.loads(path.read_bytes()).items():
            chats[row["sessionId"]] = _Chat(session_key, is_group=row.get("chatType") in GROUP_CHAT_TYPES)
    except (OSError, ValueError, AttributeError, KeyError, TypeError):
        return {}
    return chats
