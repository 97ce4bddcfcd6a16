"""Fits the weights by which a standing rule is known from its wording, and reports on messages that were held out."""

import json
import re
import zlib
from collections import Counter

import numpy as np

from automemory.text import standing_rules
from benchmarks.examples import DATA

RULE = "p"  # the label of a standing order; f, c and n are a fact, a correction and nothing that lasts
WEIGHT_BY_LABEL = {"p": 1.0, "f": 1.0, "c": 1.0, "n": 0.15}  # Few messages in which nothing lasts become entries.
HELD_OUT_ONE_IN = 5
MIN_TEXTS_OF_FEATURE = 4
MIN_WEIGHT = 0.08
PENALTY = 0.5
STEPS = 400
STEP_SIZE = 0.5


def labelled_texts() -> list[tuple[str, str]]:
    """Each label with the part of its message that lasts, or else with the whole message."""
    found = []
    for path in sorted((DATA / "capture").glob("train-messages-*.txt")):
        for line in path.read_text("utf-8").splitlines():
            label, _, message = line.replace("\\n", "\n").partition("|")
            if label in WEIGHT_BY_LABEL:
                found += [(label, text) for text in re.findall("⟦(.*?)⟧", message) or [message]]
    return [(label, text) for label, text in found if standing_rules.may_be_rule(text)]


def fit(texts: list[tuple[str, str]]) -> dict[str, float]:
    """A logistic regression, by AdaGrad."""
    features = [standing_rules.features(text) for _, text in texts]
    counts = Counter(feature for found in features for feature in found)
    names = sorted(name for name, count in counts.items() if count >= MIN_TEXTS_OF_FEATURE)
    inputs = np.array([[name in found for name in names] for found in features], dtype=np.float32)
    targets = np.array([label == RULE for label, _ in texts], dtype=np.float32)
    importance = np.array([WEIGHT_BY_LABEL[label] for label, _ in texts], dtype=np.float32)
    weights = np.zeros(len(names), dtype=np.float32)
    squares = np.ones_like(weights)
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-(inputs @ weights)))
        gradient = ((chances - targets) * importance) @ inputs + PENALTY * weights
        squares += gradient**2
        weights -= STEP_SIZE * gradient / np.sqrt(squares)
    fitted = zip(names, weights.tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in fitted if abs(weight) >= MIN_WEIGHT}


def save(weights: dict[str, float]) -> None:
    """Write the weights where the product reads them."""
    standing_rules.WEIGHTS_PATH.write_text(json.dumps(weights, ensure_ascii=False, indent=0) + "\n", "utf-8")
    standing_rules.weights.cache_clear()


def main() -> None:
    """Report on a fit without the held-out messages, and then fit on all."""
    texts = labelled_texts()
    held_out = {pair for pair in texts if zlib.crc32(pair[1].encode()) % HELD_OUT_ONE_IN == 0}
    save(fit([pair for pair in texts if pair not in held_out]))
    for label in WEIGHT_BY_LABEL:
        verdicts = [standing_rules.is_standing_rule(text) for other, text in held_out if other == label]
        print(f"{label}: {sum(verdicts)} of {len(verdicts)} are taken for rules")
    save(fit(texts))


if __name__ == "__main__":
    main()
