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
    def __init__(self, home: Path) -> None:
        self._folder = home / "automemory" / "state" / "marks"
        self._lists: dict[str, set[str]] = {}
        self._unsaved: defaultdict[str, list[str]] = defaultdict(list)

    def has(self, name: str, key: str) -> bool:
        return key in self.keys(name)

    def keys(self, name: str) -> set[str]:
        if name not in self._lists:
            path = self._folder / f"{name}.keys"
            self._lists[name] = set(path.read_text("latin-1").removeprefix(_HEADER).split()) if path.exists() else set()
        return self._lists[name]

    def add(self, name: str, keys: Iterable[str]) -> None:
        for key in keys:
            if not self.has(name, key):
                self._lists[name].add(key)
                self._unsaved[name].append(key)

    def captured(self, turn: Turn) -> bool:
        return self.has(_month(turn), turn.key)

    def add_captured(self, turn: Turn) -> None:
        self.add(_month(turn), [turn.key])

    def save(self) -> None:
        while self._unsaved:
            name, keys = self._unsaved.popitem()
            path = self._folder / f"{name}.keys"
            files.append(path, "\n".join(["" if path.exists() else _HEADER, *keys, ""]).encode())


def _month(turn: Turn) -> str:
    return f"{turn.time.year}-{turn.time.month:02}"
