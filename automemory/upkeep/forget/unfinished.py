"""What a `forget` has set out to do, so that the next can finish it after a crash. It holds no text."""

from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from automemory.home import files
from automemory.records import Caller
from automemory.text.plain import short_hash


class Loss(NamedTuple):
    """A message or an episode that a day loses, after which the day's episodes and its digest are written anew."""

    scope: str
    day: date
    kind: str  # that of a log line for a message, and that of a note for anything else
    key: str  # empty for a line of a note


class Unfinished(BaseModel):
    """The names of the fields are stored, and so is their order in a `Loss`."""

    version: Literal[1] = 1
    named: set[str] = set()  # the ids that were asked for
    records: set[str] = set()  # the ids of the entries and messages that go with them
    keys: set[str] = set()  # those of the messages behind them
    losses: set[Loss] = set()

    @classmethod
    def load(cls, home: Path, caller: Caller) -> "Unfinished | None":
        """What this caller's earlier calls have left to do, or None if they all finished."""
        try:
            return cls.model_validate_json(_path(home, caller).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:  # The index can still be scrubbed.
            return cls()

    def names(self, typed_id: str) -> bool:
        """Whether an id was asked for. It may be typed in any letter case, in brackets, or without its suffix."""
        typed = typed_id.strip().strip("[]").lower()
        return any(typed in (named.lower(), named.lower().partition(".")[0]) for named in self.named)

    def save(self, home: Path, caller: Caller) -> None:
        """Store this in place of what was left to do before."""
        files.replace(_path(home, caller), self.model_dump_json().encode())

    def finish(self, home: Path, caller: Caller) -> None:
        """Note that nothing is left to do."""
        _path(home, caller).unlink(missing_ok=True)


def _path(home: Path, caller: Caller) -> Path:
    """A guest has other scopes than the owner, so neither can finish the other's work."""
    guest = "" if caller.private else f".{short_hash(caller.user or '', caller.session or '')}"
    return home / "automemory" / "state" / "forgetting" / f"{caller.agent}{guest}.json"
