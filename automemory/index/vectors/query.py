"""The search for one query by its meaning."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from automemory.embedding.vectors import Vectors, unit
from automemory.errors import UnavailableError
from automemory.index.vectors.copies import RESIZED, VectorCopies
from automemory.index.vectors.yardstick import Topics, Yardstick
from automemory.remote.deadline import Background

_SEARCH_SECONDS = 60
# The mean of a few vectors says little, so it is shrunk as if there were this many more, all zero.
_MEAN_SHRINKAGE = 10
_USUAL_SCATTER = 0.12  # of centred cosines by chance, for a model that has no yardstick yet
_KEPT_REQUESTS = 6


class _Compared(NamedTuple):
    """What can be known of some stored vectors before there is a query."""

    keys: list[str]
    particular: Vectors
    topics: Topics


_kept_vectors: dict[tuple[Yardstick, tuple[str, ...]], _Compared] = {}


class Neighbours(NamedTuple):
    """A query's vector, and the keys that the store found closest to it."""

    query: Vectors
    keys: list[str]


class QueryVector:
    """Embeds a query and asks the store on a thread, while the caller searches by keywords."""

    def __init__(self, search: Callable[[], Neighbours], copies: VectorCopies, yardstick: Yardstick | None) -> None:
        self._search = Background(search, "the vector search")
        self._copies = copies
        self._yardstick = yardstick

    def nearest(self) -> list[str]:
        """Wait for the keys that are closest to the query, closest first."""
        return self._search.result(_SEARCH_SECONDS).keys

    def nearest_among(self, keys: list[str], limit: int) -> list[str]:
        """The closest of these keys. Each is compared with the query, so none is crowded out by other rows."""
        if self._yardstick is None:
            return []
        compared = _compared(keys, self._copies, self._yardstick)
        if compared is None:
            return []
        found, particular, topics = compared
        query = self._query_like(particular)
        directly = self._yardstick.closeness(query, particular)
        closeness = np.maximum(directly, self._yardstick.through_topic(query, topics))
        return [found[position] for position in np.argsort(-closeness)[:limit]]

    def cosines(self, keys: list[str]) -> dict[str, tuple[float, float, float]]:
        """Each one's closeness, its cosine without what all share, and its closeness through a topic."""
        found, vectors = self._copies.load(keys)
        if not found:
            return {}
        query = self._query_like(vectors)
        common = vectors.sum(axis=0) / (len(found) + _MEAN_SHRINKAGE)
        centred = unit(vectors - common) @ unit(query - common)
        if self._yardstick:
            particular = self._yardstick.particular(vectors)
            closeness = self._yardstick.closeness(query, particular)
            through_topic = self._yardstick.through_topic(query, self._yardstick.topics_of(particular))
        else:
            closeness = centred / _USUAL_SCATTER
            through_topic = np.zeros_like(centred)
        measures = zip(closeness.tolist(), centred.tolist(), through_topic.tolist(), strict=True)
        return dict(zip(found, measures, strict=True))

    def _query_like(self, vectors: Vectors) -> Vectors:
        query = self._search.result(_SEARCH_SECONDS).query
        if vectors.shape[1] != len(query):
            raise UnavailableError(RESIZED)
        return query


def _compared(keys: list[str], copies: VectorCopies, yardstick: Yardstick) -> _Compared | None:
    """A server is asked about the same entries on every turn, so the last few complete answers are kept."""
    request = (yardstick, tuple(keys))
    if kept := _kept_vectors.get(request):
        return kept
    found, vectors = copies.load(keys)
    if not found:
        return None
    particular = yardstick.particular(vectors)
    compared = _Compared(found, particular, yardstick.topics_of(particular))
    if len(found) == len(keys):
        if len(_kept_vectors) >= _KEPT_REQUESTS:
            _kept_vectors.clear()
        _kept_vectors[request] = compared
    return compared
