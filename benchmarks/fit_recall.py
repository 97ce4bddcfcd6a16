"""Fits `recall/data/weights.json` on the development stores, and writes `common.txt` from the capture cases."""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from automemory import Memory
from automemory.grouping import grouped
from automemory.recall.hits import DIGEST_ORIGIN, LEADERS, Signals
from automemory.recall.lookup import finder_for
from automemory.recall.matches import Matches
from automemory.recall.query import COMMON_TERMS_PATH, read_query
from automemory.recall.ranking import WEIGHTS_PATH, Weights
from automemory.recall.relevance import Relevance
from automemory.recall.signals import candidates
from automemory.records import Role
from automemory.text.dates import now
from automemory.text.keywords import keywords
from automemory.text.terms import terms
from benchmarks.homes import DATA, read_cases
from benchmarks.stores import Question, Session, Store, answers, build, locomo_stores, own_stores

LANGUAGES = 2  # Each has half of the capture cases.
MIN_MESSAGES_OF_COMMON_TERM = 4
HITS_PER_POOL = 20
FILLER_STORES = 2
KEYWORDS_PER_QUERY = 2

RANKING_GROUPS = ("LoCoMo", "everyday", "dictated")
RANKING_PENALTY = 0.02  # on the squares of the weights
RANKING_GROUP_BALANCE = 0.5  # At 0 every example would count alike, and at 1 every group.
MAY_LOWER_RANK = ("length", "question")

RELEVANCE_PENALTY = 0.3
RELEVANCE_GROUP_BALANCE = 0.7
NEVER_LOWER_RELEVANCE = ("covered", "matched", "rarest", "of_line")  # Matching more must never count against a line.
FALSE_RECALL_COST = 3  # how much more a false recall costs than a missed one

WEIGHT_DIGITS = 3
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from the weights to the loss and its gradient


class EntryStorePlan(NamedTuple):
    """How to make up one store of entries."""

    entries: int
    asked_entries: int = 12
    unrelated_prompts: int = 60
    buried: bool = False  # among conversations about other things


SMALL_PLANS = [EntryStorePlan(entries) for entries in (3, 3, 3, 3, 3, 3, 8, 8, 8, 8, 25, 25, 100)]
BURIED_PLAN = EntryStorePlan(entries=70, asked_entries=70, unrelated_prompts=200, buried=True)
STORES_PER_PLAN = 3


class Candidate(NamedTuple):
    """One row of a pool, as the two fits see it."""

    ranking: Signals
    relevance: Signals
    is_evidence: bool


class Trial(NamedTuple):
    """One question or unrelated prompt, and the candidates that it found."""

    group: str
    is_unrelated: bool
    candidates: list[Candidate]


def write_common_terms() -> None:
    """List the terms of everyday messages by their rarity."""
    messages = []
    for case in read_cases(sorted((DATA / "capture").glob("train-*.jsonl"))):
        messages += [turn["text"] for turn in case["turns"] if turn["role"] != Role.TOOL]
    counts: Counter[str] = Counter()
    for message in messages:
        counts.update(set(terms(message)))
    messages_per_language = len(messages) / LANGUAGES
    common = sorted(term for term, count in counts.items() if count >= MIN_MESSAGES_OF_COMMON_TERM)
    by_rarity = grouped(common, lambda term: round(-log(counts[term] / messages_per_language)))
    header = "# Terms by -ln of the share of everyday messages that hold them. `benchmarks/fit_recall.py` writes this."
    lines = [f"{rarity}: {' '.join(listed)}" for rarity, listed in sorted(by_rarity.items())]
    Path(COMMON_TERMS_PATH).write_text("\n".join([header, *lines, ""]), "utf-8")


