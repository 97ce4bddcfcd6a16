"""The append-only lists of what has been handled, so that what the user removed does not come back.

They hold only hashes. Events are listed by month, so that a new message costs the same however long the history.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from automemory.home import files
from automemory.records import Turn

FORGOTTEN = "forgotten"
_HEADER = "# automemory marks, version 1\n"


class HandledKeys:
    """A home's lists of keys. Each has a name, and is read when it is first needed."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "automemory" / "state" / "marks"
        self._lists: dict[str, set[str]] = {}
        self._unsaved: defaultdict[str, list[str]] = defaultdict(list)

    def has(self, name: str, key: str) -> bool:
        """Whether the list of this name holds a key."""
        return key in self.keys(name)

    def keys(self, name: str) -> set[str]:
        """The keys in the list of this name, with those not yet saved."""
        if name not in self._lists:
            self._lists[name] = self._read(name)
        return self._lists[name]

    def add(self, name: str, keys: Iterable[str]) -> None:
        """Add keys to the list of this name. They are only in memory until `save`."""
        for key in keys:
            if not self.has(name, key):
                self._lists[name].add(key)
                self._unsaved[name].append(key)

    def captured(self, turn: Turn) -> bool:
        """Whether a turn has been captured before."""
        return self.has(_month(turn), turn.key)

    def add_captured(self, turn: Turn) -> None:
        """Note that a turn has been captured."""
        self.add(_month(turn), [turn.key])

    def save(self) -> None:
        """Append the added keys to their files."""
        while self._unsaved:
            name, keys = self._unsaved.popitem()
            path = self._path(name)
            header = "" if path.exists() else _HEADER
            lines = "\n".join(keys)
            # The first line end keeps these keys apart from one that a crash cut short.
            files.append(path, f"{header}\n{lines}\n".encode())

    def _read(self, name: str) -> set[str]:
        path = self._path(name)
        if not path.exists():
            return set()
        text = path.read_text("latin-1")  # which decodes any bytes, so damage cannot stop a run
        return set(text.removeprefix(_HEADER).split())

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.keys"


def _month(turn: Turn) -> str:
    return f"{turn.time.year}-{turn.time.month:02}"
