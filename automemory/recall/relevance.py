"""Estimates the chance that a row helps with a prompt. It lets a recall say nothing.

There are two lanes. Entries and notes are few and trusted, so being close in meaning can be enough. Messages are many
and noisy, and prompts that need nothing are on the same topics, so they need more: a question about the past, or a rare
word. Each lane has a small network of its own, which `benchmarks/fit_recall.py` fits.
"""

from enum import StrEnum
from math import log, sqrt
from operator import mul
from typing import NamedTuple

from automemory.index.rows import Row
from automemory.recall.hits import Hit, Signals, sigmoid
from automemory.recall.matches import Matches
from automemory.recall.query import MAX_RARITY
from automemory.recall.signals import is_from_named_days
from automemory.records import ENTRY_KINDS, Kind, Role
from automemory.text.lists import words
from automemory.text.terms import is_han

_RELEVANCE_OF_ASKED_DAY = 0.9  # for a line from the day that a question asks about, if it has no other topic
_LARGE_STORE = 2000  # Chance matches grow with a store, but past this size hardly.
_MANY_ENTRIES = 200
_MAX_CLOSENESS = 7
_MAX_POINTS_BEHIND = 6
_MAX_COUNTED_WORDS = 60
# How close an entry must be for its meaning alone to be enough, in a store of few entries. In a conversation that is
# under way, most prompts are about the work in hand.
_CLOSENESS_FOR_ADVICE = 2.5
_CLOSENESS_OTHERWISE = 3.2
_CLOSENESS_ADDED_LATER = 0.6
_FEW_ENTRIES = 25
_ODDS_PER_CLOSENESS = 1.5
_PERSONAL_KINDS = (Kind.FACT, Kind.CORRECTION, Kind.LEARNING, Kind.PRACTICE)
_OPENING_QUESTION_ODDS = 0.6  # Nothing in the conversation can answer such a question, so silence costs more.
_RARE_ROWS = 3  # A term in more rows than this is a topic of the history, and singles none of them out.
# A Chinese word is about three terms, and a pair with a stop word in it is rarely a word.
_CHINESE_TERM_SHARE = 0.5
_CHINESE_NON_WORD_SHARE = 0.1


class Lane(StrEnum):
    """The two sorts of row, as `data/weights.json` names them."""

    ENTRIES = "entries"
    MESSAGES = "messages"


class Network(NamedTuple):
    """A logistic regression on the signals and on a few hidden units. Each list of weights ends with its bias."""

    signals: list[str]
    hidden: list[list[float]]
    output: list[float]

    def chance(self, signals: Signals, boldness: float = 0) -> float:
        """From 0 to 1. `boldness` is added to the log odds."""
        inputs = [signals[name] for name in self.signals]
        units = [max(0.0, _weighted_sum(weights, inputs)) for weights in self.hidden]
        return sigmoid(_weighted_sum(self.output, inputs + units) + boldness)


def lane_of(row: Row) -> Lane:
    """The lane in which a row is judged."""
    return Lane.MESSAGES if row.kind == Kind.LOG else Lane.ENTRIES


