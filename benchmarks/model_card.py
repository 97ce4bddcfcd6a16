"""Checks the default model, as it is converted here, against the example on its model card."""

import sys
from pathlib import Path

import numpy as np

from automemory.embedding.embedders import LocalEmbedder
from automemory.embedding.models import GRANITE, ModelSource

# The texts and their similarities are those of the model card of ibm-granite/granite-embedding-97m-multilingual-r2.
QUERIES = (
    "What is the tallest mountain in Japan?",
    "Wer hat das Lied Achy Breaky Heart geschrieben?",
    "ドイツの首都はどこですか？",
)
PASSAGES = (
    "富士山は、静岡県と山梨県にまたがる活火山で、標高3776.12 mで日本最高峰の独立峰である。",
    "Achy Breaky Heart is a country song written by Don Von Tress. "
    "Originally titled Don't Tell My Heart and performed by The Marcy Brothers in 1991.",
    "Berlin ist die Hauptstadt und ein Land der Bundesrepublik Deutschland. "
    "Die Stadt ist mit rund 3,7 Millionen Einwohnern die bevölkerungsreichste Kommune Deutschlands.",
)
SIMILARITIES = ((0.8869, 0.6658, 0.7213), (0.6792, 0.9577, 0.6420), (0.7534, 0.6771, 0.9112))
TOLERANCE = 0.01  # for the rounding to int8


def main() -> None:
    embedder = LocalEmbedder(ModelSource(GRANITE, Path()), print)
    similarities = embedder.embed(QUERIES, query=True) @ embedder.embed(PASSAGES).T
    largest_error = np.abs(similarities - SIMILARITIES).max()
    print(similarities.round(4))
    print(f"Largest difference from the model card: {largest_error:.4f}")
    if largest_error > TOLERANCE:
        sys.exit(f"That is more than {TOLERANCE}.")


if __name__ == "__main__":
    main()
