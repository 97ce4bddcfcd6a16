"""Which messages have gone to a service, so that `forget` can follow them. It holds no text of theirs."""

import json
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.versions import refuse_newer

VERSION = 1
_ENDING = ".jsonl"


class Stage(StrEnum):
    """How far a message is. Only a forgotten one gets past the first."""

    SENT = "sent"
    SWEPT = "swept"  # Its memories were deleted while the service could still make more.
    STRANDED = "stranded"  # The settings no longer lead to its account, and the owner has been told.
    WITHDRAWN = "withdrawn"


class Sent(NamedTuple):
    """What we know of one message on a service. The names of the fields are stored."""

    account: str
    bases: list[str]  # the knowledge bases that may have got it
    settles: float  # until when the service may make memories of it, in seconds since the epoch
    ids: list[str] | None = None  # its memories, if the service named them
    stage: str = Stage.SENT


class SentLog:
    """One agent's log for one service. Lines are only added, and the last about a message holds."""

    def __init__(self, home: Path, service: str, agent: str) -> None:
        self.path = _folder(home) / service / f"{agent}{_ENDING}"

    def exists(self) -> bool:
        """Whether anything was ever sent."""
        return self.path.exists()

    def note(self, keys: Iterable[str], sent: Sent) -> None:
        """Record the same for each of these messages."""
        files.append(self.path, _line(keys, sent))

    def note_each(self, sent_by_key: Mapping[str, Sent]) -> None:
        """Record something for each of several messages, in one write."""
        if sent_by_key:
            files.append(self.path, b"".join(_line([key], sent) for key, sent in sent_by_key.items()))

    def read(self, keys: set[str]) -> dict[str, Sent]:
        """What is known of those of these messages that were sent."""
        found: dict[str, Sent] = {}
        if not (keys and self.exists()):
            return found
        with self.path.open("rb") as lines:
            for line in lines:
                try:
                    stored = json.loads(line)
                    refuse_newer(self.path, int(stored["version"]), VERSION)
                    sent = Sent._make(stored[field] for field in Sent._fields)
                    found.update(dict.fromkeys(keys.intersection(stored["keys"]), sent))
                except (ValueError, KeyError, TypeError):  # A line is written in full before its request is made.
                    continue
        return found


def senders(home: Path) -> list[str]:
    """The agents that have sent to any service."""
    return sorted({path.stem for path in _folder(home).glob(f"*/*{_ENDING}")})


def _line(keys: Iterable[str], sent: Sent) -> bytes:
    """The line end comes first, to keep this line apart from one that a crash cut short."""
    stored = {"version": VERSION, "keys": list(keys), **sent._asdict()}
    return f"\n{json.dumps(stored)}".encode()


def _folder(home: Path) -> Path:
    return home / "automemory" / "state" / "sent"
