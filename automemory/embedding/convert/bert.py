"""The graph of a BERT or XLM-RoBERTa encoder. It gives the token states or, with a classifier, its score."""

from typing import Any

import numpy as np
import onnx

from automemory.embedding.convert.graph import SWAP_TOKENS_AND_HEADS, TOKENS_LAST, Graph, UnsupportedModelError, Weights

# For each type of model, the row of its position table that belongs to the first token.
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
# The two layers of a classifier, as BERT names them and as RoBERTa does.
_CLASSIFIER_LAYERS = (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj"))
_INPUTS = ("input_ids", "token_type_ids", "position_ids")


class Bert(Graph):
    """Learned positions, and layers that attend to every token."""

    def __init__(self, weights: Weights, config: Any) -> None:
        super().__init__(config["hidden_size"], config["num_attention_heads"])
        if config["hidden_act"] != "gelu":
            raise UnsupportedModelError(f"a BERT with {config['hidden_act']} cannot be converted")
        self._weights = {name.removeprefix("bert.").removeprefix("roberta."): value for name, value in weights.items()}
        self._first_position = _FIRST_POSITION[config["model_type"]]
        self._layers: int = config["num_hidden_layers"]
        self._norm_epsilon: float = config["layer_norm_eps"]

    def build(self) -> onnx.ModelProto:
        """The whole model, in float32."""
        states = self._embeddings()
        for number in range(self._layers):
            states = self._layer(states, f"encoder.layer.{number}")
        return self._model(_INPUTS, self._classify_if_possible(states))

    def _embeddings(self) -> str:
        words = self._look_up("word", "input_ids")
        token_types = self._look_up("token_type", "token_type_ids")
        positions = self._look_up("position", "position_ids", first_row=self._first_position)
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
        queries = self._split_heads(self._linear(states, f"{name}.query"), SWAP_TOKENS_AND_HEADS)
        keys = self._split_heads(self._linear(states, f"{name}.key"), TOKENS_LAST)
        values = self._split_heads(self._linear(states, f"{name}.value"), SWAP_TOKENS_AND_HEADS)
        return self._attend(queries, keys, values)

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
        return self._node("LayerNormalization", tensor, scale, shift, epsilon=self._norm_epsilon)
