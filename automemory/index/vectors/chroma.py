"""Vectors in Chroma, embedded or on a server. Each scope is a collection: its metadata filters are far slower."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from automemory.embedding.vectors import Vectors
from automemory.index.vectors.stores import failing_as_unavailable
from automemory.text.plain import short_hash

_HEARTBEAT_SECONDS = 5
_HTTP_PORT = 80
_HTTPS_PORT = 443


class ChromaStore:
    """A vector store over any client of Chroma's, which is made when it is first needed."""

    def __init__(self, name: str, identity: str, connect: Callable[[], Any]) -> None:
        """`name` is what error messages call the store."""
        self.identity = identity
        self._name = name
        self._connect = connect
        self._client: Any = None
        self._collections: dict[str, Any] = {}
        self._opening = threading.RLock()

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        """Store one vector for each key, creating the scope's collection if need be."""
        with failing_as_unavailable(self._name):
            collection = self._collection(space, scope, create=True)
            collection.upsert(ids=list(keys), embeddings=vectors)

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None:
        """Remove those of the keys that are there."""
        with failing_as_unavailable(self._name):
            if collection := self._collection(space, scope):
                collection.delete(ids=list(keys))

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        """The closest keys in all these scopes' collections together, closest first."""
        distances_and_keys: list[tuple[float, str]] = []
        with failing_as_unavailable(self._name):
            for scope in scopes:
                if collection := self._collection(space, scope):
                    result = collection.query(query_embeddings=[vector], n_results=limit, include=["distances"])
                    distances_and_keys += zip(result["distances"][0], result["ids"][0], strict=True)
        return [key for _, key in sorted(distances_and_keys)[:limit]]

    def count(self, space: str, scope: str) -> int:
        """How many vectors a scope has."""
        with failing_as_unavailable(self._name):
            self._collections.clear()  # A server may have lost them.
            collection = self._collection(space, scope)
            return int(collection.count()) if collection else 0

    def clear(self, space: str) -> None:
        """Delete every collection of a space."""
        with failing_as_unavailable(self._name), self._opening:
            self._collections.clear()
            client = self._connected_client()
            for collection in client.list_collections():
                if collection.name.startswith(_name_prefix(space)):
                    client.delete_collection(collection.name)

    def close(self) -> None:
        """Close the client, if there is one."""
        with self._opening:
            if self._client:
                self._client.close()
            self._client = None
            self._collections.clear()

    def _connected_client(self) -> Any:
        if self._client is None:
            self._client = self._connect()
        return self._client

    def _collection(self, space: str, scope: str, create: bool = False) -> Any:
        """None if the scope has no collection, and none is to be created."""
        from chromadb.errors import NotFoundError

        name = _name_prefix(space) + short_hash(scope)
        if collection := self._collections.get(name):
            return collection
        with self._opening:
            client = self._connected_client()
            try:
                collection = client.get_collection(name, embedding_function=None)
            except NotFoundError:
                if not create:
                    return None
                by_cosine = {"hnsw": {"space": "cosine"}}
                collection = client.get_or_create_collection(name, configuration=by_cosine, embedding_function=None)
            self._collections[name] = collection
            return collection


def chroma_server(url: str, api_key: str, tenant: str) -> ChromaStore:
    """The store on a Chroma server. Nothing is sent until it is used."""

    def connect() -> Any:
        import chromadb
        import httpx

        from automemory.remote.proxies import respell_proxy_variables

        respell_proxy_variables()
        address = httpx.URL(url)
        default_port = _HTTPS_PORT if address.scheme == "https" else _HTTP_PORT
        base = url.rstrip("/")
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        # Chroma's own client never times out, so we first see whether the server answers.
        httpx.get(f"{base}/api/v2/heartbeat", headers=headers, timeout=_HEARTBEAT_SECONDS)
        return chromadb.HttpClient(base, address.port or default_port, headers=headers, settings=client_settings())

    return ChromaStore("the Chroma server", f"chroma {url} {tenant}", connect)


def client_settings() -> Any:
    """The settings for each of Chroma's clients, which turn its telemetry off."""
    from chromadb.config import Settings

    return Settings(anonymized_telemetry=False)


def _name_prefix(space: str) -> str:
    return f"automemory-{space}-"
