"""The bounded log of what was injected, and where. It holds ids, never text."""

import os
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from automemory.paths import state_folder

BRIEF = "(brief)"
_RESET = "(reset)"
_HEADER = "# automemory recalls, version 1\n"
_MAX_CHARS = 160_000
_DROPPED_CHARS = _MAX_CHARS // 4  # from the start of a full log


class Injection(NamedTuple):
    """One occasion on which a record was put into a prompt."""

    time: float
    agent: str
    session: str | None


class InjectionLog:
    """The log as one conversation uses it. Each line is a time, an agent, a conversation and an id, between tabs."""

    def __init__(self, home: Path, agent: str, session: str | None) -> None:
        self._home = home
        self._path = home / "automemory" / "state" / "recalls.log"
        session_on_one_line = " ".join((session or "").split())
        self._conversation = f"\t{agent}\t{session_on_one_line}\t"  # the middle of each of its lines
        self._has_session = bool(session)
        self._text = ""
        if self._path.exists():
            self._text = self._path.read_text("utf-8", "replace")

    def was_injected(self, record_id: str) -> bool:
        """Whether this conversation has had it since it was last reset or compacted."""
        return self._has_session and self._last_position(record_id) > self._last_position(_RESET)

    def injections(self, record_id: str) -> list[Injection]:
        """Each time that any conversation had this record, oldest first. Damaged lines are passed over."""
        found = []
        for start in self._line_starts_by_id.get(record_id, ()):
            match start.split("\t"):
                case [seconds, agent, session] if seconds.isdecimal():
                    found.append(Injection(float(seconds), agent, session or None))
        return found

    def add(self, record_ids: list[str]) -> None:
        """Note that this conversation has had these records."""
        if not record_ids:
            return
        state_folder(self._home)
        lines = "".join(f"{time.time():.0f}{self._conversation}{record_id}\n" for record_id in record_ids)
        if len(self._text) > _MAX_CHARS:
            self._drop_oldest()
        header = "" if self._text else _HEADER
        with self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(header + lines)
        self._text += lines

    def reset(self) -> None:
        """Note that this conversation has lost what it was given, so that all of it may be injected again."""
        self.add([_RESET])

    def _last_position(self, record_id: str) -> int:
        """Where this conversation's last line for an id is in the text, or -1."""
        return self._text.rfind(f"{self._conversation}{record_id}\n")

    @cached_property
    def _line_starts_by_id(self) -> dict[str, list[str]]:
        starts: dict[str, list[str]] = {}
        for line in self._text.split("\n"):
            start, _, record_id = line.rpartition("\t")
            starts.setdefault(record_id, []).append(start)
        return starts

    def _drop_oldest(self) -> None:
        kept = self._text[_DROPPED_CHARS:]
        whole_lines = kept.partition("\n")[2]
        staged = self._path.with_suffix(f".{os.getpid()}")  # hooks take no lock, so each has a name of its own
        staged.write_text(_HEADER + whole_lines, "utf-8")
        staged.replace(self._path)
        self._text = kept