class Relevance:
    """Works out what speaks for and against the hits of one query."""

    def __init__(self, matches: Matches, hits: list[Hit]) -> None:
        """`hits` are all the candidates, with their points in the ranking."""
        query = matches.query
        pool = matches.pool
        self._matches = matches
        self._term_weights = {term: how_telling(term, rarity) for term, rarity in query.terms.items()}
        self._query_weight = sum(self._term_weights.values()) or 1
        self._best_points = max((hit.points for hit in hits), default=0)
        self._best_closeness = dict.fromkeys(Lane, 0.0)
        for hit in hits:
            lane = lane_of(hit.row)
            self._best_closeness[lane] = max(self._best_closeness[lane], self._closeness(hit.row))
        unknown_weight = sum(weight for term, weight in self._term_weights.items() if not pool.frequencies[term])
        self._of_query = {
            "unknown": unknown_weight / self._query_weight,
            "query_size": log(1 + self._query_weight),
            "query_words": log(1 + min(query.words, _MAX_COUNTED_WORDS)),
            "store_size": _largeness(pool.store_size, _LARGE_STORE),
            "names_speaker": float(pool.speaker is not None),
            "asks_memory": float(query.asks_memory),
            "opens": float(query.opens),
            "personal": float(query.personal),
            "question": float(query.is_question),
            "general": float(query.is_general),
            "seeks_advice": float(query.seeks_advice),
            "refers_back": float(query.refers_back),
            "chinese": float(any(map(is_han, query.terms))),
        }

    def chance(self, hit: Hit, networks: dict[str, Network]) -> float:
        """The hit's relevance, given a network for each lane."""
        query = self._matches.query
        if query.between and not query.terms:
            return _RELEVANCE_OF_ASKED_DAY if is_from_named_days(query, hit.row) else 0
        boldness = _OPENING_QUESTION_ODDS if query.opens and query.is_question and not query.is_general else 0
        by_network = networks[lane_of(hit.row)].chance(self.signals(hit), boldness)
        return max(by_network, self.chance_by_meaning(hit.row))

    def chance_by_meaning(self, row: Row) -> float:
        """A preference seldom shares a word with the request that it should shape, so its meaning alone may do."""
        if row.kind not in _PERSONAL_KINDS or not self._matches.cosines:
            return 0
        query = self._matches.query
        closeness = self._closeness(row)
        needed = _CLOSENESS_OTHERWISE
        if query.seeks_advice:
            closeness = max(closeness, self._matches.cosines[row.row].through_topic)
            needed = _CLOSENESS_FOR_ADVICE
        if not query.opens:
            needed += _CLOSENESS_ADDED_LATER
        needed += max(0, _best_by_chance(self._matches.pool.entries) - _best_by_chance(_FEW_ENTRIES))
        return sigmoid(_ODDS_PER_CLOSENESS * (closeness - needed))

    def signals(self, hit: Hit) -> Signals:
        """Those of the query, of the words that match, of the row itself and, with a model, of its meaning."""
        row = hit.row
        signals = self._of_query | self._of_words(row) | self._of_row(row)
        signals["behind"] = min(self._best_points - hit.points, _MAX_POINTS_BEHIND)
        if self._matches.cosines:
            signals["meaning"] = self._closeness(row)
            signals["meaning_behind"] = self._best_closeness[lane_of(row)] - self._closeness(row)
        return signals

    def _of_words(self, row: Row) -> Signals:
        matches = self._matches
        weights = {term: self._term_weights[term] for term in matches.own_counts[row.row]}
        matched = sum(weights.values())
        rare = sum(weight for term, weight in weights.items() if matches.pool.frequencies[term] <= _RARE_ROWS)
        nearby = sum(self._term_weights[term] * min(1, count) for term, count in matches.nearby_counts[row.row].items())
        return {
            "covered": matched / self._query_weight,
            "covered_nearby": nearby / self._query_weight,
            "matched": log(1 + matched),
            "matched_rare": log(1 + rare),
            "rarest": max(weights.values(), default=0),
            "of_line": min(1, matched / matches.length_in_words(row)),
        }

    def _of_row(self, row: Row) -> Signals:
        pool = self._matches.pool
        signals = {"length": log(self._matches.length_in_words(row))}
        if row.kind == Kind.LOG:
            signals["by_assistant"] = float(row.origin == Role.ASSISTANT)
            signals["suggested"] = float(row.keys in pool.suggested)
            signals["lasting"] = pool.suggested.get(row.keys, 0.0)
            signals["is_question"] = float(row.text.endswith(("?", "？")))
        else:
            signals["error"] = float(row.kind == Kind.ERROR)
            signals["rivals"] = _largeness(pool.entries if row.kind in ENTRY_KINDS else pool.store_size, _MANY_ENTRIES)
        return signals

    def _closeness(self, row: Row) -> float:
        cosine = self._matches.cosines.get(row.row)
        return min(cosine.closeness, _MAX_CLOSENESS) if cosine else 0.0


def how_telling(term: str, rarity: float) -> float:
    """How much a match of this term says, from 0 to 1."""
    weight = (rarity / MAX_RARITY) ** 2
    if not is_han(term):
        return weight
    if words("stop").isdisjoint(term):
        return weight * _CHINESE_TERM_SHARE
    return weight * _CHINESE_NON_WORD_SHARE


def _best_by_chance(rows: int) -> float:
    """About how close the closest of so many unrelated rows is."""
    return sqrt(2 * log(max(rows, 1)))


def _largeness(count: int, large: int) -> float:
    """From 0 for nothing to 1 for `large` and more."""
    return log(1 + min(count, large)) / log(1 + large)


def _weighted_sum(weights: list[float], values: list[float]) -> float:
    total: float = sum(map(mul, weights, values)) + weights[-1]
    return total
