"""The append-only lists of what has been handled, so that what the user removed does not come back.

They hold only hashes. Events are listed by month, so that a new message costs the same however long the history.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from automemory.home import files
from automemory.records import Turn
from automemory.versions import refuse_newer_marks

FORGOTTEN = "forgotten"
_VERSION = 1
_BEFORE_VERSION = "# automemory marks, version "
_HEADER = f"{_BEFORE_VERSION}{_VERSION}\n"
_PAIR_CHARS = 25  # two short hashes and a colon


class KeyPairs:
    """Short hashes, each with the short hashes that belong to it. A list stores a pair as `key:value`."""

    def __init__(self, stored: Iterable[str] = (), unsaved: list[str] | None = None) -> None:
        """New pairs are appended to `unsaved`."""
        self._unsaved = [] if unsaved is None else unsaved
        self._values: dict[str, str] = {}  # with a space between the values, which takes less memory than a set
        for pair in stored:
            if len(pair) == _PAIR_CHARS:  # A crash may have cut one short.
                key, _, value = pair.partition(":")
                self._values[key] = f"{self._values.get(key, '')} {value}"

    def values(self, key: str) -> set[str]:
        """What belongs to a key."""
        return set(self._values.get(key, "").split())

    def add(self, key: str, value: str) -> None:
        """Note that a value belongs to a key."""
        known = self._values.get(key, "")
        if value not in known:
            self._values[key] = f"{known} {value}"
            self._unsaved.append(f"{key}:{value}")


class HandledKeys:
    """A home's lists of keys. Each has a name, and is read when it is first needed."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "automemory" / "state" / "marks"
        self._lists: dict[str, set[str]] = {}
        self._pairs: dict[str, KeyPairs] = {}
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

    def pairs(self, name: str) -> KeyPairs:
        """The list of pairs of this name. What is added to it is only in memory until `save`."""
        if name not in self._pairs:
            self._pairs[name] = KeyPairs(self._read(name), self._unsaved[name])
        return self._pairs[name]

    def is_empty(self) -> bool:
        """Whether nothing has ever been saved."""
        return not self._folder.exists()

    def knows(self, turn: Turn) -> bool:
        """Whether a turn has been captured or forgotten."""
        return self.captured(turn) or self.has(FORGOTTEN, turn.key)

    def captured(self, turn: Turn) -> bool:
        """Whether a turn has been captured before."""
        return self.has(_month(turn), turn.key)

    def add_captured(self, turn: Turn) -> None:
        """Note that a turn has been captured."""
        self.add(_month(turn), [turn.key])

    def save(self) -> None:
        """Append the added keys to their files."""
        for name, keys in self._unsaved.items():
            if not keys:
                continue
            path = self._path(name)
            header = "" if path.exists() else _HEADER
            lines = "\n".join(keys)
            # The first line end keeps these keys apart from one that a crash cut short.
            files.append(path, f"{header}\n{lines}\n".encode())
            keys.clear()

    def _read(self, name: str) -> set[str]:
        path = self._path(name)
        if not path.exists():
            return set()
        text = path.read_text("latin-1")  # which decodes any bytes, so damage cannot stop a run
        refuse_newer_marks(path, text, _BEFORE_VERSION, _VERSION)
        return set(text.removeprefix(_HEADER).split())

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.keys"


def _month(turn: Turn) -> str:
    return f"{turn.time.year}-{turn.time.month:02}"
