"""Estimates the chance that a row is about the query, whatever the other rows are. It lets a recall say nothing."""

from math import log

from automemory.index.rows import Row
from automemory.recall.hits import Signals, sigmoid
from automemory.recall.matches import Matches
from automemory.recall.query import MAX_RARITY
from automemory.recall.signals import is_from_named_days
from automemory.records import Kind
from automemory.text.lists import words
from automemory.text.terms import is_han

_RELEVANCE_OF_ASKED_DAY = 0.9  # for a line from the day that a question asks about, if it has no other topic
_LARGE_STORE = 2000  # Chance matches grow with a store, but past this size hardly.
# A Chinese word is about three terms, and a pair with a stop word in it is rarely a word.
_CHINESE_TERM_SHARE = 0.5
_CHINESE_NON_WORD_SHARE = 0.1


class Relevance:
    """A logistic model over how much of the query a row covers."""

    def __init__(self, matches: Matches) -> None:
        query = matches.query
        pool = matches.pool
        self._matches = matches
        self._term_weights = {term: _how_telling(term, rarity) for term, rarity in query.terms.items()}
        self._query_weight = sum(self._term_weights.values()) or 1
        self._unknown_weight = sum(weight for term, weight in self._term_weights.items() if not pool.frequencies[term])
        self._largeness = log(1 + min(pool.store_size, _LARGE_STORE)) / log(1 + _LARGE_STORE)  # from 0 to 1
        self._is_chinese = any(map(is_han, query.terms))

    def chance(self, row: Row, weights: Signals) -> float:
        """The row's relevance, given a weight for each of its signals and for "bias"."""
        query = self._matches.query
        if query.between and not query.terms:
            return _RELEVANCE_OF_ASKED_DAY if is_from_named_days(query, row) else 0
        evidence = sum(value * weights[name] for name, value in self.signals(row).items())
        return sigmoid(weights["bias"] + evidence)

    def signals(self, row: Row) -> Signals:
        """What speaks for and against this row being about the query."""
        matches = self._matches
        matched_weights = [self._term_weights[term] for term in matches.own_counts[row.row]]
        matched = sum(matched_weights)
        covered = matched / self._query_weight
        smallness = 1 - self._largeness
        signals = {
            "covered_in_small": covered * smallness,
            "covered_in_large": covered * self._largeness,
            "covered_nearby": self._matched_nearby(row) / self._query_weight,
            "matched": log(1 + matched),
            "rarest": max(matched_weights, default=0) * smallness,
            "of_line": min(1, matched / matches.length_in_words(row)),
            "unknown": self._unknown_weight / self._query_weight,
            "query_size": log(1 + self._query_weight),
            "store_size": self._largeness,
            "names_speaker": float(matches.pool.speaker is not None),
            "asks_memory": float(matches.query.asks_memory),
            "personal": float(matches.query.personal),
            "entry": float(row.kind != Kind.LOG),
            "chinese": float(self._is_chinese),
        }
        if matches.cosines:
            cosine = matches.cosines[row.row].plain
            signals["meaning"] = cosine
            signals["meaning_chinese"] = cosine if self._is_chinese else 0.0
        return signals

    def _matched_nearby(self, row: Row) -> float:
        counts = self._matches.nearby_counts[row.row]
        return sum(self._term_weights[term] * min(1, count) for term, count in counts.items())


def _how_telling(term: str, rarity: float) -> float:
    """How much a match of this term says, from 0 to 1."""
    weight = (rarity / MAX_RARITY) ** 2
    if not is_han(term):
        return weight
    if words("stop").isdisjoint(term):
        return weight * _CHINESE_TERM_SHARE
    return weight * _CHINESE_NON_WORD_SHARE
