"""Orders a pool, and gives each hit a score that means the same in any store."""

import json
import os
from collections.abc import Callable
from functools import cache
from heapq import nlargest
from itertools import islice
from math import log
from typing import NamedTuple

from automemory.index.rows import Row
from automemory.recall.duplicates import distinct
from automemory.recall.hits import DIGEST_ORIGIN, Hit, Signals, best_first, scored
from automemory.recall.matches import Matches
from automemory.recall.pool import SECONDS_PER_DAY, Pool
from automemory.recall.query import Query
from automemory.recall.relevance import Network, Relevance
from automemory.recall.signals import KEYWORD_SIGNALS, VECTOR_SIGNALS, candidates
from automemory.records import ENTRY_KINDS, Kind
from automemory.settings import Ranking

WEIGHTS_PATH = os.path.join(os.path.dirname(__file__), "data", "weights.json")

# Only the best matches go on to be judged by their age, importance and kind.
_MIN_SHORTLIST = 60
_SHORTLIST_PER_HIT = 6
_CLOSEST_OF_THE_FEW = 4

# In points of the ranking, where a full keyword match earns about five. These order only close calls.
_FRESHNESS_POINTS = 0.2
_IMPORTANCE_POINTS = 0.8
_ENTRY_POINTS = 0.3
_DIGEST_POINTS = -2.0
_USUAL_IMPORTANCE = 0.5
_USE_HALF_LIFE_DAYS = 30

# Reciprocal rank fusion has its usual k, and is scaled so that a first place also earns about five points.
_RRF_K = 60
_RRF_POINTS = 300


class Weights(NamedTuple):
    """The fitted weights of the ranking's signals, and the networks that judge relevance."""

    ranking: Signals
    relevance: dict[str, Network]  # by lane


def rank(
    query: Query,
    pool: Pool,
    settings: Ranking,
    *,
    now: float,
    injection_times: Callable[[str], list[float]],
    limit: int,
    with_the_few: bool = True,
) -> list[Hit]:
    """The pool's best `limit` distinct hits and then, `with_the_few`, the closest of the few that are not among them.

    `injection_times` gives the times at which an id was injected.
    """
    matches = Matches(query, pool)
    weights = _read_weights("model" if pool.cosines else "words")
    hits = weighed(matches, _scaled(weights.ranking, settings))
    ordered = _fused(hits, settings) if settings.fusion == "rrf" else hits
    shortlist = best_first(ordered)[: max(_MIN_SHORTLIST, _SHORTLIST_PER_HIT * limit)]
    standing = [hit.with_more(_standing(hit.row, settings, now, injection_times(hit.row.id))) for hit in shortlist]
    best = list(islice(distinct(best_first(standing)), limit))
    relevance = Relevance(matches, hits)
    as_weighed = {hit.row.row: hit for hit in hits}

    def judged(some: list[Hit]) -> list[Hit]:
        return [hit._replace(relevance=relevance.chance(as_weighed[hit.row.row], weights.relevance)) for hit in some]

    if not with_the_few:
        return scored(judged(best))
    return scored(judged(best)) + judged(_beyond(closest_of_the_few(hits, matches), best))


def closest_of_the_few(hits: list[Hit], matches: Matches) -> list[Hit]:
    """The entries and the suggestions that are closest in meaning or, without a model, that match best."""

    def closeness(hit: Hit) -> float:
        cosine = matches.cosines.get(hit.row.row)
        return max(cosine.closeness, cosine.through_topic) if cosine else hit.points

    entries = [hit for hit in hits if hit.row.kind != Kind.LOG]
    suggested = [hit for hit in hits if hit.row.kind == Kind.LOG and hit.row.keys in matches.pool.suggested]
    return [*nlargest(_CLOSEST_OF_THE_FEW, entries, closeness), *nlargest(_CLOSEST_OF_THE_FEW, suggested, closeness)]


def _beyond(hits: list[Hit], known: list[Hit]) -> list[Hit]:
    """The hits that say something which the `known` ones do not."""
    return list(distinct(known + hits))[len(known) :]


