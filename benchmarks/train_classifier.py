"""Trains `capture/judge/data/classifier.npz` on the model-labelled training cases. The blind cases are never read."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse

from automemory.capture.judge.classifier import KINDS, LENGTH_EXPONENT, WEIGHTS, dense_input
from automemory.capture.judge.rules import Rules, load_rules
from automemory.capture.judge.statements import Statement
from automemory.capture.unwrap import unwrap
from automemory.embedding.embedders import make_embedder
from automemory.markdown.logs import logged_text
from automemory.records import Kind, Role, Turn
from automemory.settings import Embedding
from automemory.text.chatter import is_chatter
from automemory.text.dates import now
from benchmarks.homes import DATA, Case, read_cases

MEMBERS = 4  # how many models are trained and averaged
HIDDEN_UNITS = 48
HIDDEN_START_SPREAD = 0.2
OUT_START_SPREAD = 0.1
EPOCHS = 30
BATCH_SIZE = 64
DROPOUT = 0.4
WORDS_BOLDNESS = 0.3  # Words alone are less sure of what they find, and would miss too much at the same threshold.

# The settings of AdamW.
LEARNING_RATE = 0.005
SPARSE_RATE_FACTOR = 4
WEIGHT_DECAY = 0.02
NEW_MEAN_SHARE = 0.1
NEW_SQUARE_SHARE = 0.001
EPSILON = 1e-4

Weights = dict[str, np.ndarray]  # "sparse" and "bias"; with embeddings also "hidden", "shift" and "out"


class Example(NamedTuple):
    """One labelled turn, as the classifier sees it."""

    role: str
    features: set[str]
    text: str
    previous: str
    labels: list[str]


def examples() -> Iterator[Example]:
    """The examples of every training case."""
    rules = load_rules(Path("no-own-rules"))
    chance = Random(1)
    replies_by_language: dict[str, list[Turn]] = {"en": [], "zh": []}
    for case in read_cases(sorted((DATA / "capture").glob("train-*.jsonl"))):
        yield from _examples_of(case, rules, replies_by_language[case["lang"]], chance)


def _examples_of(case: Case, rules: Rules, all_replies: list[Turn], chance: Random) -> Iterator[Example]:
    """The examples of one case, whose replies are added to `all_replies`."""
    last_reply = None
    for turn, labels in _labelled_turns(case):
        if turn.role == Role.ASSISTANT:
            yield from _example(turn, None, labels, rules)
            last_reply = turn
            all_replies.append(turn)
            continue
        yield from _example(turn, last_reply, labels, rules)
        # In real traffic nearly every message follows a reply, so one that opens a case is also shown after another's.
        if not last_reply and all_replies and Kind.CORRECTION not in labels:
            yield from _example(turn, chance.choice(all_replies), labels, rules)


def _labelled_turns(case: Case) -> Iterator[tuple[Turn, list[str]]]:
    """What the user and the assistant said, each turn with those of its labels that the classifier can give."""
    stored = [
        Turn(key=str(position), session="", time=now(), role=turn["role"], text=turn["text"])
        for position, turn in enumerate(case["turns"])
    ]
    for turn in unwrap(stored):
        was_split_off = not turn.key.isdecimal()
        if turn.role == Role.TOOL or turn.machine or was_split_off:
            continue
        labels = case["turns"][int(turn.key)].get("labels", [])
        yield turn, [label for label in labels if label in KINDS[turn.role]]


def _example(turn: Turn, previous: Turn | None, labels: list[str], rules: Rules) -> Iterator[Example]:
    """One example, or none if capture would not show this turn to the classifier."""
    statement = Statement(turn, previous, rules)
    if is_chatter(turn.text) or not statement.sentences:
        return
    yield Example(
        role=turn.role,
        features=statement.features,
        text=logged_text(turn),
        previous=logged_text(previous) if previous else "",
        labels=labels,
    )


def vocabulary_of(rows: list[Example]) -> dict[str, int]:
    """The column of each feature that more than one text has."""
    features_by_text = {row.text: row.features for row in rows}
    counts: Counter[str] = Counter()
    for features in features_by_text.values():
        counts.update(features)
    repeated = sorted(feature for feature, count in counts.items() if count > 1)
    return {feature: column for column, feature in enumerate(repeated)}


def sparse_input(rows: list[Example], vocabulary: dict[str, int]) -> sparse.csr_matrix:
    """The features of each example, scaled as the classifier scales them."""
    matrix = sparse.lil_matrix((len(rows), len(vocabulary)), dtype=np.float32)
    for number, row in enumerate(rows):
        columns = sorted(vocabulary[feature] for feature in row.features & vocabulary.keys())
        if columns:
            matrix[number, columns] = len(columns) ** LENGTH_EXPONENT
    return matrix.tocsr()


def targets(rows: list[Example]) -> np.ndarray:
    """The chances to aim for: first that of nothing, then that of each kind. Several labels share the whole."""
    flags = []
    for row in rows:
        of_kinds = [kind in row.labels for kind in KINDS[row.role]]
        flags.append([not row.labels, *of_kinds])
    marked = np.array(flags, np.float32)
    return marked / marked.sum(axis=1, keepdims=True)


def chances(weights: Weights, words: sparse.csr_matrix, dense: np.ndarray | None) -> np.ndarray:
    """What `Classifier.chances` computes, for many examples at once."""
    logits = words @ weights["sparse"] + weights["bias"]
    if dense is not None:
        logits += _hidden_layer(weights, dense) @ weights["out"]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _hidden_layer(weights: Weights, dense: np.ndarray) -> np.ndarray:
    return np.maximum(dense @ weights["hidden"] + weights["shift"], 0)


def fit(words: sparse.csr_matrix, dense: np.ndarray | None, wanted: np.ndarray) -> Weights:
    """Several runs with their logits averaged, which is again one model of this shape."""
    members = [_fit_one(words, dense, wanted, np.random.default_rng(seed)) for seed in range(MEMBERS)]
    joined = {}
    for name in ("sparse", "bias"):
        joined[name] = np.mean([member[name] for member in members], axis=0)
    if dense is not None:
        for name in ("hidden", "shift"):
            joined[name] = np.concatenate([member[name] for member in members], axis=-1)
        joined["out"] = np.concatenate([member["out"] for member in members]) / MEMBERS
    return joined


def _fit_one(
    words: sparse.csr_matrix, dense: np.ndarray | None, wanted: np.ndarray, random: np.random.Generator
) -> Weights:
    """AdamW at a falling rate, with dropout on both inputs."""
    weights = _starting_weights(words, dense, wanted.shape[1], random)
    means = {name: np.zeros_like(value) for name, value in weights.items()}
    squares = {name: np.zeros_like(value) for name, value in weights.items()}
    batches = []
    for _ in range(EPOCHS):
        batches += np.array_split(random.permutation(len(wanted)), len(wanted) // BATCH_SIZE)
    for step, rows in enumerate(batches, 1):
        batch_words = words[rows]
        batch_words.data = _with_dropout(batch_words.data, random)
        batch_dense = None
        if dense is not None:
            batch_dense = _with_dropout(dense[rows], random)
        for name, slope in _slopes(weights, batch_words, batch_dense, wanted[rows]).items():
            means[name] = (1 - NEW_MEAN_SHARE) * means[name] + NEW_MEAN_SHARE * slope
            squares[name] = (1 - NEW_SQUARE_SHARE) * squares[name] + NEW_SQUARE_SHARE * slope**2
            rate = LEARNING_RATE * (1 - step / len(batches))
            if name == "sparse":
                rate *= SPARSE_RATE_FACTOR
            unbiased_square = squares[name] / (1 - (1 - NEW_SQUARE_SHARE) ** step)
            scale = np.sqrt(unbiased_square) + EPSILON
            weights[name] -= rate * (means[name] / scale + WEIGHT_DECAY * weights[name])
    return weights


def _starting_weights(
    words: sparse.csr_matrix, dense: np.ndarray | None, classes: int, random: np.random.Generator
) -> Weights:
    weights = {"sparse": np.zeros((words.shape[1], classes)), "bias": np.zeros(classes)}
    if dense is not None:
        weights["hidden"] = random.normal(0, HIDDEN_START_SPREAD, (dense.shape[1], HIDDEN_UNITS))
        weights["shift"] = np.zeros(HIDDEN_UNITS)
        weights["out"] = random.normal(0, OUT_START_SPREAD, (HIDDEN_UNITS, classes))
    return {name: value.astype(np.float32) for name, value in weights.items()}


def _with_dropout(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    kept = random.random(values.shape, np.float32) > DROPOUT
    return np.where(kept, values, 0) / (1 - DROPOUT)


def _slopes(weights: Weights, words: sparse.csr_matrix, dense: np.ndarray | None, wanted: np.ndarray) -> Weights:
    """The gradient of the cross-entropy for each array of weights."""
    error = (chances(weights, words, dense) - wanted) / len(wanted)
    slopes = {"sparse": words.T @ error, "bias": error.sum(axis=0)}
    if dense is not None:
        hidden = _hidden_layer(weights, dense)
        hidden_error = np.where(hidden > 0, error @ weights["out"].T, 0)
        slopes["hidden"] = dense.T @ hidden_error
        slopes["shift"] = hidden_error.sum(axis=0)
        slopes["out"] = hidden.T @ error
    return slopes


def vectors_of(rows: list[Example]) -> dict[str, np.ndarray]:
    """The default model's vector of each text."""
    distinct = {row.text for row in rows} | {row.previous for row in rows}
    texts = sorted(distinct - {""})
    embedder = make_embedder(Embedding(), Path(), print, None)
    return dict(zip(texts, embedder.embed(texts), strict=True))


