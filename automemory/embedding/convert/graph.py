"""What the graphs of all architectures are made of.

A graph takes one unpadded text, so it has no attention mask for padding.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = dict[str, NDArray[Any]]

_OPSET_VERSION = 17  # the first with LayerNormalization
_IR_VERSION = 8  # the file format that goes with that opset

# Orders for the axes (batch, token, head, feature).
SWAP_TOKENS_AND_HEADS = [0, 2, 1, 3]
TOKENS_LAST = [0, 2, 3, 1]


class UnsupportedModelError(Exception):
    """The model has a part that no graph here can express."""


class Graph(ABC):
    """Builds a graph node by node. In ONNX a tensor goes by its name, so the methods take and return names."""

    def __init__(self, width: int, heads: int) -> None:
        self.kept_nodes: list[str] = []  # the nodes that the quantizer must leave as they are
        self._width = width
        self._heads = heads
        self._head_width = width // heads
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    @abstractmethod
    def build(self) -> onnx.ModelProto:
        """The whole model, ready for the quantizer."""

    def _model(self, input_names: Sequence[str], result: str) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in input_names]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", inputs=inputs, outputs=[output], initializer=self._constants)
        opset = helper.make_opsetid("", _OPSET_VERSION)
        return helper.make_model(graph, opset_imports=[opset], ir_version=_IR_VERSION)

    def _split_heads(self, tensor: str, axes: list[int]) -> str:
        shape = self._constant([1, -1, self._heads, self._head_width], np.int64)
        by_head = self._node("Reshape", tensor, shape)
        return self._node("Transpose", by_head, perm=axes)

    def _attend(self, queries: str, keys: str, values: str, penalties: str | None = None) -> str:
        """Scaled dot-product attention, with the heads joined again. The keys come with their tokens last."""
        scores = self._node("MatMul", queries, keys)
        scores = self._node("Div", scores, self._constant(self._head_width**0.5))
        if penalties:
            scores = self._node("Add", scores, penalties)
        shares = self._node("Softmax", scores)
        mixed = self._node("MatMul", shares, values)
        by_token = self._node("Transpose", mixed, perm=SWAP_TOKENS_AND_HEADS)
        return self._node("Reshape", by_token, self._constant([1, -1, self._width], np.int64))

    def _gelu(self, tensor: str) -> str:
        """GELU(x) = x * (erf(x / sqrt(2)) + 1) / 2."""
        scaled = self._node("Div", tensor, self._constant(2**0.5))
        curve = self._node("Erf", scaled)
        gate = self._node("Add", curve, self._constant(1))
        gated = self._node("Mul", tensor, gate)
        return self._node("Mul", gated, self._constant(0.5))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add a node. It has the same name as the tensor that it gives."""
        name = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name=name, **attributes))
        return name

    def _constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype=dtype), name))
        return name
