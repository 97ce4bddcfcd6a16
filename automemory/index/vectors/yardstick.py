"""Makes the cosines of any model comparable.

One model gives unrelated texts a cosine of 0.1, and another 0.8. So we embed a fixed list of unrelated lines, take away
what they have in common, and measure closeness in standard deviations of what is left between them by chance.
"""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from automemory.embedding.embedders import Embedder
from automemory.embedding.vectors import Vectors, unit
from automemory.index.vectors.copies import VectorCopies
from automemory.text.plain import short_hash

_DATA = Path(__file__).parent / "data"
_COMMON_DIRECTIONS = 3  # These mostly tell the language, and a question from a statement.
_MIN_SCATTER = 1e-3
_BATCH = 32
_CACHED_MODELS = 4


class Topics(NamedTuple):
    """For each of some vectors, the number of its topic and how close it is to that."""

    numbers: NDArray[np.intp]
    closeness: Vectors


class Yardstick:
    """What one model's vectors of unrelated texts look like."""

    def __init__(self, reference: Vectors, topics: Vectors) -> None:
        """`topics` has two vectors for each: what people ask for, and what they say of themselves."""
        self._centre = reference.mean(axis=0)
        _, _, directions = np.linalg.svd(reference - self._centre, full_matrices=False)
        self._directions = directions[:_COMMON_DIRECTIONS]
        own = self.particular(reference)
        between_pairs = (own @ own.T)[np.triu_indices(len(own), 1)]
        self._scatter = max(float(between_pairs.std()), _MIN_SCATTER)
        self._requests = self.particular(topics[0::2])
        self._statements = self.particular(topics[1::2])

    def particular(self, vectors: Vectors) -> Vectors:
        """The unit vectors of what is particular to each text."""
        centred = vectors - self._centre
        return unit(centred - centred @ self._directions.T @ self._directions)

    def closeness(self, query: Vectors, particular: Vectors) -> Vectors:
        """How close a query is to some `particular` vectors. By chance it is seldom more than 2.5."""
        closeness: Vectors = particular @ self.particular(query) / self._scatter
        return closeness

    def topics_of(self, particular: Vectors) -> Topics:
        """The topic that each of some `particular` vectors says most about."""
        stated = particular @ self._statements.T / self._scatter
        return Topics(stated.argmax(axis=1), stated.max(axis=1))

    def through_topic(self, query: Vectors, topics: Topics) -> Vectors:
        """How surely each vector belongs to the topic that the query asks about, on the scale of `closeness`.

        "Book me a restaurant" is not close to "no shellfish", but each is close to its side of the topic of food.
        """
        asked = self.closeness(query, self._requests)
        topic = int(asked.argmax())
        return np.where(topics.numbers == topic, np.minimum(topics.closeness, asked[topic]), 0)


def yardstick_of(embedder: Embedder, copies: VectorCopies, *, may_embed: bool) -> Yardstick | None:
    """The model's yardstick, from reference vectors that are kept with the index. Raises UnavailableError."""
    lines = _lines("reference") | _lines("topics")
    found, vectors = copies.load(list(lines))
    if len(found) < len(lines):
        if not may_embed:
            return None
        texts = list(lines.values())
        batches = [embedder.embed(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        copies.save(list(lines), np.concatenate(batches))
        vectors = copies.load(list(lines)).vectors
    return _from_stored(vectors.tobytes())


@lru_cache(maxsize=_CACHED_MODELS)
def _from_stored(data: bytes) -> Yardstick:
    references = len(_lines("reference"))
    vectors = np.frombuffer(data, np.float32).reshape(references + len(_lines("topics")), -1)
    return Yardstick(vectors[:references], vectors[references:])


@cache
def _lines(name: str) -> dict[str, str]:
    """The lines of a data file, by the keys that their vectors are kept under."""
    lines = [line for line in (_DATA / f"{name}.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
    return {f"{name} {short_hash(line)}": line for line in lines}
