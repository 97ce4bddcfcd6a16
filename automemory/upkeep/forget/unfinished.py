"""What a `forget` has set out to do, so that the next can finish it after a crash. It holds no text."""

import json
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.records import Caller
from automemory.text.plain import short_hash

VERSION = 1


class Loss(NamedTuple):
    """Something that a day loses, after which the day's episodes and its week's digest are written anew."""

    scope: str
    day: date
    kind: str  # An episode has the kind of a note.
    key: str  # of the message, or of the episode; empty if there is none


@dataclass
class Unfinished:
    """The names of the fields are stored, and so is their order in a `Loss`."""

    named: set[str] = field(default_factory=set)  # the ids that were asked for
    records: set[str] = field(default_factory=set)  # the ids of the entries and messages that go with them
    keys: set[str] = field(default_factory=set)  # those of the messages behind them
    losses: set[Loss] = field(default_factory=set)

    @classmethod
    def load(cls, home: Path, caller: Caller) -> "Unfinished | None":
        """What this caller's earlier calls have left to do, or None if they all finished."""
        try:
            stored = json.loads(_path(home, caller).read_bytes())
            losses = {Loss(scope, date.fromisoformat(day), kind, key) for scope, day, kind, key in stored["losses"]}
            return cls(set(stored["named"]), set(stored["records"]), set(stored["keys"]), losses)
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):  # It is damaged, but the index can still be scrubbed.
            return cls()

    def names(self, typed_id: str) -> bool:
        """Whether an id was asked for. It may be typed in any letter case, in brackets, or without its suffix."""
        typed = typed_id.strip().strip("[]").lower()
        return any(typed in (named.lower(), named.lower().partition(".")[0]) for named in self.named)

    def save(self, home: Path, caller: Caller) -> None:
        """Store this in place of what was left to do before."""
        stored = {"version": VERSION, **{name: sorted(values) for name, values in vars(self).items()}}
        files.replace(_path(home, caller), json.dumps(stored, default=date.isoformat).encode())

    def finish(self, home: Path, caller: Caller) -> None:
        """Note that nothing is left to do."""
        _path(home, caller).unlink(missing_ok=True)


def _path(home: Path, caller: Caller) -> Path:
    """A guest has other scopes than the owner, so neither can finish the other's work."""
    guest = "" if caller.private else f".{short_hash(caller.user or '', caller.session or '')}"
    return home / "automemory" / "state" / "forgetting" / f"{caller.agent}{guest}.json"
