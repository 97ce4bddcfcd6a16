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
_REJECTED_WAIT_SECONDS, _MAX_WAIT_SECONDS = 60, 86400
_OUTAGE_STATUSES = (401, 403, 404, 408, 429, 502, 503, 504)
Message = dict[str, str]


class Batch(NamedTuple):
    session: str
    messages: list[Message]
    rejections: int = 0
    not_before: float = 0


class Outbox:
    def __init__(self, home: Path, agent: str) -> None:
        self.folder = home / "automemory" / "state" / "outbox" / agent

    def add(self, session: str, messages: list[Message]) -> None:
        """Called under the home's write lock. Messages that are already waiting are not added again."""
        waiting = self._paths()
        last = int(waiting[-1].name[:12]) if waiting else 0
        for number, start in enumerate(range(0, len(messages), MAX_BATCH), last + 1):
            part = messages[start : start + MAX_BATCH]
            name = f"{part[0]['key']}{part[-1]['key']}.json"
            if not any(path.name.endswith(name) for path in waiting):
                _write(self.folder / f"{number:012}-{name}", Batch(session, part))

    def batches(self) -> Iterator[tuple[Path, Batch]]:
        for path in self._paths():
            try:
                stored = json.loads(path.read_bytes())
                yield path, Batch(*(stored[name] for name in Batch._fields))
            except FileNotFoundError:
                continue
            except (ValueError, KeyError, TypeError):
                path.rename(path.with_suffix(".damaged"))

    def backlog(self) -> tuple[int, int]:
        """How many messages wait, and how many of those the server has rejected."""
        batches = [batch for _, batch in self.batches()]
        return sum(len(batch.messages) for batch in batches), sum(batch.rejections > 0 for batch in batches)

    def remove(self, unwanted: Callable[[Message], bool]) -> None:
        for path, batch in self.batches():
            if kept := [message for message in batch.messages if not unwanted(message)]:
                _write(path, batch._replace(messages=kept))
            else:
                path.unlink(missing_ok=True)
        for path in self.folder.glob("*.damaged"):
            path.unlink()

    def deliver(self, send: Callable[[str, list[Message]], None], seconds: float) -> int:
        """Send in order, until an outage raises UnavailableError. Returns how many messages went."""
        deadline, sent = time.monotonic() + seconds, 0
        while due := next(((path, batch) for path, batch in self.batches() if batch.not_before <= time.time()), None):
            path, batch = due
            try:
                send(
                    batch.session,
                    [{name: message[name] for name in ("role", "content", "ts")} for message in batch.messages],
                )
            except UnavailableError as error:
                if not _is_rejection(error):
                    raise
                self._set_back(path, batch)
            else:
                path.unlink(missing_ok=True)
                sent += len(batch.messages)
            if time.monotonic() > deadline:
                break
        return sent

    def _set_back(self, path: Path, batch: Batch) -> None:
        """Halve a rejected batch until the message at fault is alone. That one then waits, and the rest go on."""
        if not path.exists():  # forgotten meanwhile
            return
        if half := len(batch.messages) // 2:
            _write(path.with_stem(f"{path.stem}~"), batch._replace(messages=batch.messages[half:]))
            _write(path.with_stem(f"{path.stem}0"), batch._replace(messages=batch.messages[:half]))
            path.unlink()
            return
        wait = min(_MAX_WAIT_SECONDS, _REJECTED_WAIT_SECONDS * 2**batch.rejections)
        _write(path, batch._replace(rejections=batch.rejections + 1, not_before=time.time() + wait))

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"))


def _is_rejection(error: UnavailableError) -> bool:
    from automemory.external.team.client import RejectedError
    from automemory.remote.http import RefusedError

    return isinstance(error, RejectedError) or (
        isinstance(error, RefusedError) and error.status not in _OUTAGE_STATUSES
    )


def _write(path: Path, batch: Batch) -> None:
    replace(path, json.dumps({"version": VERSION, **batch._asdict()}, ensure_ascii=False).encode())
