"""A small classifier for what keywords miss. `benchmarks/train_classifier.py` trains its weights.

Each role has two sets of weights. "words" is linear in the features. "model" adds one hidden layer over the embeddings.
The weights hold the features by name, so a change to `features` needs new training.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np

from automemory.embedding.embedders import Vectors
from automemory.records import Kind, Role

WEIGHTS = Path(__file__).parent / "data" / "classifier.npz"
# What it can find in each role's words, in the order of its outputs. One more output, the first, is for nothing.
KINDS = {
    Role.USER.value: (Kind.ERROR.value, Kind.CORRECTION.value, Kind.PRACTICE.value, Kind.FACT.value),
    Role.ASSISTANT.value: (Kind.ERROR.value, Kind.PRACTICE.value),
}
# The summed weights are scaled by the number of features to this power, so that length alone does not decide.
LENGTH_EXPONENT = -0.25

# A Chinese character, a number or a word.
_UNIT = re.compile(r"[\u3400-\u9fff]|\d+|[^\s\u3400-\u9fff]+")
_FIRST_CHINESE_CHARACTER = "\u3400"
_READ_CHARS = 500
_SHORT_WORD_CHARS = 3  # Two turns share words as short as "the" by chance.
_MAX_SHARED_UNITS = 4
_PREVIOUS_UNITS = 30
_PREVIOUS_VECTOR_WEIGHT = 0.5


def features(normal: str, cues: Iterable[str], previous: str) -> set[str]:
    """Words, characters and their pairs; cues and rules; and how the text relates to the turn before."""
    units = _UNIT.findall(normal, 0, _READ_CHARS)
    found = set(units)
    found.update(map(" ".join, pairwise(units)))
    found.update([f"cue:{cue}" for cue in cues])
    found.add(f"length:{len(units).bit_length()}")
    if not previous:
        return found
    before = _UNIT.findall(previous[-_READ_CHARS:])
    shared = [
        unit for unit in found.intersection(before) if len(unit) > _SHORT_WORD_CHARS or unit > _FIRST_CHINESE_CHARACTER
    ]
    found.add(f"shared:{min(len(shared), _MAX_SHARED_UNITS)}")
    found.update([f"before:{unit}" for unit in before[-_PREVIOUS_UNITS:]])
    return found


def dense_input(vector: Vectors, previous: Vectors | None) -> Vectors:
    """What the hidden layer reads: the embeddings of a turn and of the one before, and how alike they are."""
    if previous is None:
        previous = np.zeros_like(vector)
    similarity = vector @ previous
    return np.concatenate([vector, previous * _PREVIOUS_VECTOR_WEIGHT, [similarity]], dtype=np.float32)


class Classifier:
    """Estimates how likely a turn is to hold each kind of entry."""

    def __init__(self, embed: Callable[[str], Vectors | None] = lambda _: None) -> None:
        """`embed` gives the default model's vector of a text, or None when there is no model or no time for it."""
        self._embed = embed

    def chances(self, role: str, found: set[str], text: str = "", previous: str = "") -> dict[str, float]:
        """The chance of each kind, given the features `found`. With no text, it judges by those alone."""
        vector = self._vector(text)
        if vector is None:
            logits = _feature_logits(f"{role}.words", found)
        else:
            head = f"{role}.model"
            logits = _feature_logits(head, found)
            logits += _embedding_logits(head, dense_input(vector, self._vector(previous)))
        odds = [exp(logit) for logit in logits.tolist()]
        total = sum(odds)
        return {kind: odd / total for kind, odd in zip(KINDS[role], odds[1:], strict=True)}

    def _vector(self, text: str) -> Vectors | None:
        if not text:
            return None
        return self._embed(text)


class _Trained(NamedTuple):
    weights: dict[str, Vectors]  # by names such as "user.words.bias"
    vocabulary: dict[str, int]  # each feature's row in the sparse weights


def _feature_logits(head: str, found: set[str]) -> Vectors:
    weights, vocabulary = _load()
    rows = [row for row in map(vocabulary.get, found) if row is not None]
    summed = np.ones(len(rows), np.float32) @ weights[f"{head}.sparse"].take(rows, axis=0)
    scale = max(len(rows), 1) ** LENGTH_EXPONENT
    logits: Vectors = summed * scale + weights[f"{head}.bias"]
    return logits


def _embedding_logits(head: str, dense: Vectors) -> Vectors:
    weights = _load().weights
    hidden = np.maximum(dense @ weights[f"{head}.hidden"] + weights[f"{head}.shift"], 0)
    logits: Vectors = hidden @ weights[f"{head}.out"]
    return logits


@cache
def _load() -> _Trained:
    with np.load(WEIGHTS) as stored:
        names = stored["vocabulary"].tobytes().decode().split("\n")
        weights = {name: stored[name].astype(np.float32) for name in stored.files if name != "vocabulary"}
    return _Trained(weights, {feature: row for row, feature in enumerate(names)})
