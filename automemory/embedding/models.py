"""Gets a model from the hub or a folder, and prepares it once for onnxruntime."""

import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from automemory.config import resolve
from automemory.errors import UnavailableError, describe
from automemory.text.plain import short_hash

_REACH_SECONDS = 4
_RETRY_SECONDS = 300
_INT8 = "onnx/model_qint8_arm64.onnx" if platform.machine() in ("arm64", "aarch64") else "onnx/model_quint8_avx2.onnx"
# Of each list, the first file that exists is used.
_WEIGHTS = (
    _INT8,
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_TOKENIZERS = (
    "sentencepiece.bpe.model",
    "tokenizer.json",
)  # the same ids, but the first loads in a fifth of the memory
_OPTIONAL = ("config.json", "sentence_bert_config.json", "1_Pooling/config.json")
_failures: dict[str, tuple[float, str]] = {}


class ModelSource:
    def __init__(self, name: str, base: Path) -> None:
        """`name` is a repository on the hub, or a folder relative to `base`."""
        folder = resolve(name, base)
        self._local = folder if name.startswith(("/", "~", ".")) or folder.is_dir() else None
        self._name = name
        sizes = [(folder / file).stat().st_size for file in _WEIGHTS if (folder / file).exists()]
        self.fingerprint = f"{folder} {sizes}" if self._local else name

    def folder(self, announce: Callable[[str], None] | None) -> Path:
        """The prepared model. With no way to `announce` a download, none is started."""
        from huggingface_hub.constants import HF_ASSETS_CACHE

        target = Path(HF_ASSETS_CACHE, "automemory", "v1", f"{Path(self._name).name}-{short_hash(self.fingerprint)}")
        if target.exists():
            return target
        when, failure = _failures.get(self.fingerprint, (0, ""))
        if failure and time.monotonic() - when < _RETRY_SECONDS:
            raise UnavailableError(failure)
        if announce is None:
            raise UnavailableError(f"the model {self._name} is not installed yet; `automemory index` fetches it.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not target.exists():
                    self._prepare(target, announce)
        except Exception as error:  # the hub's client raises many kinds
            failure = f"the model {self._name} is not available: {describe(error).splitlines()[0][:300]}"
            _failures[self.fingerprint] = (time.monotonic(), failure)
            raise UnavailableError(failure) from error
        return target

    def _prepare(self, target: Path, announce: Callable[[str], None]) -> None:
        fetch = self._from_folder if self._local else self._from_hub(announce)
        staged = target.with_name(f"{target.name}.partial")
        shutil.rmtree(staged, ignore_errors=True)
        for names in (*([name] for name in _OPTIONAL), _TOKENIZERS, _WEIGHTS):
            name, path = next(((name, path) for name in names if (path := fetch(name))), ("", None))
            if path is None:
                if len(names) > 1:
                    raise UnavailableError(f"found none of {', '.join(names)}.")
            elif name.endswith(".safetensors"):
                announce("Converting the model to int8 ONNX. This happens once.")
                _convert(path, staged)
            else:
                copy = staged / ("model.onnx" if name.endswith(".onnx") else name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        staged.rename(target)

    def _from_folder(self, name: str) -> Path | None:
        return self._local / name if self._local and (self._local / name).exists() else None

    def _from_hub(self, announce: Callable[[str], None]) -> Callable[[str], Path | None]:
        from huggingface_hub import constants, hf_hub_download, hf_hub_url, try_to_load_from_cache

        from automemory.remote.http import head_status

        def cached(name: str) -> Path | None:
            path = try_to_load_from_cache(self._name, name)
            return Path(path) if isinstance(path, str) else None

        def download(name: str) -> Path | None:
            # A mirror's 404 lacks the header by which the hub's client tells a missing file from a lost connection.
            missing = head_status(hf_hub_url(self._name, name), _REACH_SECONDS) in (403, 404)
            return None if missing else Path(hf_hub_download(self._name, name))

        status = (
            None if constants.HF_HUB_OFFLINE else head_status(hf_hub_url(self._name, "config.json"), _REACH_SECONDS)
        )
        if status and status < 500:
            announce(f"Downloading the model {self._name}. This happens once.")
            return download
        if not any(map(cached, _WEIGHTS)):
            raise UnavailableError(f"cannot reach the model hub at {constants.ENDPOINT}. HF_ENDPOINT names a mirror.")
        return cached


def _convert(weights: Path, folder: Path) -> None:
    """In a process of its own, which gives back the gigabytes that it needs."""
    command = [sys.executable, "-P", "-m", "automemory.embedding.convert", str(weights), str(folder)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        raise UnavailableError(f"conversion failed: {(result.stderr.strip().splitlines() or ['killed'])[-1]}")