def _scaled(weights: Signals, settings: Ranking) -> Signals:
    """The weights, with the keyword side and the vector side scaled as the settings ask."""
    scaled = dict(weights)
    for name in weights:
        if name in KEYWORD_SIGNALS:
            scaled[name] *= settings.keyword_weight
        elif name in VECTOR_SIGNALS:
            scaled[name] *= settings.vector_weight
    return scaled


def weighed(matches: Matches, weights: Signals) -> list[Hit]:
    """The pool's candidates, with the points that their signals earn."""
    hits = []
    for row, signals in candidates(matches):
        points = {name: value * weights[name] for name, value in signals.items()}
        hits.append(Hit(row, sum(points.values()), points))
    return hits


def _fused(hits: list[Hit], settings: Ranking) -> list[Hit]:
    """Reciprocal rank fusion of the order by vectors and the order by everything else."""
    by_keywords = []
    by_vectors = []
    for hit in hits:
        by_keywords.append(sum(points for name, points in hit.signals.items() if name not in VECTOR_SIGNALS))
        by_vectors.append(sum(points for name, points in hit.signals.items() if name in VECTOR_SIGNALS))
    keyword_ranks = _points_by_place(by_keywords, settings.keyword_weight)
    vector_ranks = _points_by_place(by_vectors, settings.vector_weight)
    fused = []
    for hit, keyword_rank, vector_rank in zip(hits, keyword_ranks, vector_ranks, strict=True):
        signals = {"keyword_rank": keyword_rank, "vector_rank": vector_rank}
        fused.append(Hit(hit.row, keyword_rank + vector_rank, signals))
    return fused


def _points_by_place(values: list[float], weight: float) -> list[float]:
    """What each value earns for its place among them. A value of zero earns nothing."""
    points: list[float] = [0] * len(values)
    highest_first = sorted(range(len(values)), key=lambda at: -values[at])
    for place, at in enumerate(highest_first, start=1):
        if values[at]:
            points[at] = weight * _RRF_POINTS / (_RRF_K + place)
    return points


def _standing(row: Row, settings: Ranking, now: float, injection_times: list[float]) -> Signals:
    """The points that a row earns whatever the query is."""
    return {
        "freshness": _FRESHNESS_POINTS * _freshness(row, settings, now, injection_times),
        "importance": _IMPORTANCE_POINTS * (row.importance - _USUAL_IMPORTANCE),
        "kind": _kind_points(row),
    }


def _freshness(row: Row, settings: Ranking, now: float, injection_times: list[float]) -> float:
    """From 1 for a new row towards 0. It fades more slowly for what is often recalled."""
    reinforcement = settings.reinforcement_factor * log(1 + _recent_uses(injection_times, now))
    half_life_days = settings.half_life_days * min(settings.max_half_life_multiplier, 1 + reinforcement)
    age_in_days = _days_since(row.epoch, now) if row.epoch else settings.half_life_days
    return _left_after(age_in_days, half_life_days)


def _recent_uses(injection_times: list[float], now: float) -> float:
    """How often a row was injected. The count fades from the last time on."""
    if not injection_times:
        return 0
    idle_days = _days_since(max(injection_times), now)
    return len(injection_times) * _left_after(idle_days, _USE_HALF_LIFE_DAYS)


def _kind_points(row: Row) -> float:
    if row.origin == DIGEST_ORIGIN:
        return _DIGEST_POINTS
    if row.kind in ENTRY_KINDS:
        return _ENTRY_POINTS
    return 0


def _days_since(time: float, now: float) -> float:
    return max(0, now - time) / SECONDS_PER_DAY


def _left_after(days: float, half_life_days: float) -> float:
    left: float = 0.5 ** (days / half_life_days)
    return left


@cache
def _read_weights(name: str) -> Weights:
    """One set was fitted with the "model", and one on "words" alone."""
    with open(WEIGHTS_PATH, "rb") as file:
        stored = json.load(file)[name]
    return Weights(stored["ranking"], {lane: Network(**network) for lane, network in stored["relevance"].items()})
