"""Gathers the few hundred rows that could answer a query, so that ranking costs the same in any store."""

from collections.abc import Mapping, Sequence
from itertools import islice
from math import log
from typing import NamedTuple, Protocol

from automemory.index.keywords import KeywordIndex
from automemory.index.rows import Row
from automemory.recall.query import Query

SECONDS_PER_DAY = 86400
RETELLING_SECONDS = 7 * SECONDS_PER_DAY  # People tell of a day in the week after it.

# A seed is a row that a search found. The pool holds the seeds and their neighbours.
SEEDS_BY_VECTOR = 25
_SEEDS_AMONG_THE_FEW = 5  # of the entries, and of the suggestions
_MAX_COMPARED_SUGGESTIONS = 1000  # A hub reads those of many agents, and compares only the likeliest.
_SEEDS_BY_DATE = 25
_MIN_SEEDS_BY_KEYWORD = 50
_KEYWORD_SEEDS_PER_HIT = 2
_NEIGHBOURS_EACH_WAY = 2
_MAX_POSTINGS = 4000  # how many occurrences of terms one keyword search may go through
_IDF_SMOOTHING = 0.5

Cosines = Mapping[str, tuple[float, ...]]  # by vector key, the fields of `Cosine`


class Meaning(Protocol):
    """How close stored vectors are to one query."""

    def nearest(self) -> list[str]:
        """The keys of the closest vectors."""

    def nearest_among(self, keys: list[str], limit: int) -> list[str]:
        """The closest of these keys."""

    def cosines(self, keys: list[str]) -> Cosines:
        """The cosines of those keys that have a vector. A centred one leaves out what all of them have in common."""


class Pool(NamedTuple):
    """The rows to rank, and what the store knows about the query's terms."""

    rows: list[Row]
    frequencies: dict[str, int]  # in how many records each of the query's terms occurs
    store_size: int
    speaker: str | None  # the one person that the query names
    cosines: Cosines  # empty without a model
    entries: int = 0  # how many the store has
    suggested: Mapping[str, float] = {}  # the score of each message that waits as a suggestion, by its key

    def idf(self, term: str) -> float:
        """BM25's inverse document frequency: how rare a term of the query is in this store."""
        with_term = self.frequencies[term]
        without_term = max(0, self.store_size - with_term)
        return log(1 + (without_term + _IDF_SMOOTHING) / (with_term + _IDF_SMOOTHING))


def gather(
    query: Query,
    index: KeywordIndex,
    scopes: list[str],
    *,
    meaning: Meaning | None,
    limit: int,
    suggested: Mapping[str, float] | None = None,
    also: Sequence[Row] = (),
) -> Pool:
    """The rows that match by keyword, date or meaning, the lines around them, and `also`. `limit` hits are wanted."""
    store_size = index.size(scopes)
    frequencies = index.frequencies(query.terms, scopes, _MAX_POSTINGS)
    terms = _rarest(frequencies)
    seeds = index.matching(terms, scopes, max(_MIN_SEEDS_BY_KEYWORD, _KEYWORD_SEEDS_PER_HIT * limit))
    if query.between:
        start, end = query.between
        seeds += index.matching(terms, scopes, _SEEDS_BY_DATE, (start, end + RETELLING_SECONDS))
        seeds += index.written(query.between, scopes, _SEEDS_BY_DATE)
    rows = _with_neighbours(seeds, index) | {row.row: row for row in also}
    speaker = _named_speaker(query, index, scopes)
    entry_vectors = index.entry_vectors(scopes)
    cosines: Cosines = {}
    if meaning:  # This comes last, since another thread is still working it out.
        rows |= _with_neighbours(index.with_vectors(meaning.nearest(), scopes), index)
        closest_entries = meaning.nearest_among(entry_vectors, _SEEDS_AMONG_THE_FEW)
        suggested_vectors = index.message_vectors(islice(suggested or (), _MAX_COMPARED_SUGGESTIONS), scopes)
        closest_suggested = meaning.nearest_among(suggested_vectors, _SEEDS_AMONG_THE_FEW)
        for row in index.entries_with_vectors(closest_entries, scopes) + index.with_vectors(closest_suggested, scopes):
            rows[row.row] = row
        vector_keys = {row.vector for row in rows.values()}
        cosines = meaning.cosines(list(vector_keys))
    return Pool(
        rows=list(rows.values()),
        frequencies=frequencies,
        store_size=store_size,
        speaker=speaker,
        cosines=cosines,
        entries=len(entry_vectors),
        suggested=suggested or {},
    )


def _rarest(frequencies: dict[str, int]) -> list[str]:
    """The terms to search for. Common ones would be most of the work, and they still count when the rows are scored."""
    occurring = [term for term, frequency in frequencies.items() if frequency]
    chosen: list[str] = []
    postings = 0
    for term in sorted(occurring, key=lambda term: frequencies[term]):
        postings += frequencies[term]
        if chosen and postings > _MAX_POSTINGS:
            break
        chosen.append(term)
    return chosen


def _with_neighbours(seeds: list[Row], index: KeywordIndex) -> dict[int, Row]:
    """The seeds and the lines around them, by row number."""
    neighbours = index.around(seeds, _NEIGHBOURS_EACH_WAY)
    return {row.row: row for row in seeds + neighbours}


def _named_speaker(query: Query, index: KeywordIndex, scopes: list[str]) -> str | None:
    possible_names = [term for term in query.terms if len(term) > 1]
    speakers = index.speakers(possible_names, scopes)
    return speakers[0] if len(speakers) == 1 else None
