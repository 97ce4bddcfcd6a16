"""Converts a BERT or XLM-RoBERTa encoder from safetensors to int8 ONNX, without torch.

The graph takes one unpadded text, so it has no attention mask. It gives the token states or, if the model has a
classifier, its score.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file


class Graph:
    def __init__(self, weights: dict[str, Any], config: dict[str, Any]) -> None:
        self.weights = {name.removeprefix("bert.").removeprefix("roberta."): value for name, value in weights.items()}
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, value: Any, kind: type = np.float32) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype=kind), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self.constant(self.weights[f"{name}.weight"].T))
        return self.op("Add", product, self.constant(self.weights[f"{name}.bias"]))

    def norm(self, x: str, name: str) -> str:
        scale, shift = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, shift, epsilon=self.config["layer_norm_eps"])

    def gelu(self, x: str) -> str:
        curve = self.op("Add", self.op("Erf", self.op("Div", x, self.constant(2**0.5))), self.constant(1))
        return self.op("Mul", self.op("Mul", x, curve), self.constant(0.5))

    def embeddings(self) -> str:
        word, kind, position = (
            self.op("Gather", self.constant(self.weights[f"embeddings.{table}_embeddings.weight"][skip:]), source)
            for table, source, skip in (
                ("word", "input_ids", 0),
                ("token_type", "token_type_ids", 0),
                ("position", "position_ids", 0 if self.config["model_type"] == "bert" else 2),  # RoBERTa counts from 2
            )
        )
        return self.norm(self.op("Add", self.op("Add", word, kind), position), "embeddings")

    def layer(self, x: str, name: str) -> str:
        width, heads = self.config["hidden_size"], self.config["num_attention_heads"]
        split = self.constant([1, -1, heads, width // heads], np.int64)
        query, key, value = (
            self.op("Transpose", self.op("Reshape", self.linear(x, f"{name}.attention.self.{part}"), split), perm=order)
            for part, order in (("query", [0, 2, 1, 3]), ("key", [0, 2, 3, 1]), ("value", [0, 2, 1, 3]))
        )
        scores = self.op("Div", self.op("MatMul", query, key), self.constant((width // heads) ** 0.5))
        mixed = self.op("Transpose", self.op("MatMul", self.op("Softmax", scores), value), perm=[0, 2, 1, 3])
        joined = self.op("Reshape", mixed, self.constant([1, -1, width], np.int64))
        x = self.norm(
            self.op("Add", self.linear(joined, f"{name}.attention.output.dense"), x), f"{name}.attention.output"
        )
        inner = self.gelu(self.linear(x, f"{name}.intermediate.dense"))
        return self.norm(self.op("Add", self.linear(inner, f"{name}.output.dense"), x), f"{name}.output")

    def model(self) -> onnx.ModelProto:
        x = self.embeddings()
        for number in range(self.config["num_hidden_layers"]):
            x = self.layer(x, f"encoder.layer.{number}")
        for dense, last in (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj")):
            if f"{last}.weight" in self.weights:
                first = self.op("Gather", x, self.constant(0, np.int64), axis=1)
                x = self.linear(self.op("Tanh", self.linear(first, dense)), last)
        names = ("input_ids", "token_type_ids", "position_ids")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        output = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "encoder", inputs, [output], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def convert(weights: Path, folder: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] not in ("bert", "xlm-roberta") or config["hidden_act"] != "gelu":
        sys.exit(f"only BERT and XLM-RoBERTa can be converted, and this is {config['model_type']}. Use an ONNX export.")
    quantize_dynamic(
        Graph(load_file(weights), config).model(),
        folder / "model.onnx",
        op_types_to_quantize=["MatMul", "Gather"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
