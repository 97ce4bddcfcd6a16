"""Messages that wait for a server. Each batch is a file, removed only when the server has stored it."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from automemory.errors import UnavailableError
from automemory.external.protocol import Message, RejectedError, Server
from automemory.home.files import replace, staging_path

VERSION = 1
MAX_BATCH = 100
_NUMBER_DIGITS = 12  # A file's name starts with its number, padded so that the names sort in the order of sending.
_FIRST_WAIT_SECONDS = 60
_MAX_WAIT_SECONDS = 24 * 60 * 60
# These HTTP statuses are about the server or our key, and say nothing against the batch.
_OUTAGE_STATUSES = (401, 403, 404, 408, 429, 502, 503, 504)
_RECEIPT_WAIT_SECONDS = 30


class Batch(NamedTuple):
    """Messages of one conversation that are sent together. The names of the fields are stored."""

    session: str
    messages: list[Message]
    rejections: int = 0
    not_before: float = 0  # when it may be tried again, in seconds since the epoch
    receipt: str = ""  # The server has the batch, and has not yet said that it is stored.


class Backlog(NamedTuple):
    """How many messages wait, how many of those the server has rejected, and how many more it is still working on."""

    waiting: int
    rejected: int
    unconfirmed: int


class Outbox:
    """The messages of one agent that wait for one server."""

    def __init__(self, home: Path, agent: str, folder: str) -> None:
        state = home / "automemory" / "state"
        self._home = home
        self._folder = state / folder / agent
        self.lock_path = state / f"{folder}.lock"  # Whoever delivers holds this lock.
        self.sent = 0  # how many messages a server has taken from this object

    def add(self, session: str, parts: Iterable[list[Message]]) -> None:
        """Queue each part as a batch, unless it is already waiting. The caller holds the home's write lock."""
        waiting = self._paths()
        number = int(waiting[-1].name[:_NUMBER_DIGITS]) if waiting else 0
        endings = {path.name.partition("-")[2] for path in waiting}
        for part in parts:
            number += 1
            ending = f"{part[0]['key']}{part[-1]['key']}.json"
            if ending not in endings:
                _write(self._folder / f"{number:0{_NUMBER_DIGITS}}-{ending}", Batch(session, part))

    def backlog(self) -> Backlog:
        """Count what waits."""
        batches = [batch for _, batch in self._batches()]
        unsent = [batch for batch in batches if not batch.receipt]
        return Backlog(
            waiting=sum(len(batch.messages) for batch in unsent),
            # Only a batch of one message counts its rejections, since a longer one is halved.
            rejected=sum(batch.rejections > 0 for batch in unsent),
            unconfirmed=sum(len(batch.messages) for batch in batches if batch.receipt),
        )

    def remove(self, unwanted: Callable[[Message], bool]) -> None:
        """Drop the unwanted messages, and every damaged or half-written file, since that may hold one.

        The caller holds the home's write lock.
        """
        for path, batch in self._batches():
            kept = [message for message in batch.messages if not unwanted(message)]
            if not kept:
                path.unlink(missing_ok=True)
            elif kept != batch.messages:
                _write(path, batch._replace(messages=kept))
        for pattern in ("*.damaged", staging_path(Path("*")).name):
            for path in self._folder.glob(pattern):
                path.unlink()

    def deliver(self, server: Server, seconds: float) -> str:
        """Send in order, until the time is up or an outage raises UnavailableError. Returns the last rejection."""
        rejection = ""
        deadline = time.monotonic() + seconds
        while due := self._first_due():
            path, batch = due
            try:
                receipt = _hand_over(server, batch)
            except UnavailableError as error:
                if not _is_rejection(error):
                    raise
                rejection = str(error)
                self._set_back(path)
            else:
                if not batch.receipt:
                    self.sent += len(batch.messages)
                self._settle(path, receipt)
            if time.monotonic() > deadline:
                break
        return rejection

    def _settle(self, path: Path, receipt: str | None) -> None:
        """Drop a batch that is stored, or keep its receipt to ask again."""
        with self._as_it_is_now(path) as batch:
            if batch and receipt:
                _write(path, batch._replace(receipt=receipt, not_before=time.time() + _RECEIPT_WAIT_SECONDS))
            else:
                path.unlink(missing_ok=True)

    def _set_back(self, path: Path) -> None:
        """Halve a rejected batch until the message at fault is alone. That one then waits, and the rest go on."""
        with self._as_it_is_now(path) as batch:
            if batch is None:
                return
            batch = batch._replace(receipt="")
            if len(batch.messages) > 1:
                _halve(path, batch)
                return
            wait = min(_MAX_WAIT_SECONDS, _FIRST_WAIT_SECONDS * 2**batch.rejections)
            _write(path, batch._replace(rejections=batch.rejections + 1, not_before=time.time() + wait))

    @contextmanager
    def _as_it_is_now(self, path: Path) -> Iterator[Batch | None]:
        """The batch, under the home's lock. What was forgotten during the request must not be written back."""
        from automemory.state.changes import locked

        with locked(self._home):
            yield _read(path) if path.exists() else None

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


def _hand_over(server: Server, batch: Batch) -> str | None:
    """Send a batch, or ask after one that was sent. Returns its receipt while it is not yet stored."""
    if not batch.receipt:
        return server.send(batch.session, batch.messages)
    if server.has_stored(batch.receipt, batch.messages):
        return None
    return batch.receipt


def _is_rejection(error: UnavailableError) -> bool:
    from automemory.remote.http import RefusedError

    if isinstance(error, RefusedError):
        return error.status not in _OUTAGE_STATUSES
    return isinstance(error, RejectedError)


def _halve(path: Path, batch: Batch) -> None:
    half = len(batch.messages) // 2
    # "0" sorts before "~", so the halves keep their order and their place.
    _write(path.with_stem(f"{path.stem}~"), batch._replace(messages=batch.messages[half:]))
    _write(path.with_stem(f"{path.stem}0"), batch._replace(messages=batch.messages[:half]))
    path.unlink()


def _read(path: Path) -> Batch:
    stored = {"receipt": "", **json.loads(path.read_bytes())}  # Release 1 wrote no receipt.
    return Batch._make(stored[field] for field in Batch._fields)


def _write(path: Path, batch: Batch) -> None:
    stored = {"version": VERSION, **batch._asdict()}
    replace(path, json.dumps(stored, ensure_ascii=False).encode())
