"""Runs a conversion: `python -m automemory.embedding.convert WEIGHTS FOLDER`."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (Importing it teaches numpy bfloat16, in which some models are stored.)
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

from automemory.embedding.convert.bert import Bert
from automemory.embedding.convert.graph import Graph, UnsupportedModelError, Weights
from automemory.embedding.convert.modernbert import ModernBert

_GRAPHS: dict[str, Callable[[Weights, Any], Graph]] = {"bert": Bert, "xlm-roberta": Bert, "modernbert": ModernBert}


def convert(weights: Path, folder: Path) -> None:
    """Write `model.onnx` into a folder that already holds the model's `config.json`."""
    config = json.loads((folder / "config.json").read_bytes())
    model_type = config["model_type"]
    if model_type not in _GRAPHS:
        raise UnsupportedModelError(f"only BERT, XLM-RoBERTa and ModernBERT can be converted, and this is {model_type}")
    graph = _GRAPHS[model_type](load_file(weights), config)
    model = graph.build()
    quantize_dynamic(
        model,
        folder / "model.onnx",
        op_types_to_quantize=["MatMul", "Gather"],
        nodes_to_exclude=graph.kept_nodes,
        use_external_data_format=True,  # The table of words is then mapped from the file, and not copied.
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )
    shutil.copymode(folder / "model.onnx", folder / "model.onnx.data")  # It is created for its owner alone.


if __name__ == "__main__":
    try:
        convert(weights=Path(sys.argv[1]), folder=Path(sys.argv[2]))
    except UnsupportedModelError as error:
        sys.exit(f"{error}. Use an ONNX export.")