def build_stores(locomo: Path, folder: Path) -> list[Store]:
    """Build each development store in a home that has its name, within the folder."""
    long_stores = list(locomo_stores(locomo, "dev"))
    short_stores = list(own_stores("dev"))
    # Our own stores are also buried in filler, so that large stores are not only LoCoMo's.
    filler: list[Session] = []
    for store in long_stores[:FILLER_STORES]:
        filler += store.sessions
    buried_stores = [
        store._replace(name=f"{store.name}-buried", group="buried", sessions=filler + store.sessions)
        for store in short_stores
    ]
    stores = long_stores + short_stores + buried_stores
    for store in stores:
        build(store, folder / store.name)
    return stores + list(build_entry_stores(folder, filler))


def build_entry_stores(folder: Path, filler: list[Session]) -> Iterator[Store]:
    """A few entries alone, as a new user has, or many among other talk. Each is also asked for by two of its words."""
    data = json.loads((DATA / "recall" / "entries.json").read_bytes())
    sampler = random.Random(1)
    for number, plan in enumerate(SMALL_PLANS * STORES_PER_PLAN + [BURIED_PLAN] * STORES_PER_PLAN):
        entries = sampler.sample(data["entries"], plan.entries)
        questions = []
        for entry in entries[: plan.asked_entries]:
            by_keywords = " ".join(keywords(entry["text"], KEYWORDS_PER_QUERY))
            questions += [Question(prompt, [entry["text"]]) for prompt in (*entry["prompts"], by_keywords)]
        store = Store(
            name=f"entries-{number}",
            group="entries, buried" if plan.buried else "entries",
            sessions=filler if plan.buried else [],
            questions=questions,
            unrelated=sampler.sample(data["unrelated"], plan.unrelated_prompts),
        )
        with Memory(home=folder / store.name) as memory:
            for entry in entries:
                memory.store(entry["text"], entry["kind"])
        build(store, folder / store.name)
        yield store


def run_trials(store: Store, home: Path, *, vectors: bool) -> Iterator[Trial]:
    """Put the store's questions and unrelated prompts to its home. One that finds nothing is left out."""
    unrelated = [Question(prompt, evidence=[]) for prompt in store.unrelated]
    with Memory(home=home, vectors=vectors) as memory:
        context = memory._context
        scopes = context.access.readable()
        context.indexes.keywords(scopes)
        finder = finder_for(context, scopes)
        for question in store.questions + unrelated:
            query = read_query(question.text, now())
            matches = Matches(query, finder.pool(query, HITS_PER_POOL))
            relevance = Relevance(matches)
            found = []
            for row, signals in candidates(matches):
                if row.origin != DIGEST_ORIGIN:
                    is_evidence = answers(row.record, question) is not None
                    found.append(Candidate(signals, relevance.signals(row), is_evidence))
            if found:
                yield Trial(store.group, is_unrelated=not question.evidence, candidates=found)


def fit_ranking(trials: list[Trial]) -> Signals:
    """Fit a softmax over each pool. Every group of stores counts, whatever its number of questions."""
    trials = [without_entries(trial) for trial in trials if trial.group.startswith(RANKING_GROUPS)]
    trials = [trial for trial in trials if any(candidate.is_evidence for candidate in trial.candidates)]
    names = list(trials[0].candidates[0].ranking)
    group_sizes = Counter(trial.group for trial in trials)
    pools = []
    for trial in trials:
        signals = matrix([candidate.ranking for candidate in trial.candidates], names)
        is_evidence = np.array([candidate.is_evidence for candidate in trial.candidates])
        wanted_chances = is_evidence / np.count_nonzero(is_evidence)
        pools.append((signals, wanted_chances, group_sizes[trial.group] ** -RANKING_GROUP_BALANCE))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = RANKING_PENALTY * weights @ weights
        gradient = 2 * RANKING_PENALTY * weights
        for signals, wanted_chances, share in pools:
            points = signals @ weights
            log_chances = points - np.logaddexp.reduce(points)
            total -= share * wanted_chances @ log_chances
            gradient += share * signals.T @ (np.exp(log_chances) - wanted_chances)
        return total, gradient

    return best_weights(loss, names, never_negative=[name for name in names if name not in MAY_LOWER_RANK])


