"""The search for one query by its meaning."""

from collections.abc import Callable
from typing import NamedTuple

from automemory.embedding.embedders import Vectors, unit
from automemory.errors import UnavailableError
from automemory.index.vectors.copies import RESIZED, VectorCopies
from automemory.remote.deadline import Background

_SEARCH_SECONDS = 60
# The mean of a few vectors says little, so it is shrunk as if there were this many more, all zero.
_MEAN_SHRINKAGE = 10


class Neighbours(NamedTuple):
    """A query's vector, and the keys that the store found closest to it."""

    query: Vectors
    keys: list[str]


class QueryVector:
    """Embeds a query and asks the store on a thread, while the caller searches by keywords."""

    def __init__(self, search: Callable[[], Neighbours], copies: VectorCopies) -> None:
        self._search = Background(search, "the vector search")
        self._copies = copies

    def nearest(self) -> list[str]:
        """Wait for the keys that are closest to the query, closest first."""
        return self._search.result(_SEARCH_SECONDS).keys

    def cosines(self, keys: list[str]) -> dict[str, tuple[float, float]]:
        """Each one's cosine, plain and with what they all have in common taken away, which orders them better."""
        query = self._search.result(_SEARCH_SECONDS).query
        found, vectors = self._copies.load(keys)
        if not found:
            return {}
        if vectors.shape[1] != len(query):
            raise UnavailableError(RESIZED)
        common = vectors.sum(axis=0) / (len(found) + _MEAN_SHRINKAGE)
        plain = vectors @ query
        centred = unit(vectors - common) @ unit(query - common)
        pairs = zip(plain.tolist(), centred.tolist(), strict=True)
        return dict(zip(found, pairs, strict=True))
