"""The durable queue of conversations that wait for distillation. It names them, and holds no text."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.text.plain import short_hash

VERSION = 1


class Waiting(NamedTuple):
    """A conversation in the queue. The names of the fields are stored."""

    scope: str
    session: str
    last_spoken: float
    failures: int = 0
    not_before: float = 0  # when it may be tried again after a failure


class Undistilled:
    """One agent's queue, with a file for each conversation."""

    def __init__(self, home: Path, agent: str) -> None:
        self._folder = home / "automemory" / "state" / "undistilled" / agent

    def add(self, scope: str, session: str, last_spoken: float) -> None:
        """Queue a conversation that has new messages. Its earlier failures are forgotten."""
        self.put(Waiting(scope, session, last_spoken))

    def put(self, waiting: Waiting) -> None:
        """Store a conversation's state in place of its earlier one."""
        stored = {"version": VERSION, **waiting._asdict()}
        files.replace(self._path(waiting), json.dumps(stored).encode())

    def remove(self, waiting: Waiting) -> None:
        """Take a conversation out of the queue, unless it has gone on since it was taken up."""
        if waiting in self:
            self._path(waiting).unlink()

    def __iter__(self) -> Iterator[Waiting]:
        """The conversations that wait. A damaged file is passed over."""
        for path in sorted(self._folder.glob("*.json")):
            try:
                stored = json.loads(path.read_bytes())
                yield Waiting(*(stored[name] for name in Waiting._fields))
            except (FileNotFoundError, ValueError, KeyError, TypeError):
                continue

    def _path(self, waiting: Waiting) -> Path:
        return self._folder / f"{short_hash(waiting.scope, waiting.session)}.json"
