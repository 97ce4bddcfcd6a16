"""Runs a prepared model on onnxruntime."""

import json
import os
import shutil
import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from automemory.errors import UnavailableError, describe

_loaded: dict[Path, "Encoder"] = {}
_loading = threading.Lock()


def load_encoder(folder: Path) -> "Encoder":
    """Loaded once per process. A damaged model is removed, so that the next index step fetches it again."""
    if folder in _loaded:
        return _loaded[folder]
    with _loading:
        try:
            return _loaded.get(folder) or _loaded.setdefault(folder, Encoder(folder))
        except Exception as error:  # onnxruntime's exceptions share no base
            shutil.rmtree(folder, ignore_errors=True)
            raise UnavailableError(f"the model in {folder} could not be loaded ({describe(error)[:200]}).") from error


class Encoder:
    """One text at a time. On a CPU a batch is no faster, and with int8 it would make a vector depend on its batch."""

    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(4, max(1, (os.cpu_count() or 1) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._length: int = _json(folder / "sentence_bert_config.json").get("max_seq_length", 256)
        self._first_token = _json(folder / "1_Pooling" / "config.json").get("pooling_mode_cls_token", False)
        self._pieces: Any = None
        if (folder / "sentencepiece.bpe.model").exists():
            from sentencepiece import SentencePieceProcessor

            self._pieces = SentencePieceProcessor(model_proto=(folder / "sentencepiece.bpe.model").read_bytes())
        else:
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(self._length)

    def embed(self, text: str) -> NDArray[np.float32]:
        states = self._run(text, None)
        pooled: NDArray[np.float32] = states[0] if self._first_token else states.mean(axis=0)
        return pooled

    def score(self, query: str, passage: str) -> float:
        """A cross-encoder's logit."""
        return float(self._run(query, passage).flat[0])

    def _run(self, text: str, pair: str | None) -> Any:
        ids, types = self._tokens(text, pair)
        given = {
            "input_ids": ids,
            "token_type_ids": types,
            "attention_mask": [1] * len(ids),
            "position_ids": range(len(ids)),
        }
        return self._session.run(None, {name: np.array([given[name]], dtype=np.int64) for name in self._inputs})[0][0]

    def _tokens(self, text: str, pair: str | None) -> tuple[list[int], list[int]]:
        if self._pieces is None:
            encoding = self._tokenizer.encode(text, pair)
            return encoding.ids, encoding.type_ids
        # XLM-RoBERTa's ids are SentencePiece's plus one, with <s> = 0, </s> = 2 and <unk> = 3.
        first, second = (
            [piece + 1 if piece else 3 for piece in self._pieces.encode(part)] for part in (text, pair or "")
        )
        body = first if pair is None else [*first[: self._length // 2], 2, 2, *second]
        ids = [0, *body[: self._length - 2], 2]
        return ids, [0] * len(ids)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
