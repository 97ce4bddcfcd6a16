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
_MAX_BYTES = 160_000


class Injection(NamedTuple):
    time: float
    agent: str
    session: str | None


class InjectionLog:
    """Each line is a time, an agent, a conversation and an id, between tabs."""

    def __init__(self, home: Path, agent: str, session: str | None) -> None:
        self._home, self._path = home, home / "automemory" / "state" / "recalls.log"
        self._place = f"\t{agent}\t{' '.join((session or '').split())}\t"
        self._has_session = bool(session)
        self._text = self._path.read_text("utf-8", "replace") if self._path.exists() else ""

    def was_injected(self, record_id: str) -> bool:
        """Whether this conversation has had it since it was last reset or compacted."""
        last_given, last_reset = (self._text.rfind(f"{self._place}{name}\n") for name in (record_id, _RESET))
        return self._has_session and last_given > last_reset

    def injections(self, record_id: str) -> list[Injection]:
        rows = (line.split("\t") for line in self._lines_by_id.get(record_id, ()))
        return [
            Injection(float(row[0]), row[1], row[2] or None) for row in rows if len(row) == 3 and row[0].isdecimal()
        ]

    @cached_property
    def _lines_by_id(self) -> dict[str, list[str]]:
        lines: dict[str, list[str]] = {}
        for line in self._text.split("\n"):
            start, _, record_id = line.rpartition("\t")
            lines.setdefault(record_id, []).append(start)
        return lines

    def add(self, record_ids: list[str]) -> None:
        if not record_ids:
            return
        state_folder(self._home)
        lines = "".join(f"{time.time():.0f}{self._place}{record_id}\n" for record_id in record_ids)
        if len(self._text) > _MAX_BYTES:
            staged = self._path.with_suffix(f".{os.getpid()}")
            staged.write_text(_HEADER + self._text[_MAX_BYTES // 4 :].partition("\n")[2], "utf-8")
            staged.replace(self._path)
            self._text = self._text[_MAX_BYTES // 4 :]
        with self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(lines if self._text else _HEADER + lines)
        self._text += lines

    def reset(self) -> None:
        self.add([_RESET])
