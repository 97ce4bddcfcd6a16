"""A hit is a row with its points. Points order the hits of one query; a score means the same in any store."""

from math import exp, log
from typing import NamedTuple

from automemory.index.rows import Row
from automemory.records import Record

Signals = dict[str, float]  # by the names that `--explain` shows and `data/weights.json` stores

DIGEST_ORIGIN = "digest"  # the origin of a row from one of our own summaries
LEADERS = 5  # how many of the best hits decide the scores of all
# These bounds keep the odds finite.
_MIN_RELEVANCE = 1e-6
_MAX_RELEVANCE = 0.98
_MAX_EXPONENT = 50
_SIGNAL_DIGITS = 3
_SCORE_DIGITS = 4


class Hit(NamedTuple):
    """A row that may answer a query, and how well."""

    row: Row
    points: float
    signals: Signals  # each one's part of the points
    relevance: float = 0.0  # the chance that it is about the query
    score: float = 0.0

    def record(self, explain: bool = False) -> Record:
        """The row's record with its score and, to `explain` that, with its signals."""
        record = self.row.record._replace(score=round(self.score, _SCORE_DIGITS))
        if not explain:
            return record
        signals = self.signals | {"relevance": self.relevance}
        return record._replace(signals={name: round(value, _SIGNAL_DIGITS) for name, value in signals.items()})

    def with_more(self, signals: Signals) -> "Hit":
        """The same hit with these signals added to its points."""
        return self._replace(points=self.points + sum(signals.values()), signals=self.signals | signals)


def best_first(hits: list[Hit]) -> list[Hit]:
    """The hits by their points. The id decides a tie, so the order never depends on the index."""
    return sorted(hits, key=lambda hit: (-hit.points, hit.row.id))


def scored(hits: list[Hit]) -> list[Hit]:
    """The hits in order. Each scores the leaders' best relevance, less the points by which it trails the first."""
    if not hits:
        return []
    hits = best_first(hits)
    best_points = hits[0].points
    best_relevance = max(hit.relevance for hit in hits[:LEADERS])
    chance = min(_MAX_RELEVANCE, max(_MIN_RELEVANCE, best_relevance))
    log_odds = log(chance / (1 - chance))
    return [hit._replace(score=sigmoid(log_odds - (best_points - hit.points))) for hit in hits]


def sigmoid(log_odds: float) -> float:
    """The chance that has these log odds."""
    return 1 / (1 + exp(min(_MAX_EXPONENT, -log_odds)))
