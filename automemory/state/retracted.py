"""The records that the owner has taken back in a conversation, which wait to be erased. It holds only their ids."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from automemory.state.handled_keys import HandledKeys

_OBEYED = "obeyed"  # the keys of the requests


class Retracted:
    """One agent's queue, as two lists of handled keys: what was taken back, and what of that has been erased."""

    def __init__(self, home: Path, agent: str) -> None:
        self._handled = HandledKeys(home)
        self._asked = f"retracted-{agent}"
        self._erased = f"erased-{agent}"

    def has_request(self, key: str) -> bool:
        """Whether the request in this turn has been taken up."""
        return self._handled.has(_OBEYED, key)

    def add(self, request_key: str, records: Iterable[tuple[str, str]]) -> None:
        """Queue the records that a request means, each as its scope and its id."""
        self._save(self._asked, (f"{quote(scope, safe='')}/{quote(record_id)}" for scope, record_id in records))
        self._save(_OBEYED, [request_key])

    def waiting(self) -> list[tuple[str, str]]:
        """The scope and the id of each record that has not been erased yet."""
        items = sorted(self._handled.keys(self._asked) - self._handled.keys(self._erased))
        parted = [item.partition("/") for item in items]
        return [(unquote(scope), unquote(record_id)) for scope, _, record_id in parted if record_id]

    def finish(self) -> None:
        """Note that all that waited has been erased."""
        self._save(self._erased, sorted(self._handled.keys(self._asked)))

    def _save(self, name: str, keys: Iterable[str]) -> None:
        self._handled.add(name, keys)
        self._handled.save()
