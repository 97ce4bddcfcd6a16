"""Reads the bounded log of what was injected, and where. `deliveries.py` writes it."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from automemory.state.deliveries import LOG_NAME, PROFILE, RESET, conversation_fields


class Injection(NamedTuple):
    """One occasion on which a record was put into a prompt."""

    time: float
    agent: str
    session: str | None


class InjectionLog:
    """The log as one conversation sees it."""

    def __init__(self, home: Path, agent: str, session: str | None) -> None:
        path = home / "automemory" / "state" / LOG_NAME
        self._conversation = conversation_fields(agent, session)
        self._has_session = bool(session)
        self._text = ""
        if path.exists():
            self._text = path.read_text("utf-8", "replace")

    def was_injected(self, record_id: str) -> bool:
        """Whether this conversation has had it since it was last reset or compacted."""
        return self._has_session and self._last_position(record_id) > self._last_position(RESET)

    def has_profile(self, mark: str) -> bool:
        """Whether the profile with this mark is the one that the conversation had last."""
        last_profile = self._text.rfind(f"{self._conversation}{PROFILE}")
        return self.was_injected(mark) and self._last_position(mark) == last_profile

    def injections(self, record_id: str) -> list[Injection]:
        """Each time that any conversation had this record, oldest first. Damaged lines are passed over."""
        found = []
        for start in self._line_starts_by_id.get(record_id, ()):
            match start.split("\t"):
                case [seconds, agent, session] if seconds.isdecimal():
                    found.append(Injection(float(seconds), agent, session or None))
        return found

    def deliveries(self) -> list[tuple[Injection, str]]:
        """Every injection of a record with its id, oldest first. Marks such as that of a reset are left out."""
        found = []
        for line in self._text.split("\n"):
            match line.split("\t"):
                case [seconds, agent, session, record_id] if seconds.isdecimal() and not record_id.startswith("("):
                    found.append((Injection(float(seconds), agent, session or None), record_id))
        return found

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