def without_entries(trial: Trial) -> Trial:
    """An entry only repeats its message, and takes that one's place in a ranking."""
    return trial._replace(candidates=[candidate for candidate in trial.candidates if not candidate.relevance["entry"]])


def fit_relevance(trials: list[Trial], ranking: Signals) -> Signals:
    """Fit a logistic model that tells evidence among a question's leaders from the leaders of unrelated prompts."""
    examples: list[Candidate] = []
    groups: list[tuple[bool, str]] = []
    for trial in trials:
        for candidate in leaders(trial, ranking):
            if candidate.is_evidence or trial.is_unrelated:
                examples.append(candidate)
                groups.append((candidate.is_evidence, trial.group))
    names = ["bias", *examples[0].relevance]
    signals = matrix([example.relevance | {"bias": 1} for example in examples], names)
    is_evidence = np.array([example.is_evidence for example in examples])
    signs = np.where(is_evidence, 1, -1)
    shares = example_shares(groups, is_evidence)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (signals @ weights)
        total = shares @ np.logaddexp(0, -margins) + RELEVANCE_PENALTY * weights @ weights
        gradient = 2 * RELEVANCE_PENALTY * weights - signals.T @ (shares * signs * expit(-margins))
        return total, gradient

    return best_weights(loss, names, never_negative=[name for name in names if name.startswith(NEVER_LOWER_RELEVANCE)])


def example_shares(groups: list[tuple[bool, str]], is_evidence: np.ndarray) -> np.ndarray:
    """How much each example counts: less in a large group, and more if it would be a false recall. The mean is 1."""
    group_sizes = Counter(groups)
    shares = np.array([group_sizes[group] ** -RELEVANCE_GROUP_BALANCE for group in groups])
    shares[~is_evidence] *= FALSE_RECALL_COST * shares[is_evidence].sum() / shares[~is_evidence].sum()
    return shares / shares.mean()


def leaders(trial: Trial, ranking: Signals) -> list[Candidate]:
    """The candidates that these weights rank best."""
    signals = matrix([candidate.ranking for candidate in trial.candidates], list(ranking))
    points = signals @ np.array(list(ranking.values()))
    return [trial.candidates[at] for at in np.argsort(-points)[:LEADERS]]


def matrix(rows: list[Signals], names: list[str]) -> np.ndarray:
    """The signals as an array, with a column for each name."""
    return np.array([[row[name] for name in names] for row in rows], dtype=float)


def best_weights(loss: Loss, names: list[str], *, never_negative: list[str]) -> Signals:
    """The weights with the least loss."""
    bounds = [(0, None) if name in never_negative else (None, None) for name in names]
    fitted = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds)
    return dict(zip(names, fitted.x.round(WEIGHT_DIGITS).tolist(), strict=True))


def fit(stores: list[Store], folder: Path, *, vectors: bool) -> Weights:
    """Fit the ranking, and then the relevance of what that ranking puts first."""
    trials: list[Trial] = []
    for store in stores:
        trials += run_trials(store, folder / store.name, vectors=vectors)
    ranking = fit_ranking(trials)
    return Weights(ranking, fit_relevance(trials, ranking))


def main() -> None:
    """Write both files into the package. The weights depend on the common terms, so those come first."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="a folder of LoCoMo conversations")
    arguments = parser.parse_args()
    write_common_terms()
    with tempfile.TemporaryDirectory() as folder_name:
        folder = Path(folder_name)
        stores = build_stores(arguments.locomo, folder)
        weights = {
            "model": fit(stores, folder, vectors=True)._asdict(),
            "words": fit(stores, folder, vectors=False)._asdict(),
        }
    Path(WEIGHTS_PATH).write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
