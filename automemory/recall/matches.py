"""Measures how each row of a pool matches the query, in words and in meaning. The signals are made from this."""

from typing import NamedTuple

from automemory.index.rows import Row
from automemory.recall.pool import Pool
from automemory.recall.query import Query

TermCounts = dict[str, float]  # how often a row has each of the query's terms, for a row of its length

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.4  # BM25's b
_TERMS_PER_CHINESE_WORD = 3

# How much of a neighbour's words a line takes on, by where that neighbour stands. It takes more from the other side
# of an exchange than from its own speaker.
_SHARE_IN_EXCHANGE = {-2: 0.3, -1: 0.7, 1: 0.3, 2: 0.15}
_SHARE_IN_MONOLOGUE = {-2: 0.1, -1: 0.2, 1: 0.15, 2: 0.1}

# A row that is not embedded yet is judged by its words.
_CLOSENESS_OF_FULL_MATCH = 6
_COSINE_OF_FULL_MATCH = 0.6


class Cosine(NamedTuple):
    """How close a row's vector is to the query's."""

    closeness: float  # in standard deviations of chance, which mean the same for any model
    centred: float  # without what all rows of the pool have in common, which orders them better
    through_topic: float = 0.0  # how surely the row belongs to the topic that the query asks about


class Matches:
    """The term counts and cosines of a pool's rows. Each mapping is by row number."""

    def __init__(self, query: Query, pool: Pool) -> None:
        self.query = query
        self.pool = pool
        self._idf = {term: pool.idf(term) for term in query.terms}
        self._lines = {(row.thread, row.position): row for row in pool.rows if row.thread}
        self._lengths = {row.row: row.terms.count(" ") for row in pool.rows}
        self.own_counts = self._count_terms()
        self.nearby_counts = self._count_with_neighbours()
        self.cosines: dict[int, Cosine] = {}  # It stays empty without a model.
        if pool.cosines:
            self.cosines = {row.row: self._cosine(row) for row in pool.rows}

    def bm25(self, counts: TermCounts) -> float:
        """The keyword score of a text that has these counts."""
        if not counts:
            return 0
        return sum([self._idf[term] * count / (count + _SATURATION) for term, count in counts.items()])

    def other_side(self, row: Row, step: int) -> Row | None:
        """The line `step` places after this one, if it is in the pool and someone else said it."""
        neighbour = self._lines.get((row.thread, row.position + step)) if row.thread else None
        if neighbour and neighbour.origin != row.origin:
            return neighbour
        return None

    def length_in_words(self, row: Row) -> float:
        """About how many words the row has, and at least one."""
        terms_per_word = 1 if row.terms.isascii() else _TERMS_PER_CHINESE_WORD
        return max(1, self._lengths[row.row] / terms_per_word)

    def _count_terms(self) -> dict[int, TermCounts]:
        padded_terms = [(term, f" {term} ") for term in self.query.terms if self.pool.frequencies[term]]
        mean_length = sum(self._lengths.values()) / max(1, len(self.pool.rows))
        counts = {}
        for row in self.pool.rows:
            length_norm = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self._lengths[row.row] / mean_length
            counts[row.row] = {
                term: row.terms.count(padded) / length_norm for term, padded in padded_terms if padded in row.terms
            }
        return counts

    def _count_with_neighbours(self) -> dict[int, TermCounts]:
        """Each row's own counts, plus a share of its neighbours'."""
        nearby_counts = {number: dict(counts) for number, counts in self.own_counts.items()}
        for giver in self.pool.rows:
            given = self.own_counts[giver.row]
            if not (giver.thread and given):
                continue
            for step in _SHARE_IN_EXCHANGE:
                taker = self._lines.get((giver.thread, giver.position - step))
                if taker:
                    share = self._share_taken(taker, step)
                    taken = nearby_counts[taker.row]
                    for term, count in given.items():
                        taken[term] = taken.get(term, 0) + share * count
        return nearby_counts

    def _share_taken(self, row: Row, step: int) -> float:
        """It is an exchange if someone else said the very next line in that direction."""
        direction = 1 if step > 0 else -1
        if self.other_side(row, direction):
            return _SHARE_IN_EXCHANGE[step]
        return _SHARE_IN_MONOLOGUE[step]

    def _cosine(self, row: Row) -> Cosine:
        if row.vector in self.pool.cosines:
            return Cosine(*self.pool.cosines[row.vector])
        matched = sum(self._idf[term] for term in self.own_counts[row.row])
        share = matched / (sum(self._idf.values()) or 1)
        return Cosine(closeness=_CLOSENESS_OF_FULL_MATCH * share, centred=_COSINE_OF_FULL_MATCH * share)
