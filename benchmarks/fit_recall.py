"""Fits `recall/data/weights.json` on the development stores, and writes `common.txt` from the capture cases."""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from automemory import Memory
from automemory.grouping import grouped
from automemory.recall import query as queries
from automemory.recall.lookup import pool_for
from automemory.recall.ranking import WEIGHTS
from automemory.recall.signals import Measure, Signals
from automemory.text.dates import now
from automemory.text.keywords import keywords
from automemory.text.terms import terms
from benchmarks.homes import DATA, read_cases
from benchmarks.stores import Question, Session, Store, answers, build, locomo_stores, own_stores

LEADERS = 5
RISING = ("covered", "matched", "rarest", "of_line")  # matching more must never count against a line
CAUTION = 3  # how much more a false recall costs than a missed one
SMALL_SIZES = (3, 3, 3, 3, 3, 3, 8, 8, 8, 8, 25, 25, 100)


class Asked(NamedTuple):
    """One query's pool. With no `question` evidence it is an unrelated prompt."""

    store: str
    group: str
    wanted: int
    ranking: list[Signals]
    relevance: list[Signals]
    right: list[bool]


def write_common() -> None:
    cases = read_cases(sorted((DATA / "capture").glob("train-*.jsonl")))
    messages = [
        (case["lang"], set(terms(turn["text"]))) for case in cases for turn in case["turns"] if turn["role"] != "tool"
    ]
    total = len(messages) / 2  # each language has half
    counts = Counter(term for _, found in messages for term in found)
    tiers = grouped(
        (term for term, count in sorted(counts.items()) if count >= 4), lambda term: round(-log(counts[term] / total))
    )
    lines = [f"{value}: {' '.join(listed)}" for value, listed in sorted(tiers.items())]
    header = "# Terms by -ln of the share of everyday messages that hold them. `benchmarks/fit_recall.py` writes this."
    Path(queries.COMMON).write_text("\n".join([header, *lines, ""]), "utf-8")


def ask(home: Path, store: Store, vectors: bool) -> Iterator[Asked]:
    with Memory(home=home, vectors=vectors) as memory:
        scopes = memory._context.access.readable()
        memory._context.indexes.keywords(scopes)
        for question in [*store.questions, *(Question(text, []) for text in store.unrelated)]:
            query = queries.read_query(question.text, now())
            pool = pool_for(memory._context, query, scopes, 20)
            measure = Measure(query, pool)
            found = [(row, signals) for row, signals in measure.candidates() if row.origin != "digest"]
            if found:
                right = [answers(row.record, question) is not None for row, _ in found]
                yield Asked(
                    store.name,
                    store.group,
                    len(question.evidence),
                    [s for _, s in found],
                    [measure.relevance(row) for row, _ in found],
                    right,
                )


def entry_stores(folder: Path, filler: list[Session]) -> Iterator[tuple[Path, Store]]:
    """A few entries alone, as a new user has, or many among other talk. Each is also asked for by two of its words."""
    data, chance = json.loads((DATA / "recall" / "entries.json").read_bytes()), random.Random(1)
    for number, (size, sessions) in enumerate([*((size, []) for size in SMALL_SIZES * 3), *[(70, filler)] * 3]):
        entries, home = chance.sample(data["entries"], size), folder / f"entries-{number}"
        with Memory(home=home) as memory:
            for entry in entries:
                memory.store(entry["text"], entry["kind"])
        questions = [
            Question(prompt, [entry["text"]])
            for entry in entries[: 70 if sessions else 12]
            for prompt in (*entry["prompts"], " ".join(keywords(entry["text"], 2)))
        ]
        store = Store(
            home.name,
            "entries, buried" if sessions else "entries",
            sessions,
            questions,
            chance.sample(data["unrelated"], 200 if sessions else 60),
        )
        build(store, home)
        yield home, store


