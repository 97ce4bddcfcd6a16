"""Runs a prepared model on onnxruntime."""

import ctypes
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from automemory.embedding.recipe import read_options
from automemory.embedding.tokenizing import load_tokenizer
from automemory.errors import UnavailableError, describe

_DEFAULT_MAX_TOKENS = 256
_TOKEN_LIMIT = 512  # whatever the model could take: time and memory grow with the square of the length
_CACHE_INPUTS = "past_key_values."
_MAX_THREADS = 4
_LOG_ERRORS_ONLY = 3
_SHOWN_ERROR_CHARS = 200

_loaded: dict[Path, "Encoder"] = {}
_loading = threading.Lock()


def load_encoder(folder: Path) -> "Encoder":
    """Load a model, once per process. A damaged one is removed, so that the next index step fetches it again."""
    if encoder := _loaded.get(folder):
        return encoder
    with _loading:
        if folder in _loaded:  # Another thread loaded it while this one waited.
            return _loaded[folder]
        try:
            _loaded[folder] = Encoder(folder)
        except Exception as error:  # The exceptions of onnxruntime share no base class.
            shutil.rmtree(folder, ignore_errors=True)
            reason = describe(error)[:_SHOWN_ERROR_CHARS]
            raise UnavailableError(f"the model in {folder} could not be loaded ({reason}).") from error
        return _loaded[folder]


def unload_encoder(folder: Path) -> None:
    """Let go of a model, if it is loaded."""
    with _loading:
        _loaded.pop(folder, None)
    _return_freed_memory()


class Encoder:
    """Runs one text at a time. On a CPU a batch is no faster, and with int8 a vector would depend on its batch."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        max_tokens = read_options(folder / "sentence_bert_config.json").get("max_seq_length") or _DEFAULT_MAX_TOKENS
        # The tokenizer comes first: reading a large one takes four times the memory that it keeps.
        self._tokenizer = load_tokenizer(folder, min(max_tokens, _TOKEN_LIMIT))
        _return_freed_memory()
        self._session = _open_session(folder / "model.onnx")
        _return_freed_memory()
        inputs = self._session.get_inputs()
        self._empty_caches = {item.name: _empty_cache(item) for item in inputs if item.name.startswith(_CACHE_INPUTS)}
        self._input_names = [item.name for item in inputs if item.name not in self._empty_caches]

    def states(self, text: str) -> NDArray[np.float32]:
        """The state of each token of a text."""
        return self._run(text, None)

    def count_prompt(self, prompt: str) -> int:
        """How many tokens a prompt takes at the start of a text, with the special one before it."""
        if not prompt:
            return 0
        closing_tokens = 1
        return len(self._tokenizer.tokenize(prompt, None).ids) - closing_tokens

    def score(self, query: str, passage: str) -> float:
        """A cross-encoder's logit for how well the passage answers the query."""
        return float(self._run(query, passage).flat[0])

    def _run(self, text: str, pair: str | None) -> NDArray[np.float32]:
        try:
            batch_of_one = self._session.run(None, self._inputs(text, pair))[0]
        except Exception as error:  # An input that we do not know, damaged tables, or any of onnxruntime's exceptions.
            reason = describe(error)[:_SHOWN_ERROR_CHARS]
            advice = "Delete that folder to have it prepared anew, or use another model."
            raise UnavailableError(f"the model in {self._folder} could not be run ({reason}). {advice}") from error
        output: NDArray[np.float32] = batch_of_one[0]
        return output

    def _inputs(self, text: str, pair: str | None) -> dict[str, NDArray[np.number]]:
        tokens = self._tokenizer.tokenize(text, pair)
        # Exports differ in which of these they take.
        available = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.types,
            "attention_mask": [1] * len(tokens.ids),
            "position_ids": range(len(tokens.ids)),
        }
        inputs = {name: np.array([available[name]], dtype=np.int64) for name in self._input_names}
        return {**inputs, **self._empty_caches}


def _empty_cache(wanted: onnxruntime.NodeArg) -> NDArray[np.floating]:
    """The export of a decoder takes what it worked out for earlier tokens, of which there are none."""
    _batch, heads, _tokens, features = wanted.shape
    number_type = np.float16 if wanted.type == "tensor(float16)" else np.float32
    return np.zeros((1, heads, 0, features), dtype=number_type)


def _open_session(model: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    half_the_cores = (os.cpu_count() or 1) // 2
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(_MAX_THREADS, max(1, half_the_cores))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = _LOG_ERRORS_ONLY
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _return_freed_memory() -> None:
    """The allocator of glibc keeps what was freed in small pieces, unless it is asked. Others have no such call."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    if trim:
        trim(0)
