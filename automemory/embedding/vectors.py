"""Vectors, as every model gives them."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
_SMALLEST_LENGTH = 1e-9  # keeps a vector of zeros from being divided by zero


def unit(vectors: Vectors) -> Vectors:
    """The vector, or each of the vectors, scaled to a length of one."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = vectors / np.maximum(lengths, _SMALLEST_LENGTH)
    return scaled
