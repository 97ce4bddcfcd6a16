"""Vectors in Qdrant: one collection per space, filtered by scope."""

import uuid
from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from automemory.embedding.vectors import Vectors
from automemory.index.vectors.stores import failing_as_unavailable
from automemory.remote.proxies import respell_proxy_variables
from automemory.text.plain import short_hash

_NAME = "Qdrant"
_TIMEOUT_SECONDS = 10
_OWN_PORT = 6333
_UUID_DIGITS = 32


class QdrantStore:
    """A vector store on a Qdrant server, or in a folder."""

    def __init__(self, url: str, api_key: str, tenant: str) -> None:
        """A `url` that is a folder uses the client's local mode."""
        self.identity = f"qdrant {url} {tenant}"
        self._is_server = url.startswith(("http://", "https://"))
        with failing_as_unavailable(_NAME):
            if self._is_server:
                self._client = _server_client(url, api_key)
            else:
                self._client = QdrantClient(path=url.removeprefix("file://"), force_disable_check_same_thread=True)

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        """Store one vector for each key, creating the space's collection if need be."""
        with failing_as_unavailable(_NAME):
            if not self._exists(space):
                self._create(space, dimensions=vectors.shape[1])
            points = [_point(scope, key, vector) for key, vector in zip(keys, vectors, strict=True)]
            self._client.upsert(_collection(space), points)

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None:
        """Remove those of the keys that are there."""
        with failing_as_unavailable(_NAME):
            if self._exists(space):
                points = models.PointIdsList(points=[_point_id(scope, key) for key in keys])
                self._client.delete(_collection(space), points)

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        """The closest keys in these scopes, closest first."""
        with failing_as_unavailable(_NAME):
            if not scopes or not self._exists(space):
                return []
            allowed = _in_scopes(scopes)
            result = self._client.query_points(_collection(space), vector.tolist(), query_filter=allowed, limit=limit)
            return [point.payload["key"] for point in result.points if point.payload]

    def count(self, space: str, scope: str) -> int:
        """How many vectors a scope has."""
        with failing_as_unavailable(_NAME):
            if not self._exists(space):
                return 0
            return self._client.count(_collection(space), _in_scopes([scope])).count

    def clear(self, space: str) -> None:
        """Delete the collection of a space."""
        with failing_as_unavailable(_NAME):
            if self._exists(space):
                self._client.delete_collection(_collection(space))

    def close(self) -> None:
        """Close the client."""
        self._client.close()

    def _exists(self, space: str) -> bool:
        return self._client.collection_exists(_collection(space))

    def _create(self, space: str, dimensions: int) -> None:
        shape = models.VectorParams(size=dimensions, distance=models.Distance.COSINE)
        self._client.create_collection(_collection(space), vectors_config=shape)
        if self._is_server:  # The local mode has no such indexes.
            self._client.create_payload_index(_collection(space), "scope", models.PayloadSchemaType.KEYWORD)


def _server_client(url: str, api_key: str) -> QdrantClient:
    """A port in the URL wins. Without one, `https` means 443, and plain `http` means Qdrant's own port."""
    respell_proxy_variables()
    port = None if url.startswith("https://") else _OWN_PORT
    return QdrantClient(
        url=url, port=port, api_key=api_key or None, timeout=_TIMEOUT_SECONDS, check_compatibility=False
    )


def _collection(space: str) -> str:
    return f"automemory-{space}"


def _point(scope: str, key: str, vector: Vectors) -> models.PointStruct:
    payload = {"scope": short_hash(scope), "key": key}
    return models.PointStruct(id=_point_id(scope, key), vector=vector.tolist(), payload=payload)


def _point_id(scope: str, key: str) -> str:
    """Qdrant takes only numbers and UUIDs as ids."""
    return str(uuid.UUID(short_hash(scope, key, length=_UUID_DIGITS)))


def _in_scopes(scopes: Sequence[str]) -> models.Filter:
    wanted = models.MatchAny(any=[short_hash(scope) for scope in scopes])
    return models.Filter(must=[models.FieldCondition(key="scope", match=wanted)])
