"""What one agent has asked the reviewing model: the day's calls, the last failure, and the suggestions asked about."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.state.changes import locked
from automemory.text.dates import now
from automemory.versions import refuse_newer_marks

MAX_TRIES = 3  # After so many answers that could not be used, a suggestion is left to the owner.
_BEFORE_VERSION = '"version":'


class ReviewCalls(BaseModel):
    """The names of the fields are stored. Whoever changes them holds the home's lock."""

    version: Literal[1] = 1
    day: date = date.min
    calls: int = Field(default=0, ge=0)  # on that day, the failed ones included
    failures: int = Field(default=0, ge=0)  # in a row
    last_failure: str = ""
    not_before: float = 0  # when the next call may start, after a failure or while one is under way
    tries: dict[str, int] = {}  # by the suggestion's id. One that was answered has used up its tries.

    @classmethod
    def load(cls, home: Path, agent: str) -> "ReviewCalls":
        """The stored state. A file that cannot be read raises, since starting afresh could overspend the budget."""
        path = _path(home, agent)
        if not path.exists():
            return cls()
        data = files.read_bytes(path)
        refuse_newer_marks(path, data.decode(errors="replace"), _BEFORE_VERSION, cls().version)
        try:
            return cls.model_validate_json(data)
        except ValidationError:
            raise AutomemoryError(f"{path}: damaged. Delete it to go on reviewing.") from None

    @classmethod
    @contextmanager
    def changing(cls, home: Path, agent: str) -> Iterator["ReviewCalls"]:
        """The stored state, under the home's lock. It is saved when the block ends."""
        with locked(home):
            calls = cls.load(home, agent)
            yield calls
            calls.save(home, agent)

    def save(self, home: Path, agent: str) -> None:
        """Store this state in place of the earlier one."""
        files.replace(_path(home, agent), self.model_dump_json().encode())

    @property
    def calls_today(self) -> int:
        """How much of today's budget is spent."""
        return self.calls if self.day == now().date() else 0

    def count_call(self) -> None:
        """Spend one call of today's budget."""
        self.calls = self.calls_today + 1
        self.day = now().date()

    def note_success(self) -> None:
        """Let the next call start at once."""
        self.failures = 0
        self.last_failure = ""
        self.not_before = 0

    def note_failure(self, message: str, wait_seconds: float) -> None:
        """Let the next call start only after a wait."""
        self.failures += 1
        self.last_failure = message
        self.not_before = time.time() + wait_seconds

    def tries_of(self, suggestion_id: str) -> int:
        """How many of its tries a suggestion has used."""
        return self.tries.get(suggestion_id, 0)

    def use_tries(self, suggestion_ids: Iterable[str], count: int) -> None:
        """Use up so many tries of each of these suggestions."""
        for suggestion_id in suggestion_ids:
            self.tries[suggestion_id] = min(self.tries_of(suggestion_id) + count, MAX_TRIES)


def _path(home: Path, agent: str) -> Path:
    return home / "automemory" / "state" / "review" / f"{agent}.json"
