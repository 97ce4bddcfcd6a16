"""Writes the logs of what was injected: the ids, which `injections.py` reads, and the reasons, for `turn_log.py`.

Whoever hands the text to a host writes here, and only afterwards: a line that is noted and never arrives would be
withheld for the rest of the conversation. Hooks import this before every turn, so it uses no heavy module.
"""

from __future__ import annotations

import os
import time

from automemory.errors import describe
from automemory.paths import state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LOG_NAME = "recalls.log"
TURNS_NAME = "injected.jsonl"
OLDER_TURNS_NAME = "injected.older.jsonl"
BRIEF = "(brief)"
PROFILE = "(profile)"  # A hash of the profile's text follows it.
ASKED = "(asked)"  # The conversation has had a prompt.
RESET = "(reset)"
_HEADER = b"# automemory recalls, version 1\n"
_MAX_BYTES = 160_000
_DROPPED_BYTES = _MAX_BYTES // 4  # from the start of a full log
_MAX_TURNS_BYTES = 1_000_000  # A file of turns that is this large replaces the older one.
_OWNER_ONLY = 0o600


def conversation_fields(agent: str, session: str | None) -> str:
    """The middle of a conversation's lines. Each line is a time, an agent, a conversation and an id, between tabs."""
    session_on_one_line = " ".join((session or "").split())
    return f"\t{agent}\t{session_on_one_line}\t"


def note_delivered(home: str, agent: str, session: str | None, ids: list[str], notify: Callable[[str], None]) -> None:
    """Note that a conversation has had these records. A log that cannot be written does not stop the turn."""
    if not ids:
        return
    try:
        _append(home, conversation_fields(agent, session), ids)
    except OSError as error:
        notify(f"What was recalled could not be logged: {describe(error)}")


def note_recalled(home: str, agent: str, session: str | None, ids: list[str], notify: Callable[[str], None]) -> None:
    """Note a recall that no hook asked for. Even if it found nothing, the conversation is now under way."""
    note_delivered(home, agent, session, [*ids, ASKED] if session else ids, notify)


def note_account(home: str, account: str, notify: Callable[[str], None]) -> None:
    """Add a turn's line to the log of turns. A log that cannot be written does not stop the turn."""
    if not account:
        return
    folder = state_folder(home)
    path = os.path.join(folder, TURNS_NAME)
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY)) as file:
            file.seek(max(0, file.tell() - 1))
            was_cut_short = file.read(1) not in (b"", b"\n")
            missing_line_end = b"\n" if was_cut_short else b""
            file.write(missing_line_end + account.encode())
            is_full = file.tell() > _MAX_TURNS_BYTES
        if is_full:
            os.replace(path, os.path.join(folder, OLDER_TURNS_NAME))
    except OSError as error:
        notify(f"Why lines were injected could not be logged: {describe(error)}")


def note_reset(home: str, agent: str, session: str | None) -> None:
    """Note that a conversation has lost what it was given, so that all of it may be injected again."""
    _append(home, conversation_fields(agent, session), [RESET])


def _append(home: str, conversation: str, ids: list[str]) -> None:
    path = os.path.join(state_folder(home), LOG_NAME)
    lines = "".join(f"{time.time():.0f}{conversation}{record_id}\n" for record_id in ids)
    with open(path, "ab") as file:
        size = file.tell()
        header = b"" if size else _HEADER
        file.write(header + lines.encode("utf-8", "replace"))
    if size > _MAX_BYTES:
        _drop_oldest(path)


def _drop_oldest(path: str) -> None:
    staged = f"{path}.{os.getpid()}"  # Hooks take no lock, so each has a name of its own.
    with open(path, "rb") as full, open(staged, "wb") as shorter:
        full.seek(_DROPPED_BYTES)
        full.readline()  # the rest of a line that was cut
        shorter.write(_HEADER + full.read())
    os.replace(staged, path)
