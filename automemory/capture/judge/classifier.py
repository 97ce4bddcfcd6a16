"""A small classifier for what keywords miss. `benchmarks/train_classifier.py` trains its weights."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from math import exp
from pathlib import Path

import numpy as np

from automemory.embedding.embedders import Vectors

WEIGHTS = Path(__file__).parent / "data" / "classifier.npz"
KINDS = {"user": ("error", "correction", "practice", "fact"), "assistant": ("error", "practice")}
_UNIT = re.compile(r"[\u3400-\u9fff]|\d+|[^\s\u3400-\u9fff]+")
_READ_CHARS = 500


def features(normal: str, cues: Iterable[str], previous: str) -> set[str]:
    """Words, characters and their pairs; cues and rules; and how the text relates to the turn before."""
    units = _UNIT.findall(normal, 0, _READ_CHARS)
    found = {
        *units,
        *map(" ".join, pairwise(units)),
        *(f"cue:{cue}" for cue in cues),
        f"length:{len(units).bit_length()}",
    }
    if previous:
        before = _UNIT.findall(previous, max(0, len(previous) - _READ_CHARS))
        shared = len({unit for unit in found.intersection(before) if len(unit) > 3 or unit > "\u3400"})
        found |= {f"shared:{min(shared, 4)}", *(f"before:{unit}" for unit in before[-30:])}
    return found


def dense_input(vector: Vectors, previous: Vectors | None) -> Vectors:
    other = np.zeros_like(vector) if previous is None else previous
    return np.concatenate([vector, other * 0.5, [vector @ other]], dtype=np.float32)


class Classifier:
    """`embed` gives the default model's vector of a text, or None when there is no model or no time for it."""

    def __init__(self, embed: Callable[[str], Vectors | None] = lambda _: None) -> None:
        self._embed = embed

    def chances(self, role: str, found: set[str], text: str = "", previous: str = "") -> dict[str, float]:
        """The chance of each kind. With no text, from the words alone."""
        weights, vocabulary = _load()
        rows = [row for row in map(vocabulary.get, found) if row is not None]
        vector = self._embed(text) if text else None
        head = f"{role}.words" if vector is None else f"{role}.model"
        summed = np.ones(len(rows), np.float32) @ weights[f"{head}.sparse"].take(rows, axis=0)
        logits = summed * max(len(rows), 1) ** -0.25 + weights[f"{head}.bias"]
        if vector is not None:
            dense = dense_input(vector, self._embed(previous) if previous else None)
            logits += (
                np.maximum(dense @ weights[f"{head}.hidden"] + weights[f"{head}.shift"], 0) @ weights[f"{head}.out"]
            )
        odds = [exp(logit) for logit in logits.tolist()]  # the first is for nothing
        total = sum(odds)
        return {kind: odd / total for kind, odd in zip(KINDS[role], odds[1:], strict=True)}


@cache
def _load() -> tuple[dict[str, Vectors], dict[str, int]]:
    with np.load(WEIGHTS) as stored:
        vocabulary = stored["vocabulary"].tobytes().decode().split("\n")
        weights = {name: stored[name].astype(np.float32) for name in stored.files if name != "vocabulary"}
    return weights, {feature: row for row, feature in enumerate(vocabulary)}
