"""Converts a BERT or XLM-RoBERTa encoder from safetensors to int8 ONNX, without torch.

The graph takes one unpadded text, so it has no attention mask. It gives the token states or, if the model has a
classifier, its score.
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

# For each type of model that can be converted, the row of its position table that belongs to the first token.
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
# The two layers of a classifier, as BERT names them and as RoBERTa does.
_CLASSIFIER_LAYERS = (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj"))
_INPUTS = ("input_ids", "token_type_ids", "position_ids")
_OPSET_VERSION = 17  # the first with LayerNormalization
_IR_VERSION = 8  # the file format that goes with that opset

# Orders for the axes (batch, token, head, feature).
_SWAP_TOKENS_AND_HEADS = [0, 2, 1, 3]
_TOKENS_LAST = [0, 2, 3, 1]


class Architecture(NamedTuple):
    """The shape of a model, from its `config.json`."""

    first_position: int
    layers: int
    width: int
    heads: int
    norm_epsilon: float


class GraphBuilder:
    """Builds the graph node by node. In ONNX a tensor goes by its name, so the methods take and return names."""

    def __init__(self, weights: dict[str, NDArray[Any]], architecture: Architecture) -> None:
        self._weights = {name.removeprefix("bert.").removeprefix("roberta."): value for name, value in weights.items()}
        self._architecture = architecture
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self) -> onnx.ModelProto:
        """The whole model, in float32."""
        states = self._embeddings()
        for number in range(self._architecture.layers):
            states = self._layer(states, f"encoder.layer.{number}")
        result = self._classify_if_possible(states)

        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in _INPUTS]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", inputs=inputs, outputs=[output], initializer=self._constants)
        opset = helper.make_opsetid("", _OPSET_VERSION)
        return helper.make_model(graph, opset_imports=[opset], ir_version=_IR_VERSION)

    def _embeddings(self) -> str:
        words = self._look_up("word", "input_ids")
        token_types = self._look_up("token_type", "token_type_ids")
        positions = self._look_up("position", "position_ids", first_row=self._architecture.first_position)
        total = self._node("Add", words, token_types)
        total = self._node("Add", total, positions)
        return self._normalize(total, "embeddings")

    def _look_up(self, table: str, ids: str, first_row: int = 0) -> str:
        rows = self._weights[f"embeddings.{table}_embeddings.weight"][first_row:]
        return self._node("Gather", self._constant(rows), ids)

    def _layer(self, states: str, name: str) -> str:
        attended = self._attention(states, f"{name}.attention.self")
        states = self._add_and_normalize(attended, states, f"{name}.attention.output")
        expanded = self._linear(states, f"{name}.intermediate.dense")
        return self._add_and_normalize(self._gelu(expanded), states, f"{name}.output")

    def _attention(self, states: str, name: str) -> str:
        width, heads = self._architecture.width, self._architecture.heads
        head_width = width // heads
        shape_by_head = self._constant([1, -1, heads, head_width], np.int64)

        def project(part: str, axes: list[int]) -> str:
            projected = self._linear(states, f"{name}.{part}")
            by_head = self._node("Reshape", projected, shape_by_head)
            return self._node("Transpose", by_head, perm=axes)

        queries = project("query", _SWAP_TOKENS_AND_HEADS)
        keys = project("key", _TOKENS_LAST)
        values = project("value", _SWAP_TOKENS_AND_HEADS)

        scores = self._node("MatMul", queries, keys)
        scores = self._node("Div", scores, self._constant(head_width**0.5))
        shares = self._node("Softmax", scores)
        mixed = self._node("MatMul", shares, values)
        by_token = self._node("Transpose", mixed, perm=_SWAP_TOKENS_AND_HEADS)
        return self._node("Reshape", by_token, self._constant([1, -1, width], np.int64))

    def _classify_if_possible(self, states: str) -> str:
        """A cross-encoder scores the state of the first token. Any other model gives the states as they are."""
        for hidden_layer, last_layer in _CLASSIFIER_LAYERS:
            if f"{last_layer}.weight" in self._weights:
                first_token = self._node("Gather", states, self._constant(0, np.int64), axis=1)
                hidden = self._node("Tanh", self._linear(first_token, hidden_layer))
                return self._linear(hidden, last_layer)
        return states

    def _add_and_normalize(self, update: str, states: str, name: str) -> str:
        projected = self._linear(update, f"{name}.dense")
        return self._normalize(self._node("Add", projected, states), name)

    def _linear(self, tensor: str, name: str) -> str:
        product = self._node("MatMul", tensor, self._constant(self._weights[f"{name}.weight"].T))
        return self._node("Add", product, self._constant(self._weights[f"{name}.bias"]))

    def _normalize(self, tensor: str, name: str) -> str:
        scale = self._constant(self._weights[f"{name}.LayerNorm.weight"])
        shift = self._constant(self._weights[f"{name}.LayerNorm.bias"])
        return self._node("LayerNormalization", tensor, scale, shift, epsilon=self._architecture.norm_epsilon)

    def _gelu(self, tensor: str) -> str:
        """GELU(x) = x * (erf(x / sqrt(2)) + 1) / 2."""
        scaled = self._node("Div", tensor, self._constant(2**0.5))
        curve = self._node("Erf", scaled)
        gate = self._node("Add", curve, self._constant(1))
        gated = self._node("Mul", tensor, gate)
        return self._node("Mul", gated, self._constant(0.5))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype=dtype), name))
        return name


def convert(weights: Path, folder: Path) -> None:
    """Write `model.onnx` into a folder that already holds the model's `config.json`."""
    architecture = _read_architecture(folder / "config.json")
    model = GraphBuilder(load_file(weights), architecture).build()
    quantize_dynamic(
        model,
        folder / "model.onnx",
        op_types_to_quantize=["MatMul", "Gather"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )


def _read_architecture(path: Path) -> Architecture:
    config = json.loads(path.read_bytes())
    model_type = config["model_type"]
    if model_type not in _FIRST_POSITION or config["hidden_act"] != "gelu":
        sys.exit(f"only BERT and XLM-RoBERTa can be converted, and this is {model_type}. Use an ONNX export.")
    return Architecture(
        first_position=_FIRST_POSITION[model_type],
        layers=config["num_hidden_layers"],
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        norm_epsilon=config["layer_norm_eps"],
    )


if __name__ == "__main__":
    convert(weights=Path(sys.argv[1]), folder=Path(sys.argv[2]))
