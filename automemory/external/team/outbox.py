"""Messages that wait for the team's server. Each batch is a file, removed only when the server has taken it."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from automemory.errors import UnavailableError
from automemory.home.files import replace

VERSION = 1
MAX_BATCH = 100
_NUMBER_DIGITS = 12  # A file's name starts with its number, padded so that the names sort in the order of sending.
_FIRST_WAIT_SECONDS = 60
_MAX_WAIT_SECONDS = 24 * 60 * 60
# These HTTP statuses are about the server or our key, and say nothing against the batch.
_OUTAGE_STATUSES = (401, 403, 404, 408, 429, 502, 503, 504)
_SENT_FIELDS = ("role", "content", "ts")

# The fields that are sent, and the turn's `key`.
Message = dict[str, str]


class Batch(NamedTuple):
    """Messages of one conversation that are sent together. The names of the fields are stored."""

    session: str
    messages: list[Message]
    rejections: int = 0
    not_before: float = 0  # when it may be tried again, in seconds since the epoch


class Backlog(NamedTuple):
    """How many messages wait, and how many of those the server has rejected."""

    waiting: int
    rejected: int


class Outbox:
    """The waiting messages of one agent."""

    def __init__(self, home: Path, agent: str) -> None:
        self._folder = home / "automemory" / "state" / "outbox" / agent

    def add(self, session: str, messages: list[Message]) -> None:
        """Queue messages, unless they are already waiting. The caller holds the home's write lock."""
        waiting = self._paths()
        number = int(waiting[-1].name[:_NUMBER_DIGITS]) if waiting else 0
        for start in range(0, len(messages), MAX_BATCH):
            number += 1
            part = messages[start : start + MAX_BATCH]
            ending = f"{part[0]['key']}{part[-1]['key']}.json"
            if not any(path.name.endswith(ending) for path in waiting):
                _write(self._folder / f"{number:0{_NUMBER_DIGITS}}-{ending}", Batch(session, part))

    def backlog(self) -> Backlog:
        """Count what waits."""
        batches = [batch for _, batch in self._batches()]
        waiting = sum(len(batch.messages) for batch in batches)
        # Only a batch of one message counts its rejections, since a longer one is halved.
        rejected = [batch for batch in batches if batch.rejections > 0]
        return Backlog(waiting, len(rejected))

    def remove(self, unwanted: Callable[[Message], bool]) -> None:
        """Drop the unwanted messages, and every damaged file, since that may hold one."""
        for path, batch in self._batches():
            kept = [message for message in batch.messages if not unwanted(message)]
            if kept:
                _write(path, batch._replace(messages=kept))
            else:
                path.unlink(missing_ok=True)
        for path in self._folder.glob("*.damaged"):
            path.unlink()

    def deliver(self, send: Callable[[str, list[Message]], None], seconds: float) -> int:
        """Send in order, until an outage raises UnavailableError. Returns how many messages went."""
        deadline = time.monotonic() + seconds
        sent = 0
        while due := self._first_due():
            path, batch = due
            try:
                send(batch.session, [_as_sent(message) for message in batch.messages])
            except UnavailableError as error:
                if not _is_rejection(error):
                    raise
                _set_back(path, batch)
            else:
                path.unlink(missing_ok=True)
                sent += len(batch.messages)
            if time.monotonic() > deadline:
                break
        return sent

    def _first_due(self) -> tuple[Path, Batch] | None:
        for path, batch in self._batches():
            if batch.not_before <= time.time():
                return path, batch
        return None

    def _batches(self) -> Iterator[tuple[Path, Batch]]:
        """Each batch with its file, in order. A file that cannot be understood is set aside."""
        for path in self._paths():
            try:
                yield path, _read(path)
            except FileNotFoundError:  # Another process has sent it.
                continue
            except (ValueError, KeyError, TypeError):
                path.rename(path.with_suffix(".damaged"))

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))


def _as_sent(message: Message) -> Message:
    return {field: message[field] for field in _SENT_FIELDS}


def _is_rejection(error: UnavailableError) -> bool:
    from automemory.external.team.server import RejectedError
    from automemory.remote.http import RefusedError

    if isinstance(error, RefusedError):
        return error.status not in _OUTAGE_STATUSES
    return isinstance(error, RejectedError)


def _set_back(path: Path, batch: Batch) -> None:
    """Halve a rejected batch until the message at fault is alone. That one then waits, and the rest go on."""
    if not path.exists():  # It was forgotten meanwhile.
        return
    if len(batch.messages) > 1:
        half = len(batch.messages) // 2
        # "0" sorts before "~", so the halves keep their order and their place.
        _write(path.with_stem(f"{path.stem}~"), batch._replace(messages=batch.messages[half:]))
        _write(path.with_stem(f"{path.stem}0"), batch._replace(messages=batch.messages[:half]))
        path.unlink()
        return
    wait = min(_MAX_WAIT_SECONDS, _FIRST_WAIT_SECONDS * 2**batch.rejections)
    _write(path, batch._replace(rejections=batch.rejections + 1, not_before=time.time() + wait))


def _read(path: Path) -> Batch:
    stored = json.loads(path.read_bytes())
    return Batch._make(stored[field] for field in Batch._fields)


def _write(path: Path, batch: Batch) -> None:
    stored = {"version": VERSION, **batch._asdict()}
    replace(path, json.dumps(stored, ensure_ascii=False).encode())