def fit_role(rows: list[Example], vocabulary: dict[str, int], vectors: dict[str, np.ndarray]) -> dict[str, Weights]:
    """One role's weights for the words alone, and those for use with the model."""
    words = sparse_input(rows, vocabulary)
    dense = np.stack([dense_input(vectors[row.text], vectors.get(row.previous)) for row in rows])
    wanted = targets(rows)
    words_alone = fit(words, None, wanted)
    words_alone["bias"][0] -= WORDS_BOLDNESS  # The first output is for nothing.
    return {"words": words_alone, "model": fit(words, dense, wanted)}


def main() -> None:
    """Train the weights of both roles, and save them with their vocabulary."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    output = parser.parse_args().output
    rows = list(examples())
    vocabulary = vocabulary_of(rows)
    vectors = vectors_of(rows)
    stored = {"vocabulary": np.frombuffer("\n".join(vocabulary).encode(), np.uint8)}
    for role in KINDS:
        of_role = [row for row in rows if row.role == role]
        for head, weights in fit_role(of_role, vocabulary, vectors).items():
            for name, value in weights.items():
                stored[f"{role}.{head}.{name}"] = value.astype(np.float16)
    np.savez_compressed(output, **stored)
    print(f"{len(rows)} turns, {len(vocabulary)} features: {output}")


if __name__ == "__main__":
    main()
