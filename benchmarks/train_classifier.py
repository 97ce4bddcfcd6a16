"""Trains `capture/data/classifier.npz` on the model-labelled training cases. The blind cases are never read."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse

from automemory.capture.judge.classifier import KINDS, WEIGHTS, dense_input
from automemory.capture.judge.rules import load_rules
from automemory.capture.judge.statements import Statement
from automemory.capture.unwrap import unwrap
from automemory.embedding.embedders import make_embedder
from automemory.markdown.logs import logged_text
from automemory.records import Turn
from automemory.settings import Embedding
from automemory.text.chatter import is_chatter
from automemory.text.dates import now
from benchmarks.homes import DATA, read_cases

HIDDEN, EPOCHS, BATCH, RATE, DECAY, DROPOUT, MEMBERS = 48, 30, 64, 0.005, 0.02, 0.4, 4
WORDS_BOLDNESS = 0.3  # words alone are less sure of what they find, and would miss too much at the same threshold


class Example(NamedTuple):
    role: str
    source: str
    features: set[str]
    text: str
    previous: str
    labels: list[str]


def examples() -> Iterator[Example]:
    """In real traffic nearly every message follows a reply, so one that opens a case is also shown after another's."""
    rules, chance = load_rules(Path("no-own-rules")), Random(1)
    replies: dict[str, list[Turn]] = {"en": [], "zh": []}
    for path in sorted((DATA / "capture").glob("train-*.jsonl")):
        for case in read_cases([path]):
            turns = [Turn(str(at), "", now(), turn["role"], turn["text"]) for at, turn in enumerate(case["turns"])]
            reply, others = None, replies[case["lang"]]
            for turn in unwrap(turns, ()):
                if turn.role == "tool" or turn.machine or not turn.key.isdecimal():
                    continue
                labels = [
                    label for label in case["turns"][int(turn.key)].get("labels", []) if label in KINDS[turn.role]
                ]
                befores = [reply if turn.role == "user" else None]
                if turn.role == "user" and not reply and others and "correction" not in labels:
                    befores.append(chance.choice(others))
                for before in [] if is_chatter(turn.text) else befores:
                    if (statement := Statement(turn, before, rules)).sentences:
                        yield Example(
                            turn.role,
                            path.stem,
                            statement.features,
                            logged_text(turn),
                            logged_text(before) if before else "",
                            labels,
                        )
                if turn.role == "assistant":
                    reply = turn
                    others.append(turn)


def sparse_input(rows: list[Example], vocabulary: dict[str, int]) -> sparse.csr_matrix:
    matrix = sparse.lil_matrix((len(rows), len(vocabulary)), dtype=np.float32)
    for at, row in enumerate(rows):
        if columns := sorted(vocabulary[feature] for feature in row.features & vocabulary.keys()):
            matrix[at, columns] = len(columns) ** -0.25
    return matrix.tocsr()


def targets(rows: list[Example]) -> np.ndarray:
    marked = np.array([[not row.labels, *(kind in row.labels for kind in KINDS[row.role])] for row in rows], np.float32)
    return marked / marked.sum(axis=1, keepdims=True)


def chances(weights: dict[str, np.ndarray], words: sparse.csr_matrix, dense: np.ndarray | None) -> np.ndarray:
    logits = words @ weights["sparse"] + weights["bias"]
    if dense is not None:
        logits += np.maximum(dense @ weights["hidden"] + weights["shift"], 0) @ weights["out"]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def fit(words: sparse.csr_matrix, dense: np.ndarray | None, wanted: np.ndarray) -> dict[str, np.ndarray]:
    """Several runs with their logits averaged, which is again one model of this shape."""
    members = [_fit_one(words, dense, wanted, np.random.default_rng(seed)) for seed in range(MEMBERS)]
    joined = {name: np.mean([member[name] for member in members], axis=0) for name in ("sparse", "bias")}
    if dense is not None:
        joined |= {name: np.concatenate([member[name] for member in members], axis=-1) for name in ("hidden", "shift")}
        joined["out"] = np.concatenate([member["out"] for member in members]) / MEMBERS
    return joined


def _fit_one(
    words: sparse.csr_matrix, dense: np.ndarray | None, wanted: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """AdamW, with dropout on both inputs."""
    classes = wanted.shape[1]
    weights = {"sparse": np.zeros((words.shape[1], classes)), "bias": np.zeros(classes)}
    if dense is not None:
        weights |= {
            "hidden": random.normal(0, 0.2, (dense.shape[1], HIDDEN)),
            "shift": np.zeros(HIDDEN),
            "out": random.normal(0, 0.1, (HIDDEN, classes)),
        }
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    means, squares = ({name: np.zeros_like(value) for name, value in weights.items()} for _ in range(2))
    batches = [
        rows for _ in range(EPOCHS) for rows in np.array_split(random.permutation(len(wanted)), len(wanted) // BATCH)
    ]
    for step, rows in enumerate(batches, 1):
        x = words[rows]
        x.data = x.data * (random.random(len(x.data), np.float32) > DROPOUT) / (1 - DROPOUT)
        d = (
            None
            if dense is None
            else dense[rows] * (random.random(dense[rows].shape, np.float32) > DROPOUT) / (1 - DROPOUT)
        )
        error = (chances(weights, x, d) - wanted[rows]) / len(rows)
        slopes = {"sparse": x.T @ error, "bias": error.sum(axis=0)}
        if d is not None:
            active = np.maximum(d @ weights["hidden"] + weights["shift"], 0)
            back = error @ weights["out"].T * (active > 0)
            slopes |= {"hidden": d.T @ back, "shift": back.sum(axis=0), "out": active.T @ error}
        for name, slope in slopes.items():
            means[name] = 0.9 * means[name] + 0.1 * slope
            squares[name] = 0.999 * squares[name] + 0.001 * slope**2
            rate = RATE * (1 - step / len(batches)) * (4 if name == "sparse" else 1)
            scale = np.sqrt(squares[name] / (1 - 0.999**step)) + 1e-4
            weights[name] -= rate * (means[name] / scale + DECAY * weights[name])
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    output = parser.parse_args().output
    rows = list(examples())
    counts = Counter(feature for features in {row.text: row.features for row in rows}.values() for feature in features)
    vocabulary = {feature: at for at, feature in enumerate(sorted(name for name, count in counts.items() if count > 1))}
    texts = sorted({text for row in rows for text in (row.text, row.previous) if text})
    vectors = dict(zip(texts, make_embedder(Embedding(), Path(), print, None).embed(texts), strict=True))
    stored = {"vocabulary": np.frombuffer("\n".join(vocabulary).encode(), np.uint8)}
    for role in KINDS:
        own = [row for row in rows if row.role == role]
        dense = np.stack([dense_input(vectors[row.text], vectors.get(row.previous)) for row in own])
        for head, given in (("words", None), ("model", dense)):
            weights = fit(sparse_input(own, vocabulary), given, targets(own))
            weights["bias"][0] -= WORDS_BOLDNESS if given is None else 0
            stored |= {f"{role}.{head}.{name}": value.astype(np.float16) for name, value in weights.items()}
    np.savez_compressed(output, **stored)
    print(f"{len(rows)} turns, {len(vocabulary)} features: {output}")


if __name__ == "__main__":
    main()
