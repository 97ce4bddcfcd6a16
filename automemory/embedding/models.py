"""Gets a model from the Hugging Face hub or a folder, and prepares it once for onnxruntime."""

import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from filelock import FileLock

from automemory.config import resolve
from automemory.embedding.byte_pairs import write_tables
from automemory.embedding.external_data import external_files
from automemory.embedding.recipe import RECIPE_FILES
from automemory.errors import UnavailableError, describe
from automemory.text.plain import short_hash

GRANITE = "ibm-granite/granite-embedding-97m-multilingual-r2"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_REACH_SECONDS = 4
_RETRY_SECONDS = 300
_SHOWN_ERROR_CHARS = 300
_MISSING_STATUSES = (403, 404)
_FIRST_SERVER_ERROR = 500

_IS_ARM = platform.machine() in ("arm64", "aarch64")
_INT8_WEIGHTS = "onnx/model_qint8_arm64.onnx" if _IS_ARM else "onnx/model_quint8_avx2.onnx"
_SAFETENSORS = "model.safetensors"
# The first of these files that exists is used.
_WEIGHTS = (
    _INT8_WEIGHTS,
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    _SAFETENSORS,
)
_JSON_TOKENIZER = "tokenizer.json"
# Both give the same ids, but the first loads in a fifth of the memory.
_TOKENIZERS = ("sentencepiece.bpe.model", _JSON_TOKENIZER)
_OPTIONAL_FILES = ("config.json", "sentence_bert_config.json", *RECIPE_FILES)

# Takes the name of one of a model's files. Returns where that is on disk, or None if the model has no such file.
_Fetch = Callable[[str], Path | None]


class _Failure(NamedTuple):
    time: float
    message: str


_last_failures: dict[str, _Failure] = {}  # by the model's fingerprint


class ModelSource:
    """Where a model comes from."""

    def __init__(self, name: str, base: Path) -> None:
        """`name` is a repository on the hub, or a folder relative to `base`."""
        self._name = name
        self.local_folder: Path | None = None
        self.fingerprint = name
        # Capture's classifier was trained on the vectors of our own conversion, which is also the smaller download.
        self._weights = (_SAFETENSORS,) if name == GRANITE else _WEIGHTS
        folder = resolve(name, base)
        if name.startswith(("/", "~", ".")) or folder.is_dir():
            self.local_folder = folder
            sizes = [(folder / file).stat().st_size for file in _WEIGHTS if (folder / file).exists()]
            self.fingerprint = f"{folder} {sizes}"

    @property
    def prepared_folder(self) -> Path:
        """Where the model is once it is installed."""
        from huggingface_hub.constants import HF_ASSETS_CACHE

        return Path(HF_ASSETS_CACHE, "automemory", "v1", f"{Path(self._name).name}-{short_hash(self.fingerprint)}")

    @property
    def is_installed(self) -> bool:
        """Whether the model can be loaded with no download and no conversion."""
        return self.prepared_folder.exists()

    def folder(self, announce: Callable[[str], None] | None) -> Path:
        """The prepared model. With no way to `announce` a download, none is started."""
        target = self.prepared_folder
        if target.exists():
            return target
        failure = _last_failures.get(self.fingerprint)
        if failure and time.monotonic() - failure.time < _RETRY_SECONDS:
            raise UnavailableError(failure.message)
        if announce is None:
            raise UnavailableError(f"the model {self._name} is not installed yet; `automemory index` fetches it.")
        try:
            self._install(target, announce)
        except Exception as error:  # The hub's client raises many kinds.
            reason = describe(error).splitlines()[0][:_SHOWN_ERROR_CHARS]
            message = f"the model {self._name} is not available: {reason}"
            _last_failures[self.fingerprint] = _Failure(time.monotonic(), message)
            raise UnavailableError(message) from error
        return target

    def _install(self, target: Path, announce: Callable[[str], None]) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if target.exists():  # Another process prepared it while this one waited.
                return
            fetch = self._choose_fetch(announce)
            staged = target.with_name(f"{target.name}.partial")
            shutil.rmtree(staged, ignore_errors=True)
            _prepare(staged, self._weights, fetch, announce)
            staged.rename(target)

    def _choose_fetch(self, announce: Callable[[str], None]) -> _Fetch:
        if self.local_folder:
            return partial(_find_in_folder, self.local_folder)
        hub_answers = _hub_answers(self._name)
        if hub_answers and _hub_offers(self._name):
            announce(f"Downloading the model {self._name}. This happens once.")
            return partial(_download, self._name)
        if any(_find_in_cache(self._name, name) for name in self._weights):
            return partial(_find_in_cache, self._name)
        from huggingface_hub.constants import ENDPOINT

        if hub_answers:
            raise UnavailableError(f"the model hub at {ENDPOINT} does not offer it. HF_ENDPOINT names a mirror.")
        raise UnavailableError(f"cannot reach the model hub at {ENDPOINT}. HF_ENDPOINT names a mirror.")


