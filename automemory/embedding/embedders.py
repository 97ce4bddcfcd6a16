"""Turns text into vectors: with a local model, an OpenAI-compatible endpoint, or Ollama."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from automemory.embedding.models import GRANITE, MINILM, ModelSource
from automemory.embedding.recipe import read_recipe
from automemory.errors import UnavailableError
from automemory.settings import Embedding

Vectors = NDArray[np.float32]
DEFAULT_MODEL = GRANITE
_MAX_CACHED_VECTORS = 10_000
_BACKGROUND_ATTEMPTS = 3
_MATRIX_DIMENSIONS = 2
_SMALLEST_LENGTH = 1e-9  # keeps a vector of zeros from being divided by zero


class _Api(NamedTuple):
    default_url: str
    route: str
    default_model: str


_APIS = {
    "openai": _Api("https://api.openai.com/v1", "/embeddings", "text-embedding-3-small"),
    "ollama": _Api("http://127.0.0.1:11434", "/api/embed", "nomic-embed-text"),
}


class Embedder(Protocol):
    """A model, wherever it runs."""

    fingerprint: str  # changes whenever stored vectors stop being comparable

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        """Unit vectors, one per text. Raises UnavailableError."""


def make_embedder(
    settings: Embedding, base: Path, announce: Callable[[str], None] | None, seconds: float | None
) -> Embedder:
    """The configured model. Raises UnavailableError if it is local and cannot be had.

    A model is downloaded only if there is a way to `announce` it. `seconds` is the deadline of a waiting turn.
    """
    if settings.provider == "local":
        source = ModelSource(settings.model or DEFAULT_MODEL, base)
        return LocalEmbedder(source, announce)
    return EndpointEmbedder(settings, seconds)


def installed_stand_in(settings: Embedding, base: Path) -> Embedder | None:
    """MiniLM, if it is installed and the configured model is local too. Nothing is downloaded."""
    source = ModelSource(MINILM, base)
    if settings.provider != "local" or not source.is_installed:
        return None
    return LocalEmbedder(source, announce=None)


def unload_stand_in() -> None:
    """Give back the memory that MiniLM takes. It is loaded again if it is needed."""
    from automemory.embedding.encoder import unload_encoder

    unload_encoder(ModelSource(MINILM, Path()).prepared_folder)


class LocalEmbedder:
    """Runs a model in this process."""

    def __init__(self, source: ModelSource, announce: Callable[[str], None] | None) -> None:
        """Install the model if need be, since its fingerprint depends on its files. It is loaded on first use."""
        prepared = source.folder(announce)
        self._recipe = read_recipe(source.local_folder or prepared)
        self.fingerprint = source.fingerprint + self._recipe.mark
        self._source = source
        self._announce = announce
        # By prompt and text. Capture embeds a message just before the index does.
        self._cache: dict[tuple[str, str], Vectors] = {}

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        """Unit vectors, one per text, each read after the model's prompt for queries or for passages."""
        from automemory.embedding.encoder import load_encoder

        encoder = load_encoder(self._source.folder(self._announce))
        prompt = self._recipe.query_prompt if query else self._recipe.passage_prompt
        prompt_tokens = encoder.count_prompt(prompt)
        vectors = []
        for text in texts:
            vector = self._cache.get((prompt, text))
            if vector is None:
                states = encoder.states(prompt + text)
                vector = unit(self._recipe.pool(states, prompt_tokens))
            if len(self._cache) < _MAX_CACHED_VECTORS:
                self._cache[prompt, text] = vector
            vectors.append(vector)
        return np.stack(vectors)


class EndpointEmbedder:
    """Asks a server that speaks OpenAI's protocol or Ollama's."""

    def __init__(self, settings: Embedding, seconds: float | None) -> None:
        api = _APIS[settings.provider]
        url = (settings.url or api.default_url).rstrip("/")
        self._settings = settings
        self._deadline_seconds = seconds
        self._endpoint = url.removesuffix(api.route) + api.route  # The user may give the URL with its route.
        self._model = settings.model or api.default_model
        self.fingerprint = f"{url} {self._model} {settings.dimensions} {settings.passage_task}"

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        """Unit vectors, one per text. The request is tried only once if someone is waiting for the answer."""
        from automemory.remote.http import post_json

        timeout = self._settings.timeout_seconds
        if self._deadline_seconds:
            timeout = min(timeout, self._deadline_seconds)
        someone_waits = query or self._deadline_seconds
        attempts = 1 if someone_waits else _BACKGROUND_ATTEMPTS
        reply = post_json(self._endpoint, self._body(texts, query), self._settings.api_key, timeout, attempts=attempts)
        vectors = self._read_vectors(reply)
        if vectors is None or len(vectors) != len(texts):
            raise UnavailableError(f"the embedding endpoint did not answer with {len(texts)} vectors.")
        return unit(vectors)

    def _body(self, texts: Sequence[str], query: bool) -> dict[str, object]:
        settings = self._settings
        body: dict[str, object] = {"model": self._model, "input": list(texts)}
        if settings.dimensions:
            body["dimensions"] = settings.dimensions
        task = settings.query_task if query else settings.passage_task
        if task:
            body["task"] = task
        return body

    def _read_vectors(self, reply: Any) -> Vectors | None:
        """None unless the reply holds vectors of one size, made of finite numbers."""
        try:
            vectors = np.array(self._embeddings_in(reply), dtype=np.float32)
        except (AttributeError, KeyError, TypeError, ValueError):
            return None
        if vectors.ndim != _MATRIX_DIMENSIONS or not vectors.size or not np.isfinite(vectors).all():
            return None
        return vectors

    def _embeddings_in(self, reply: Any) -> Any:
        if self._settings.provider == "ollama":
            return reply["embeddings"]
        in_order = sorted(reply["data"], key=lambda item: item.get("index", 0))
        return [item["embedding"] for item in in_order]


def unit(vectors: Vectors) -> Vectors:
    """The vector, or each of the vectors, scaled to a length of one."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = vectors / np.maximum(lengths, _SMALLEST_LENGTH)
    return scaled
