"""Keeps a server's vector stores open between its calls."""

import threading
from pathlib import Path

from automemory.index.vectors.shared_store import SharedStore
from automemory.settings import Vectors


class OpenStores:
    """Holds a share in each store that a server uses. Without one, a store would be closed after each call."""

    def __init__(self) -> None:
        self._shares: dict[tuple[object, ...], SharedStore] = {}
        self._lock = threading.Lock()

    def hold(self, home: Path, settings: Vectors) -> None:
        """Keep this home's store open from its first use until `close`."""
        key = (home, settings.store, settings.url, settings.api_key)
        with self._lock:
            if key not in self._shares:
                self._shares[key] = SharedStore(home, settings)

    def close(self) -> None:
        """Give up every share."""
        for share in self._shares.values():
            share.release()
