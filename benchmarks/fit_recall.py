"""Fits `recall/data/weights.json` on the development stores, and writes `common.txt` from the capture cases."""

import argparse
import json
import pickle
import tempfile
from collections import Counter
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from automemory.grouping import grouped
from automemory.recall.hits import DIGEST_ORIGIN, Signals, best_first
from automemory.recall.lookup import HITS_TO_CHOOSE_FROM
from automemory.recall.matches import Matches
from automemory.recall.query import COMMON_TERMS_PATH, read_query
from automemory.recall.ranking import WEIGHTS_PATH, closest_of_the_few, weighed
from automemory.recall.relevance import Lane, Network, Relevance, lane_of
from automemory.recall.signals import candidates
from automemory.records import Kind, Role
from automemory.text.dates import now
from automemory.text.terms import terms
from benchmarks.homes import DATA, read_cases
from benchmarks.trials import Trial, all_trials

LANGUAGES = 2  # Each has half of the capture cases.
MIN_MESSAGES_OF_COMMON_TERM = 4

RANKING_GROUPS = ("LoCoMo", "everyday", "dictated", "projects")
RANKING_PENALTY = 0.02  # on the squares of the weights
RANKING_GROUP_BALANCE = 0.5  # At 0 every example would count alike, and at 1 every group.
MAY_LOWER_RANK = ("length", "question")

HIDDEN_UNITS = 6
RELEVANCE_PENALTY = 25
WEIGHT_DIGITS = 3


class Costs(NamedTuple):
    """What each mistake costs on the prompts of one group of stores."""

    missed: float  # A prompt that needs memory gets none of the lines that would help.
    disturbed: float  # A prompt that needs nothing gets a line.
    surplus: float  # A prompt that needs memory gets a line that does not help.


# They make up for the sizes of the groups, and set the balance between silence and help at a threshold of 0.5.
COSTS = {
    "traffic": Costs(missed=9, disturbed=2.7, surplus=1.5),
    "projects": Costs(missed=17, disturbed=9, surplus=0.3),
    "LoCoMo": Costs(missed=1.1, disturbed=0.3, surplus=0.02),
}
OTHER_COSTS = Costs(missed=2.5, disturbed=0.8, surplus=0.1)


class Example(NamedTuple):
    """One candidate, as the fit of relevance sees it."""

    lane: Lane
    signals: Signals
    helps: bool
    cost: float


def write_common_terms() -> None:
    """List the terms of everyday messages by their rarity."""
    messages = []
    for case in read_cases(sorted((DATA / "capture").glob("train-*.jsonl"))):
        messages += [turn["text"] for turn in case["turns"] if turn["role"] != Role.TOOL]
    for path in sorted((DATA / "capture").glob("train-messages-*.txt")):
        messages += [line.partition("|")[2] for line in path.read_text("utf-8").splitlines() if "|" in line]
    counts: Counter[str] = Counter()
    for message in messages:
        counts.update(set(terms(message)))
    messages_per_language = len(messages) / LANGUAGES
    common = sorted(term for term, count in counts.items() if count >= MIN_MESSAGES_OF_COMMON_TERM)
    by_rarity = grouped(common, lambda term: round(-log(counts[term] / messages_per_language)))
    header = "# Terms by -ln of the share of everyday messages that hold them. `benchmarks/fit_recall.py` writes this."
    lines = [f"{rarity}: {' '.join(listed)}" for rarity, listed in sorted(by_rarity.items())]
    Path(COMMON_TERMS_PATH).write_text("\n".join([header, *lines, ""]), "utf-8")


def matches_of(trial: Trial, *, vectors: bool) -> Matches:
    # Only histories have conversations. A question must be answered wherever it comes, so half are taken to come later.
    comes_later = trial.group not in ("traffic", "preferences") and len(trial.text) % 2 == 0
    return Matches(
        read_query(trial.text, now(), opens=trial.opens and not comes_later),
        trial.pool if vectors else trial.pool_by_words,
    )


def fit_ranking(trials: list[Trial], *, vectors: bool) -> Signals:
    """Fit a softmax over each pool's messages. Every group of stores counts, whatever its number of questions."""
    trials = [trial for trial in trials if trial.group.startswith(RANKING_GROUPS) and trial.helpful]
    group_sizes = Counter(trial.group for trial in trials)
    names: list[str] = []
    pools = []
    for trial in trials:
        found = [one for one in candidates(matches_of(trial, vectors=vectors)) if one[0].kind == Kind.LOG]
        helps = np.array([row.row in trial.helpful for row, _ in found])
        if helps.any():
            names = list(found[0][1])
            signals = matrix([of_row for _, of_row in found], names)
            pools.append((signals, helps / helps.sum(), group_sizes[trial.group] ** -RANKING_GROUP_BALANCE))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = RANKING_PENALTY * weights @ weights
        gradient = 2 * RANKING_PENALTY * weights
        for signals, wanted_chances, share in pools:
            points = signals @ weights
            log_chances = points - np.logaddexp.reduce(points)
            total -= share * wanted_chances @ log_chances
            gradient += share * signals.T @ (np.exp(log_chances) - wanted_chances)
        return total, gradient

    bounds = [(None, None) if name in MAY_LOWER_RANK else (0, None) for name in names]
    fitted = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds)
    return dict(zip(names, fitted.x.round(WEIGHT_DIGITS).tolist(), strict=True))


