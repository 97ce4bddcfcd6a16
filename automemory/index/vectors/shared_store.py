"""Shares one open vector store among everything in this process that uses it."""

import atexit
import socket
import threading
from collections import Counter
from pathlib import Path

from automemory.errors import UnavailableError
from automemory.index.vectors.chroma import EmbeddedChroma, chroma_server
from automemory.index.vectors.stores import VectorStore
from automemory.paths import state_folder
from automemory.settings import Vectors

_Key = tuple[Path, str, str, str]
_open: dict[_Key, VectorStore] = {}
_holders: Counter[_Key] = Counter()
_updating: dict[Path, threading.Lock] = {}
_guard = threading.Lock()


class SharedStore:
    """The store stays open until its last lease is released."""

    def __init__(self, home: Path, settings: Vectors) -> None:
        self._key = (home.resolve(), settings.store, settings.url, settings.api_key)
        with _guard:
            _holders[self._key] += 1
            self.updating = _updating.setdefault(self._key[0], threading.Lock())

    def store(self) -> VectorStore:
        with _guard:
            current = _open.get(self._key)
            if isinstance(current, EmbeddedChroma) and current.vanished:
                _open.pop(self._key).close()
            if self._key not in _open:
                _open[self._key] = _connect(*self._key)
            return _open[self._key]

    def release(self) -> None:
        with _guard:
            _holders[self._key] -= 1
            if not _holders[self._key] and self._key in _open:
                _open.pop(self._key).close()


def _connect(home: Path, kind: str, url: str, api_key: str) -> VectorStore:
    if kind == "embedded":
        state_folder(home)
        return EmbeddedChroma(home / "automemory" / "index" / "chroma")
    if not url:
        raise UnavailableError(f'vectors.store is "{kind}", but vectors.url is not set.')
    tenant = f"{socket.gethostname()} {home}"  # homes that share a server must not share collections
    if kind == "chroma":
        return chroma_server(url, api_key, tenant)
    try:
        from automemory.index.vectors.qdrant import QdrantStore
    except ImportError:
        raise UnavailableError("Qdrant needs the extra automemory[qdrant].") from None
    return QdrantStore(url, api_key, tenant)


@atexit.register
def _close_all() -> None:
    while _open:
        _open.popitem()[1].close()