def messages_of(one: Asked) -> Asked:
    """An entry only repeats its message, and takes that one's place in a ranking."""
    kept = [at for at, signals in enumerate(one.relevance) if not signals["entry"]]
    return one._replace(ranking=[one.ranking[at] for at in kept], right=[one.right[at] for at in kept])


def fit_ranking(asked: list[Asked]) -> Signals:
    """A softmax over each pool. Every group of stores counts, whatever its number of questions."""
    asked = [messages_of(one) for one in asked if one.group.startswith(("LoCoMo", "everyday", "dictated"))]
    asked = [one for one in asked if any(one.right)]
    names, sizes = list(asked[0].ranking[0]), Counter(one.group for one in asked)
    pools = [
        (matrix(one.ranking, names), np.array(one.right) / sum(one.right), sizes[one.group] ** -0.5) for one in asked
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.02 * weights @ weights, 0.04 * weights
        for signals, wanted, share in pools:
            points = signals @ weights
            logs = points - np.logaddexp.reduce(points)
            total, slope = total - share * wanted @ logs, slope + share * signals.T @ (np.exp(logs) - wanted)
        return total, slope

    bounds = [(None, None) if name in ("length", "question") else (0, None) for name in names]
    return dict(
        zip(names, minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x.round(3).tolist(), strict=True)
    )


def fit_relevance(asked: list[Asked], ranking: Signals) -> Signals:
    """Evidence among a question's leaders, against the leaders of unrelated prompts."""
    names = ["bias", *asked[0].relevance[0]]
    rows = [
        (one.relevance[at], one.right[at], one.group)
        for one in asked
        for at in leaders(one, ranking)
        if one.right[at] or not one.wanted
    ]
    sizes = Counter((right, group) for _, right, group in rows)
    shares = np.array([sizes[right, group] ** -0.7 for _, right, group in rows])
    labels = np.array([right for _, right, _ in rows])
    shares[~labels] *= CAUTION * shares[labels].sum() / shares[~labels].sum()
    signals, signs, shares = (
        matrix([{**row, "bias": 1} for row, _, _ in rows], names),
        labels * 2 - 1,
        shares / shares.mean(),
    )

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (signals @ weights)
        return shares @ np.logaddexp(0, -margins) + 0.3 * weights @ weights, 0.6 * weights - signals.T @ (
            shares * signs * expit(-margins)
        )

    bounds = [(0, None) if name.startswith(RISING) else (None, None) for name in names]
    return dict(
        zip(names, minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x.round(3).tolist(), strict=True)
    )


def leaders(one: Asked, ranking: Signals, count: int = LEADERS) -> list[int]:
    return np.argsort(-matrix(one.ranking, list(ranking)) @ np.array(list(ranking.values())))[:count].tolist()


def matrix(rows: list[Signals], names: list[str]) -> np.ndarray:
    return np.array([[row[name] for name in names] for row in rows], dtype=float)


def collect(locomo: Path, folder: Path) -> dict[str, list[Asked]]:
    long, own = list(locomo_stores(locomo, "dev")), list(own_stores("dev"))
    filler = [session for store in long[:2] for session in store.sessions]  # so that large stores are not only LoCoMo's
    buried = [
        store._replace(name=f"{store.name}-buried", group="buried", sessions=filler + store.sessions) for store in own
    ]
    homes = [(folder / store.name, store) for store in (*long, *own, *buried)]
    for home, store in homes:
        build(store, home)
    homes += entry_stores(folder, filler)
    return {
        name: [one for home, store in homes for one in ask(home, store, name == "model")] for name in ("model", "words")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="a folder of LoCoMo conversations")
    locomo = parser.parse_args().locomo
    write_common()
    weights = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, asked in collect(locomo, Path(folder)).items():
            ranking = fit_ranking(asked)
            weights[name] = {"ranking": ranking, "relevance": fit_relevance(asked, ranking)}
    Path(WEIGHTS).write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
