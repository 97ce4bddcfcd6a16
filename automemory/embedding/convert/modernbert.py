"""The graph of a ModernBERT encoder. It gives the token states."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from automemory.embedding.convert.graph import SWAP_TOKENS_AND_HEADS, Graph, UnsupportedModelError, Weights

_INPUTS = ("input_ids", "position_ids")
_ACTIVATIONS = ("silu", "gelu")
_OUT_OF_REACH = -1e9  # Added to a score, it leaves a token no share of the attention.
_FEATURE_AXIS = 3
_LARGEST_BYTE = 255
_TABLE_PARTS = 16
_SWAP_TOKENS_AND_FEATURES = [0, 1, 3, 2]  # of the axes (batch, head, token, feature)


class _View(NamedTuple):
    """How a layer sees positions: the angles that it turns queries and keys by, and what is too far away."""

    cosines: str
    sines: str
    penalties: str | None


class ModernBert(Graph):
    """Rotary positions, a gated feed-forward block, and layers that mostly attend to near tokens only."""

    def __init__(self, weights: Weights, config: Any) -> None:
        super().__init__(config["hidden_size"], config["num_attention_heads"])
        self._weights = {name.removeprefix("model."): value for name, value in weights.items()}
        self._activation: str = config["hidden_activation"]
        if self._activation not in _ACTIVATIONS:
            raise UnsupportedModelError(f"a ModernBERT with {self._activation} cannot be converted")
        if any(name.endswith(".bias") or name.startswith("classifier.") for name in self._weights):
            raise UnsupportedModelError("a ModernBERT with biases or a classifier cannot be converted")
        self._layers: int = config["num_hidden_layers"]
        self._norm_epsilon: float = config["norm_eps"]
        self._global_every: int = config["global_attn_every_n_layers"]
        self._global_theta: float = config["global_rope_theta"]
        self._local_theta: float = config["local_rope_theta"] or self._global_theta
        self._local_reach: int = config["local_attention"] // 2  # tokens to either side

    def build(self) -> onnx.ModelProto:
        """The whole model, ready for the quantizer."""
        column = self._node("Reshape", "position_ids", self._constant([-1, 1], np.int64))
        positions = self._node("Cast", column, to=TensorProto.FLOAT)
        global_view = self._view(positions, self._global_theta, penalties=None)
        local_view = self._view(positions, self._local_theta, self._penalize_distance(positions))

        words = self._look_up_words(self._weights["embeddings.tok_embeddings.weight"])
        states = self._normalize(words, "embeddings.norm")
        for number in range(self._layers):
            view = local_view if number % self._global_every else global_view
            states = self._layer(states, number, view)
        return self._model(_INPUTS, self._normalize(states, "final_norm"))

    def _look_up_words(self, table: NDArray[Any]) -> str:
        """The table is rounded to bytes here, part by part. The quantizer would need gigabytes for the same result."""
        lowest = np.float32(table.min())
        scale = np.float32(float(np.float32(table.max()) - lowest) / _LARGEST_BYTE)
        zero = np.round(-lowest / scale)
        parts = []
        for part in np.array_split(table, _TABLE_PARTS):
            steps = np.round(part.astype(np.float32) / scale) + zero
            parts.append(steps.clip(0, _LARGEST_BYTE).astype(np.uint8))
        rows = self._node("Gather", self._constant(np.concatenate(parts), np.uint8), "input_ids")
        self.kept_nodes.append(rows)
        return self._node("DequantizeLinear", rows, self._constant(scale), self._constant(zero, np.uint8))

    def _view(self, positions: str, theta: float, penalties: str | None) -> _View:
        frequencies = 1 / theta ** (np.arange(0, self._head_width, 2) / self._head_width)
        angles = self._node("Mul", positions, self._constant(np.tile(frequencies, 2)))
        signs = self._constant(np.repeat([-1, 1], len(frequencies)))
        signed_sines = self._node("Mul", self._node("Sin", angles), signs)
        return _View(self._node("Cos", angles), signed_sines, penalties)

    def _penalize_distance(self, positions: str) -> str:
        offsets = self._node("Sub", positions, self._node("Transpose", positions))
        distances = self._node("Abs", offsets)
        too_far = self._node("Greater", distances, self._constant(self._local_reach))
        return self._node("Where", too_far, self._constant(_OUT_OF_REACH), self._constant(0))

    def _layer(self, states: str, number: int, view: _View) -> str:
        name = f"layers.{number}"
        # The first layer reads the embeddings, which are normalized already.
        normalized = self._normalize(states, f"{name}.attn_norm") if number else states
        states = self._node("Add", states, self._attention(normalized, f"{name}.attn", view))
        normalized = self._normalize(states, f"{name}.mlp_norm")
        return self._node("Add", states, self._feed_forward(normalized, f"{name}.mlp"))

    def _attention(self, states: str, name: str, view: _View) -> str:
        projections = [self._linear(states, part) for part in np.split(self._weights[f"{name}.Wqkv.weight"], 3)]
        queries, keys, values = (self._split_heads(tensor, SWAP_TOKENS_AND_HEADS) for tensor in projections)
        queries = self._rotate(queries, view)
        keys = self._node("Transpose", self._rotate(keys, view), perm=_SWAP_TOKENS_AND_FEATURES)
        attended = self._attend(queries, keys, values, view.penalties)
        return self._linear(attended, self._weights[f"{name}.Wo.weight"])

    def _rotate(self, tensor: str, view: _View) -> str:
        """Turn each pair of features, one from either half of a head, by the angle of the token's position."""
        middle = self._head_width // 2
        first_half = self._features(tensor, 0, middle)
        second_half = self._features(tensor, middle, self._head_width)
        swapped = self._node("Concat", second_half, first_half, axis=_FEATURE_AXIS)
        return self._node("Add", self._node("Mul", tensor, view.cosines), self._node("Mul", swapped, view.sines))

    def _features(self, tensor: str, start: int, end: int) -> str:
        bounds = [self._constant([number], np.int64) for number in (start, end, _FEATURE_AXIS)]
        return self._node("Slice", tensor, *bounds)

    def _feed_forward(self, states: str, name: str) -> str:
        signal, gate = (self._linear(states, part) for part in np.split(self._weights[f"{name}.Wi.weight"], 2))
        activated = self._silu(signal) if self._activation == "silu" else self._gelu(signal)
        gated = self._node("Mul", activated, gate)
        result = self._linear(gated, self._weights[f"{name}.Wo.weight"])
        # A few of the gated values are so large that int8 would round the others away: similarities fall by 0.05.
        self.kept_nodes.append(result)
        return result

    def _silu(self, tensor: str) -> str:
        return self._node("Mul", tensor, self._node("Sigmoid", tensor))

    def _linear(self, tensor: str, weight: NDArray[Any]) -> str:
        return self._node("MatMul", tensor, self._constant(weight.T))

    def _normalize(self, tensor: str, name: str) -> str:
        scale = self._constant(self._weights[f"{name}.weight"])
        return self._node("LayerNormalization", tensor, scale, epsilon=self._norm_epsilon)