def _prepare(folder: Path, weight_files: Sequence[str], fetch: _Fetch, announce: Callable[[str], None]) -> None:
    """Fill a folder with what an encoder loads."""
    for name in _OPTIONAL_FILES:
        if path := fetch(name):
            _copy(path, folder / name)

    name, tokenizer = _fetch_first(_TOKENIZERS, fetch)
    _copy(tokenizer, folder / name)
    if name == _JSON_TOKENIZER:
        write_tables(folder / name)

    name, weights = _fetch_first(weight_files, fetch)
    if name == _SAFETENSORS:
        announce("Converting the model to int8 ONNX. This happens once.")
        _convert(weights, folder)
    else:
        _copy(weights, folder / "model.onnx")
        for sibling in external_files(weights):
            _, path = _fetch_first([str(PurePosixPath(name).parent / sibling)], fetch)
            _copy(path, folder / sibling)


def _fetch_first(names: Sequence[str], fetch: _Fetch) -> tuple[str, Path]:
    for name in names:
        if path := fetch(name):
            return name, path
    raise UnavailableError(f"found none of {', '.join(names)}.")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _convert(weights: Path, folder: Path) -> None:
    """Convert in a process of its own, which gives back the gigabytes that it needs."""
    command = [sys.executable, "-P", "-m", "automemory.embedding.convert", str(weights), str(folder)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        error_lines = result.stderr.strip().splitlines()
        reason = error_lines[-1] if error_lines else "killed"
        raise UnavailableError(f"conversion failed: {reason}")


def _find_in_folder(folder: Path, name: str) -> Path | None:
    path = folder / name
    return path if path.exists() else None


def _find_in_cache(repository: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


def _download(repository: str, name: str) -> Path | None:
    from huggingface_hub import hf_hub_download

    from automemory.remote.proxies import respell_proxy_variables

    respell_proxy_variables()
    # A mirror's 404 lacks the header by which the hub's client tells a missing file from a lost connection.
    if _status_on_hub(repository, name) in _MISSING_STATUSES:
        return None
    return Path(hf_hub_download(repository, name))


def _hub_answers(repository: str) -> bool:
    from huggingface_hub.constants import HF_HUB_OFFLINE

    if HF_HUB_OFFLINE:
        return False
    status = _status_on_hub(repository, "config.json")
    return status is not None and status < _FIRST_SERVER_ERROR


def _hub_offers(repository: str) -> bool:
    """A mirror may refuse a model. Every model has a tokenizer, so that tells."""
    return any(_status_on_hub(repository, name) not in _MISSING_STATUSES for name in _TOKENIZERS)


def _status_on_hub(repository: str, name: str) -> int | None:
    from huggingface_hub import hf_hub_url

    from automemory.remote.http import head_status

    return head_status(hf_hub_url(repository, name), _REACH_SECONDS)
