"""Trains `capture/judge/data/classifier.npz`, with weights for the words and for each model that capture knows."""

import argparse
import shelve
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special

from automemory.capture.judge.budget import KNOWN_MODELS
from automemory.capture.judge.classifier import EMBEDDING_SHARE, WEIGHTS, WORDS_ONLY, Chances, feature_scale
from automemory.capture.judge.rules import load_rules
from automemory.embedding.embedders import make_embedder
from automemory.settings import Embedding
from benchmarks.examples import Example, history_messages, marked_messages, tidy_cases
from benchmarks.homes import DATA

WORDS_PENALTY = 0.15  # on the squared weights
EMBEDDING_PENALTY = 0.5
MIN_TEXTS_WITH_FEATURE = 2
# Whole histories have the true share of lasting messages. They only set the scale, and are not trusted beyond these
# bounds, because invented messages are easier to tell apart than real ones.
MAX_SLOPE = 1.2
MAX_LENGTH_WEIGHT = 0.6

Matrix = sparse.csr_matrix | np.ndarray


def vocabulary_of(examples: list[Example]) -> dict[str, int]:
    """The column of each feature that several messages have."""
    counts: Counter[str] = Counter()
    for example in examples:
        if example.text:
            counts.update(example.reading.features)
    names = sorted(name for name, count in counts.items() if count >= MIN_TEXTS_WITH_FEATURE)
    return {name: column for column, name in enumerate(names)}


def word_input(examples: list[Example], vocabulary: dict[str, int]) -> sparse.csr_matrix:
    """A row for each example: its features, its length, and a one for the bias."""
    matrix = sparse.lil_matrix((len(examples), len(vocabulary)))
    for row, example in enumerate(examples):
        columns = sorted(vocabulary[name] for name in example.reading.features & vocabulary.keys())
        matrix[row, columns] = feature_scale(len(columns))
    return sparse.hstack([matrix, length_input(examples)]).tocsr()


def length_input(examples: list[Example]) -> np.ndarray:
    return np.array([[example.reading.length, 1.0] for example in examples])


def regression(inputs: Matrix, examples: list[Example], output: str, penalty: float) -> np.ndarray:
    """The weights of a logistic regression, fitted on the examples that have this label."""
    rows = [row for row, example in enumerate(examples) if output in example.labels]
    known = inputs[rows]
    wanted = np.array([examples[row].labels[output] for row in rows])
    importance = np.array([examples[row].weight for row in rows])
    penalties = np.full(inputs.shape[1], penalty)
    penalties[-2:] = 0  # the length and the bias

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = known @ weights
        loss = importance @ (np.logaddexp(0, logits) - wanted * logits) + penalties @ weights**2 / 2
        errors = importance * (special.expit(logits) - wanted)
        return loss, known.T @ errors + penalties * weights

    return optimize.minimize(loss_and_slope, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x


def embedding_regression(vectors: np.ndarray, examples: list[Example]) -> np.ndarray:
    """Models differ in where their vectors lie and how far they spread, which must not change the penalty."""
    centre = vectors.mean(axis=0)
    spread = np.linalg.norm(vectors - centre, axis=1).mean()
    inputs = np.hstack([(vectors - centre) / spread, length_input(examples)])
    weights = regression(inputs, examples, "lasting", EMBEDDING_PENALTY)
    weights[:-2] /= spread
    weights[-1] -= centre @ weights[:-2]
    return weights


def scale_of(logits: np.ndarray, histories: list[Example]) -> np.ndarray:
    """The slope, the weight of length and the shift that turn these logits into the chances that the histories show."""
    wanted = np.array([example.labels["lasting"] for example in histories])
    inputs = np.column_stack([logits, length_input(histories)])

    def loss(scale: np.ndarray) -> float:
        scaled = inputs @ scale
        return float(np.sum(np.logaddexp(0, scaled) - wanted * scaled))

    return optimize.minimize(
        loss, np.array([1.0, 0.0, 0.0]), bounds=[(0, MAX_SLOPE), (0, MAX_LENGTH_WEIGHT), (None, None)]
    ).x


def vectors_of(examples: list[Example], model: str, cache: Path) -> np.ndarray:
    embedder = make_embedder(Embedding({"model": model}), Path(), print, None)
    with shelve.open(str(cache / Path(model).name)) as known:
        for example in examples:
            if example.text not in known:
                known[example.text] = embedder.embed([example.text])[0]
        return np.array([known[example.text] for example in examples], dtype=np.float64)


def train(cache: Path) -> dict[str, np.ndarray]:
    """The weights, by the names under which the classifier looks for them."""
    rules = load_rules(Path("no-own-rules"))
    developed_on = history_messages(sorted((DATA / "traffic").glob("dev-*.json")), rules)
    examples = [*marked_messages(rules), *tidy_cases(rules), *developed_on]
    histories = list(history_messages(sorted((DATA / "traffic").glob("train-*.json")), rules))
    vocabulary = vocabulary_of(examples)
    words = word_input(examples, vocabulary)
    by_output = np.stack([regression(words, examples, output, WORDS_PENALTY) for output in Chances._fields], axis=1)
    by_words = word_input(histories, vocabulary) @ by_output[:, 0]
    weights = {
        "vocabulary": np.frombuffer("\n".join(vocabulary).encode(), np.uint8),
        "features": by_output[:-2].astype(np.float16),
        "length": by_output[-2:],
        f"{WORDS_ONLY}.scale": scale_of(by_words, histories),
    }
    messages = [example for example in examples if "lasting" in example.labels]
    for model in KNOWN_MODELS:
        embedding = embedding_regression(vectors_of(messages, model, cache), messages)
        by_meaning = np.hstack([vectors_of(histories, model, cache), length_input(histories)]) @ embedding
        together = by_words + EMBEDDING_SHARE * (by_meaning - by_words)
        weights[f"{model}.embedding"] = embedding
        weights[f"{model}.scale"] = scale_of(together, histories)
    print(f"Trained on {len(messages):,} messages, with {len(vocabulary):,} features.")
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the vectors, which are slow to make")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        np.savez_compressed(given.output, **train(given.cache or Path(folder)))


if __name__ == "__main__":
    main()
