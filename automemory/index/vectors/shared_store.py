"""Shares one open vector store among everything in this process that uses it."""

import atexit
import socket
import threading
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from automemory.errors import UnavailableError
from automemory.index.vectors.chroma import chroma_server
from automemory.index.vectors.embedded import EmbeddedChroma
from automemory.index.vectors.stores import VectorStore
from automemory.paths import state_folder
from automemory.settings import Vectors


class _Address(NamedTuple):
    """What tells one store from another."""

    home: Path
    kind: str
    url: str
    api_key: str


_open_stores: dict[_Address, VectorStore] = {}
_shares: Counter[_Address] = Counter()
_update_locks: dict[Path, threading.Lock] = {}  # by home
_guard = threading.Lock()  # for the three above


class SharedStore:
    """One share in a store. The store stays open until its last share is released."""

    def __init__(self, home: Path, settings: Vectors) -> None:
        self._address = _Address(home=home.resolve(), kind=settings.store, url=settings.url, api_key=settings.api_key)
        with _guard:
            _shares[self._address] += 1
            # Whoever updates the vectors of the home holds this lock.
            self.updating = _update_locks.setdefault(self._address.home, threading.Lock())

    def store(self) -> VectorStore:
        """The store, which is opened if need be. Raises UnavailableError."""
        with _guard:
            current = _open_stores.get(self._address)
            if isinstance(current, EmbeddedChroma) and current.vanished:
                _open_stores.pop(self._address).close()
            if self._address not in _open_stores:
                _open_stores[self._address] = _connect(self._address)
            return _open_stores[self._address]

    def release(self) -> None:
        """Give up this share, and close the store if it was the last."""
        with _guard:
            _shares[self._address] -= 1
            if _shares[self._address] == 0 and self._address in _open_stores:
                _open_stores.pop(self._address).close()


def _connect(address: _Address) -> VectorStore:
    if address.kind == "embedded":
        state_folder(address.home)  # This creates the folder for the store's lock.
        return EmbeddedChroma(address.home / "automemory" / "index" / "chroma")
    if not address.url:
        raise UnavailableError(f'vectors.store is "{address.kind}", but vectors.url is not set.')
    tenant = f"{socket.gethostname()} {address.home}"  # Homes that share a server must not share collections.
    if address.kind == "chroma":
        return chroma_server(address.url, address.api_key, tenant)
    try:
        from automemory.index.vectors.qdrant import QdrantStore
    except ImportError:
        raise UnavailableError("Qdrant needs the extra automemory[qdrant].") from None
    return QdrantStore(address.url, address.api_key, tenant)


@atexit.register
def _close_all() -> None:
    while _open_stores:
        _, store = _open_stores.popitem()
        store.close()
