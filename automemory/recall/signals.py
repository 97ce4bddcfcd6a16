"""The signals that order the rows of a pool. `docs/recall.md` explains them, and `data/weights.json` weighs them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import log

from automemory.index.rows import Row
from automemory.recall.hits import Signals
from automemory.recall.matches import Matches, TermCounts
from automemory.recall.pool import RETELLING_SECONDS
from automemory.recall.query import Query
from automemory.records import ENTRY_KINDS, Kind
from automemory.text.lists import words
from automemory.text.terms import is_han, stem

KEYWORD_SIGNALS = ("words", "context", "conversation", "phrase", "answer")
VECTOR_SIGNALS = ("meaning", "meaning_before", "meaning_after", "meaning_conversation")

_MIN_CLOSENESS = 1.5  # for a row that has none of the query's words
_PAIRS_OF_A_FULL_PHRASE = 2
_ON_THE_DAY = 1.0
_RETOLD_LATER = 0.6
_ENTRY_WORDS = 15  # A short message says little, but a short entry says as much as a long one.
_MAX_COUNTED_WORDS = 40
_LINES_PER_EXCHANGE = 2  # An entry or a note stands for a whole exchange.
_OWN_SHARE_WITHOUT_NEIGHBOUR = 0.7  # A missing neighbour's cosine is taken to be this much of the row's own.


def candidates(matches: Matches) -> Iterator[tuple[Row, Signals]]:
    """The rows that have anything to do with the query, each with its signals."""
    ranking_signals = _RankingSignals(matches)
    for row in matches.pool.rows:
        if ranking_signals.is_candidate(row):
            yield row, ranking_signals.of(row)


def is_from_named_days(query: Query, row: Row) -> bool:
    """Whether the row was written on the very days that the query names."""
    return _date_signal(query, row) == _ON_THE_DAY


class _RankingSignals:
    """Works out once what the rows are compared by. Each keyword score is a share of the best one of its sort."""

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        self._query = matches.query
        self._pairs = [f" {first} {second} " for first, second in pairwise(self._query.terms) if not is_han(first)]
        self._time_terms = []
        if self._query.asks_when:
            self._time_terms = [f" {stem(word)} " for word in words("time")]

        conversations: defaultdict[int, list[Row]] = defaultdict(list)
        for row in matches.pool.rows:
            conversations[_conversation_of(row)].append(row)
        conversation_counts = {number: self._counts_together(rows) for number, rows in conversations.items()}
        self._own_scores = self._shares_of_best(matches.own_counts)
        self._nearby_scores = self._shares_of_best(matches.nearby_counts)
        self._conversation_scores = self._shares_of_best(conversation_counts)
        self._conversation_cosines = {}
        if matches.cosines:
            self._conversation_cosines = {number: self._best_cosine(rows) for number, rows in conversations.items()}

    def is_candidate(self, row: Row) -> bool:
        if self._nearby_scores[row.row] or is_from_named_days(self._query, row):
            return True
        cosine = self._matches.cosines.get(row.row)
        return cosine is not None and max(cosine.closeness, cosine.through_topic) >= _MIN_CLOSENESS

    def of(self, row: Row) -> Signals:
        conversation = _conversation_of(row)
        before = self._matches.other_side(row, -1)
        says_when = any(term in row.terms for term in self._time_terms)
        is_by_named_speaker = row.name is not None and row.name == self._matches.pool.speaker
        signals = {
            "words": self._own_scores[row.row],
            "context": self._nearby_scores[row.row],
            "conversation": self._conversation_scores[conversation],
            "phrase": self._phrase(row),
            "answer": self._answer(before),
            "date": _date_signal(self._query, row),
            "says_when": float(says_when),
            "speaker": float(is_by_named_speaker),
            "length": self._length(row),
            "question": float(_is_question(row)),
        }
        if self._matches.cosines:
            signals["meaning"] = self._matches.cosines[row.row].centred
            signals["meaning_conversation"] = self._conversation_cosines[conversation]
            signals["meaning_before"] = self._neighbours_cosine(row, before)
            signals["meaning_after"] = self._neighbours_cosine(row, self._matches.other_side(row, 1))
        return signals

    def _phrase(self, row: Row) -> float:
        if len(self._matches.own_counts[row.row]) <= 1:
            return 0.0
        found = [pair for pair in self._pairs if pair in row.terms]
        return min(1.0, len(found) / _PAIRS_OF_A_FULL_PHRASE)

    def _answer(self, before: Row | None) -> float:
        """An answer matches as well as the question before it does."""
        if before and _is_question(before):
            return self._own_scores[before.row]
        return 0.0

    def _length(self, row: Row) -> float:
        if row.kind in ENTRY_KINDS:
            return log(_ENTRY_WORDS)
        return log(min(self._matches.length_in_words(row), _MAX_COUNTED_WORDS))

    def _neighbours_cosine(self, row: Row, neighbour: Row | None) -> float:
        if neighbour:
            return self._matches.cosines[neighbour.row].centred
        return self._matches.cosines[row.row].centred * _OWN_SHARE_WITHOUT_NEIGHBOUR

    def _best_cosine(self, rows: list[Row]) -> float:
        return max(self._matches.cosines[row.row].centred for row in rows)

    def _counts_together(self, rows: list[Row]) -> TermCounts:
        together: TermCounts = {}
        for row in rows:
            lines = 1 if row.thread else _LINES_PER_EXCHANGE
            for term, count in self._matches.own_counts[row.row].items():
                together[term] = together.get(term, 0) + count * lines
        return together

    def _shares_of_best(self, counts_by_number: Mapping[int, TermCounts]) -> dict[int, float]:
        scores = {number: self._matches.bm25(counts) for number, counts in counts_by_number.items()}
        best = max(scores.values(), default=0) or 1
        return {number: score / best for number, score in scores.items()}


def _date_signal(query: Query, row: Row) -> float:
    """Whether the row was written on the days that the query names or, for less, soon after them."""
    if not query.between or not row.epoch:
        return 0.0
    start, end = query.between
    if start <= row.epoch < end:
        return _ON_THE_DAY
    if end <= row.epoch < end + RETELLING_SECONDS:
        return _RETOLD_LATER
    return 0.0


def _conversation_of(row: Row) -> int:
    """A row outside any conversation is one by itself. Its number is negated, so that it is no thread's."""
    return row.thread or -row.row


def _is_question(row: Row) -> bool:
    return row.text.endswith(("?", "？")) and row.kind == Kind.LOG
