"""Keeps the vectors of all of a team's agents together, since they are always searched together."""

from collections.abc import Sequence

from automemory.embedding.vectors import Vectors
from automemory.index.vectors.stores import VectorStore
from automemory.scopes import ScopeKind
from automemory.text.plain import short_hash

_ALL_AGENTS = ScopeKind.AGENT.named("*")


class AgentsTogether:
    """A vector store over one that searches each scope apart, as Chroma does. One search then serves all agents.

    Two agents may have the same text, so each key is stored with the hash of its scope.
    """

    def __init__(self, store: VectorStore) -> None:
        self.identity = f"{store.identity} together"
        self._store = store

    def upsert(self, space: str, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        """Store one vector for each key, in place of any that the key had."""
        self._store.upsert(space, _place_of(scope), _marked(keys, scope), vectors)

    def remove(self, space: str, scope: str, keys: Sequence[str]) -> None:
        """Remove those of the keys that are there."""
        self._store.remove(space, _place_of(scope), _marked(keys, scope))

    def nearest(self, space: str, scopes: Sequence[str], vector: Vectors, limit: int) -> list[str]:
        """The closest keys, closest first. An agent that is left out may take up some of the `limit`."""
        places = list(dict.fromkeys(map(_place_of, scopes)))
        marks = {short_hash(scope) for scope in scopes}
        found = (marked.partition(" ") for marked in self._store.nearest(space, places, vector, limit))
        return [key for mark, _, key in found if mark in marks]

    def count(self, space: str, scope: str) -> int:
        """How many vectors a scope has or, for an agent, all the agents have."""
        return self._store.count(space, _place_of(scope))

    def clear(self, space: str) -> None:
        """Remove the vectors of every scope in a space."""
        self._store.clear(space)

    def close(self) -> None:
        """Give up the connection or the files."""
        self._store.close()


def _place_of(scope: str) -> str:
    return _ALL_AGENTS if ScopeKind.AGENT.includes(scope) else scope


def _marked(keys: Sequence[str], scope: str) -> list[str]:
    mark = short_hash(scope)
    return [f"{mark} {key}" for key in keys]
