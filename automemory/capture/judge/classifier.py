"""Estimates how likely a message is to last. `benchmarks/train_classifier.py` trains the weights.

It is a set of logistic regressions on a text's words, pairs of words and cues. Whether a message lasts is also read
from its embedding, with weights for each model that we know. The weights hold the features by name, so a change to
`features` or to the cues needs new training.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from math import exp, log
from pathlib import Path
from typing import NamedTuple

import numpy as np

from automemory.embedding.vectors import Vectors

WEIGHTS = Path(__file__).parent / "data" / "classifier.npz"
WORDS_ONLY = "words"  # stands where a model's name would
EMBEDDING_SHARE = 1 / 3  # of the odds that a message lasts; the words have the rest

# A Chinese character, a number or a word.
_UNIT = re.compile(r"[\u3400-\u9fff]|\d+|[^\s\u3400-\u9fff]+")
_READ_CHARS = 1500
_MAX_COUNTED_UNITS = 60  # Longer messages are likelier to hold something lasting, but a paste is no likelier still.


class Chances(NamedTuple):
    """What the classifier says of one text, each from 0 to 1."""

    lasting: float  # The message holds something that is still useful in a month.
    claim: float  # This part of a message is what lasts.
    correction: float
    practice: float
    error: float


class Reading(NamedTuple):
    """What the classifier reads of a text."""

    features: set[str]
    length: float  # the logarithm of the number of words and characters


def read(normal: str, cues: Iterable[str]) -> Reading:
    """The words, the characters, their pairs and the cues of a normalised text."""
    units = _UNIT.findall(normal, 0, _READ_CHARS)
    found = set(units)
    found.update(map(" ".join, pairwise(units)))
    found.update([f"cue:{cue}" for cue in cues])
    return Reading(found, log(1 + min(len(units), _MAX_COUNTED_UNITS)))


class Embedded(NamedTuple):
    """A text's vector, and the model that made it."""

    model: str
    vector: Vectors


class Classifier:
    """Judges by words alone, or by words and embeddings."""

    def __init__(self, embed: Callable[[str], Embedded | None] = lambda _: None) -> None:
        """`embed` gives None when there is no model that we have weights for, or no time for it."""
        self._embed = embed

    def chances(self, reading: Reading, text: str = "") -> Chances:
        """With no `text`, nothing is embedded."""
        weights = _load().weights
        logits = _word_logits(reading)
        model = WORDS_ONLY
        embedded = self._embed(text) if text else None
        if embedded:
            model, vector = embedded
            by_meaning = float(np.append(vector, [reading.length, 1]) @ weights[f"{model}.embedding"])
            logits[0] += EMBEDDING_SHARE * (by_meaning - logits[0])
        # In whole histories fewer messages last than among those trained on, and long ones more often than short ones.
        slope, per_length, shift = weights[f"{model}.scale"].tolist()
        logits[0] = slope * logits[0] + per_length * reading.length + shift
        return Chances(*(1 / (1 + exp(-logit)) for logit in logits))


class _Trained(NamedTuple):
    weights: dict[str, Vectors]
    vocabulary: dict[str, int]  # each feature's row in the weights named "features"


def _word_logits(reading: Reading) -> list[float]:
    weights, vocabulary = _load()
    rows = [row for row in map(vocabulary.get, reading.features) if row is not None]
    summed = weights["features"].take(rows, axis=0).sum(axis=0).tolist()
    scale = feature_scale(len(rows))
    # On five numbers, plain arithmetic is quicker than numpy's.
    terms = zip(summed, *weights["length"].tolist(), strict=True)
    return [by_features * scale + per_length * reading.length + bias for by_features, per_length, bias in terms]


def feature_scale(count: int) -> float:
    """What each of a text's known features counts for, so that a long text does not win by their number."""
    scale: float = max(count, 1) ** -0.5
    return scale


@cache
def _load() -> _Trained:
    with np.load(WEIGHTS) as stored:
        names = stored["vocabulary"].tobytes().decode().split("\n")
        weights = {name: stored[name].astype(np.float32) for name in stored.files if name != "vocabulary"}
    return _Trained(weights, {feature: row for row, feature in enumerate(names)})
