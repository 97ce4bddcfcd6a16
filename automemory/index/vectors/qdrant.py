"""Vectors in Qdrant: one collection per space, filtered by scope."""

import uuid
from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from automemory.embedding.embedders import Vectors
from automemory.index.vectors.stores import reporting
from automemory.text.plain import short_hash


class QdrantStore:
    def __init__(self, url: str, api_key: str, tenant: str) -> None:
        """A `url` that is a folder uses the client's local mode."""
        self.identity = f"qdrant {url} {tenant}"
        self._is_server = url.startswith(("http://", "https://"))
        with reporting("Qdrant"):
            if self._is_server:
                self._client = QdrantClient(url=url, api_key=api_key or None, timeout=10, check_compatibility=False)
            else:
                self._client = QdrantClient(path=url.removeprefix("file://"), force_disable_check_same_thread=True)

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        with reporting("Qdrant"):
            if not self._exists(space):
                shape = models.VectorParams(size=vectors.shape[1], distance=models.Distance.COSINE)
                self._client.create_collection(_name(space), vectors_config=shape)
                if self._is_server:
                    self._client.create_payload_index(_name(space), "scope", models.PayloadSchemaType.KEYWORD)
            points = [
                models.PointStruct(
                    id=_id(scope, key), vector=vector.tolist(), payload={"scope": short_hash(scope), "key": key}
                )
                for key, vector in zip(keys, vectors, strict=True)
            ]
            self._client.upsert(_name(space), points)

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None:
        with reporting("Qdrant"):
            if self._exists(space):
                self._client.delete(_name(space), models.PointIdsList(points=[_id(scope, key) for key in keys]))

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        with reporting("Qdrant"):
            if not scopes or not self._exists(space):
                return []
            result = self._client.query_points(_name(space), vector.tolist(), query_filter=_within(scopes), limit=limit)
            return [point.payload["key"] for point in result.points if point.payload]

    def count(self, space: str, scope: str) -> int:
        with reporting("Qdrant"):
            return self._client.count(_name(space), _within([scope])).count if self._exists(space) else 0

    def clear(self, space: str) -> None:
        with reporting("Qdrant"):
            if self._exists(space):
                self._client.delete_collection(_name(space))

    def close(self) -> None:
        self._client.close()

    def _exists(self, space: str) -> bool:
        return self._client.collection_exists(_name(space))


def _name(space: str) -> str:
    return f"automemory-{space}"


def _id(scope: str, key: str) -> str:
    return str(uuid.UUID(short_hash(scope, key, length=32)))


def _within(scopes: Sequence[str]) -> models.Filter:
    wanted = models.MatchAny(any=[short_hash(scope) for scope in scopes])
    return models.Filter(must=[models.FieldCondition(key="scope", match=wanted)])