def examples_of(trial: Trial, ranking: Signals, *, vectors: bool) -> list[Example]:
    """The candidates that a recall would judge."""
    matches = matches_of(trial, vectors=vectors)
    hits = [hit for hit in weighed(matches, ranking) if hit.row.origin != DIGEST_ORIGIN]
    judged = {hit.row.row: hit for hit in best_first(hits)[:HITS_TO_CHOOSE_FROM] + closest_of_the_few(hits, matches)}
    relevance = Relevance(matches, hits)
    costs = COSTS.get(trial.group, OTHER_COSTS)
    helpful = trial.helpful.intersection(judged)
    examples = []
    for number, hit in judged.items():
        cost = costs.surplus if trial.needs_memory else costs.disturbed
        if number in helpful:
            cost = costs.missed / len(helpful)
        examples.append(Example(lane_of(hit.row), relevance.signals(hit), number in helpful, cost))
    return examples


def fit_network(examples: list[Example]) -> Network:
    """Fit on standardised signals, and return weights for the signals as they are."""
    names = list(examples[0].signals)
    raw = matrix([example.signals for example in examples], names)
    centre = raw.mean(axis=0)
    spread = np.maximum(raw.std(axis=0), 0.1)
    inputs = np.column_stack([(raw - centre) / spread, np.ones(len(raw))])
    helps = np.array([example.helps for example in examples])
    costs = np.array([example.cost for example in examples])
    width = inputs.shape[1]

    def parts(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hidden, direct, from_hidden = np.split(weights, [width * HIDDEN_UNITS, width * (HIDDEN_UNITS + 1)])
        return hidden.reshape(HIDDEN_UNITS, width), direct, from_hidden

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, direct, from_hidden = parts(weights)
        units = np.maximum(inputs @ hidden.T, 0)
        logits = inputs @ direct + units @ from_hidden
        errors = costs * (expit(logits) - helps)
        unit_errors = np.outer(errors, from_hidden) * (units > 0)
        gradient = np.concatenate([(unit_errors.T @ inputs).ravel(), errors @ inputs, errors @ units])
        total = costs @ (np.logaddexp(0, logits) - helps * logits) + RELEVANCE_PENALTY * weights @ weights
        return total, gradient + 2 * RELEVANCE_PENALTY * weights

    def unstandardised(weights: np.ndarray) -> list[float]:
        slopes = weights[:-1] / spread
        return [*slopes.round(WEIGHT_DIGITS).tolist(), round(float(weights[-1] - slopes @ centre), WEIGHT_DIGITS)]

    start = np.random.default_rng(1).normal(0, 0.1, width * (HIDDEN_UNITS + 1) + HIDDEN_UNITS)
    hidden, direct, from_hidden = parts(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 400}).x)
    *slopes, bias = unstandardised(direct)
    output = [*slopes, *from_hidden.round(WEIGHT_DIGITS).tolist(), bias]
    return Network(names, [unstandardised(unit) for unit in hidden], output)


def matrix(rows: list[Signals], names: list[str]) -> np.ndarray:
    """The signals as an array, with a column for each name."""
    return np.array([[row[name] for name in names] for row in rows], dtype=float)


def fit(trials: list[Trial], *, vectors: bool) -> dict[str, object]:
    """Fit the ranking, and then the relevance of what that ranking puts first."""
    ranking = fit_ranking(trials, vectors=vectors)
    # A preference is recalled by its meaning alone, which needs no network. Its stores only show what to leave out.
    trials = [trial for trial in trials if not (trial.group == "preferences" and trial.needs_memory)]
    examples = [example for trial in trials for example in examples_of(trial, ranking, vectors=vectors)]
    by_lane = grouped(examples, lambda example: example.lane)
    return {"ranking": ranking, "relevance": {lane: fit_network(by_lane[lane])._asdict() for lane in Lane}}


def main() -> None:
    """Write both files into the package. The weights depend on the common terms, so those come first."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="a folder of LoCoMo conversations")
    parser.add_argument("--cache", type=Path, help="a file that keeps the trials, which are slow to run")
    arguments = parser.parse_args()
    if arguments.cache and arguments.cache.exists():
        trials = pickle.loads(arguments.cache.read_bytes())
    else:
        write_common_terms()
        with tempfile.TemporaryDirectory() as folder:
            trials = list(all_trials(arguments.locomo, Path(folder)))
        if arguments.cache:
            arguments.cache.write_bytes(pickle.dumps(trials))
    weights = {"model": fit(trials, vectors=True), "words": fit(trials, vectors=False)}
    Path(WEIGHTS_PATH).write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
