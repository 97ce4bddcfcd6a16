"""Vectors in Chroma, embedded or on a server. Each scope is a collection: its metadata filters are far slower."""

import json
import shutil
import threading
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from automemory.embedding.embedders import Vectors
from automemory.errors import UnavailableError
from automemory.index.vectors.stores import reporting
from automemory.text.plain import short_hash


class ChromaStore:
    def __init__(self, name: str, identity: str, connect: Callable[[], Any]) -> None:
        self.identity = identity
        self._name, self._connect = name, connect
        self._client: Any = None
        self._collections: dict[str, Any] = {}
        self._opening = threading.RLock()

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        with reporting(self._name):
            self._collection(space, scope, create=True).upsert(ids=list(keys), embeddings=vectors)

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None:
        with reporting(self._name):
            if collection := self._collection(space, scope):
                collection.delete(ids=list(keys))

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        found: list[tuple[float, str]] = []
        with reporting(self._name):
            for collection in filter(None, (self._collection(space, scope) for scope in scopes)):
                result = collection.query(query_embeddings=[vector], n_results=limit, include=["distances"])
                found += zip(result["distances"][0], result["ids"][0], strict=True)
        return [key for _, key in sorted(found)[:limit]]

    def count(self, space: str, scope: str) -> int:
        with reporting(self._name):
            self._collections.clear()  # a server may have lost them
            collection = self._collection(space, scope)
            return int(collection.count()) if collection else 0

    def clear(self, space: str) -> None:
        with reporting(self._name), self._opening:
            self._collections.clear()
            for collection in self._open().list_collections():
                if collection.name.startswith(f"automemory-{space}-"):
                    self._open().delete_collection(collection.name)

    def close(self) -> None:
        with self._opening:
            if self._client:
                self._client.close()
            self._client = None
            self._collections.clear()

    def _open(self) -> Any:
        if self._client is None:
            self._client = self._connect()
        return self._client

    def _collection(self, space: str, scope: str, create: bool = False) -> Any:
        from chromadb.errors import NotFoundError

        name = f"automemory-{space}-{short_hash(scope)}"
        if collection := self._collections.get(name):
            return collection
        with self._opening:
            try:
                collection = self._open().get_collection(name, embedding_function=None)
            except NotFoundError:
                if not create:
                    return None
                cosine = {"hnsw": {"space": "cosine"}}
                collection = self._open().get_or_create_collection(name, configuration=cosine, embedding_function=None)
            self._collections[name] = collection
            return collection


def chroma_server(url: str, api_key: str, tenant: str) -> ChromaStore:
    def connect() -> Any:
        import chromadb
        import httpx

        address, headers = httpx.URL(url), {"Authorization": f"Bearer {api_key}"} if api_key else {}
        httpx.get(f"{url.rstrip('/')}/api/v2/heartbeat", headers=headers, timeout=5)  # its own client never times out
        port = address.port or (443 if address.scheme == "https" else 80)
        return chromadb.HttpClient(url.rstrip("/"), port, headers=headers, settings=_settings())

    return ChromaStore("the Chroma server", f"chroma {url} {tenant}", connect)


class EmbeddedChroma(ChromaStore):
    """Several processes on one folder lose vectors silently, so this holds a lock until it is closed.

    A damaged folder can crash the process natively, so it is never opened: closing writes a seal with each file's
    checksum, and a folder that does not match its seal is set aside. The index then refills a new one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._seal = folder, folder.with_name("chroma.seal")
        self._lock = FileLock(folder.parent.with_name("state") / "vectors.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise UnavailableError("another automemory process has the vector store open.") from None
        identity = self._sealed_identity()
        self.was_damaged = identity is None and folder.exists()
        if self.was_damaged:
            shutil.rmtree(folder.with_name("chroma.damaged"), ignore_errors=True)
            folder.rename(folder.with_name("chroma.damaged"))
        super().__init__("the vector store", identity or uuid.uuid4().hex, self._unseal)

    @property
    def vanished(self) -> bool:
        """Whether the folder was deleted while it was open."""
        return self._client is not None and not (self._folder / "chroma.sqlite3").exists()

    def close(self) -> None:
        try:
            opened = self._client is not None and not self.vanished
            super().close()
            if opened:
                self._seal.write_text(json.dumps({"version": 1, "identity": self.identity, "files": self._checksums()}))
        finally:
            self._lock.release()

    def _unseal(self) -> Any:
        import chromadb

        self._seal.unlink(missing_ok=True)
        return chromadb.PersistentClient(self._folder, _settings())

    def _sealed_identity(self) -> str | None:
        try:
            seal = json.loads(self._seal.read_bytes())
            return str(seal["identity"]) if seal["files"] == self._checksums() else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def _checksums(self) -> dict[str, int]:
        checksums = {}
        for path in filter(Path.is_file, self._folder.rglob("*")):
            checksum = 0
            with path.open("rb") as file:
                while chunk := file.read(1 << 20):
                    checksum = zlib.crc32(chunk, checksum)
            checksums[str(path.relative_to(self._folder))] = checksum
        return checksums


def _settings() -> Any:
    from chromadb.config import Settings

    return Settings(anonymized_telemetry=False)
