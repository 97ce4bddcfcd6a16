"""Turns text into vectors: with a local model, an OpenAI-compatible endpoint, or Ollama."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from automemory.embedding.models import ModelSource
from automemory.errors import UnavailableError
from automemory.settings import Embedding

Vectors = NDArray[np.float32]
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REMEMBERED_VECTORS = 10_000
_ENDPOINT_DEFAULTS = {
    "openai": ("https://api.openai.com/v1", "text-embedding-3-small"),
    "ollama": ("http://127.0.0.1:11434", "nomic-embed-text"),
}


class Embedder(Protocol):
    fingerprint: str  # changes whenever stored vectors stop being comparable

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        """Unit vectors, one per text. Raises UnavailableError."""


def make_embedder(
    settings: Embedding, base: Path, announce: Callable[[str], None] | None, seconds: float | None
) -> Embedder:
    """A model is downloaded only if there is a way to `announce` it. `seconds` is the deadline of a waiting turn."""
    if settings.provider == "local":
        return LocalEmbedder(ModelSource(settings.model or DEFAULT_MODEL, base), announce)
    return EndpointEmbedder(settings, seconds)


class LocalEmbedder:
    def __init__(self, source: ModelSource, announce: Callable[[str], None] | None) -> None:
        self.fingerprint = source.fingerprint
        self._source, self._announce = source, announce
        self._remembered: dict[str, Vectors] = {}  # capture embeds a message just before the index does

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        from automemory.embedding.encoder import load_encoder

        encoder = load_encoder(self._source.folder(self._announce))
        vectors = [self._remembered[text] if text in self._remembered else unit(encoder.embed(text)) for text in texts]
        if len(self._remembered) < _REMEMBERED_VECTORS:
            self._remembered.update(zip(texts, vectors, strict=True))
        return np.stack(vectors)


class EndpointEmbedder:
    def __init__(self, settings: Embedding, seconds: float | None) -> None:
        self._settings, self._seconds = settings, seconds
        url, model = _ENDPOINT_DEFAULTS[settings.provider]
        self._url, self._model = (settings.url or url).rstrip("/"), settings.model or model
        self.fingerprint = f"{self._url} {self._model} {settings.dimensions} {settings.passage_task}"

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        from automemory.remote.http import post_json

        settings = self._settings
        options = {"dimensions": settings.dimensions, "task": settings.query_task if query else settings.passage_task}
        body = {"model": self._model, "input": list(texts), **{name: value for name, value in options.items() if value}}
        route = "/api/embed" if settings.provider == "ollama" else "/embeddings"
        url = self._url.removesuffix(route) + route
        timeout = min(settings.timeout_seconds, self._seconds or settings.timeout_seconds)
        reply = post_json(url, body, settings.api_key, timeout, attempts=1 if query or self._seconds else 3)
        try:
            vectors = np.array(self._read(reply), dtype=np.float32)
        except (AttributeError, KeyError, TypeError, ValueError):
            vectors = np.empty(0, dtype=np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise UnavailableError(f"the embedding endpoint did not answer with {len(texts)} vectors.")
        return unit(vectors)

    def _read(self, reply: Any) -> Any:
        if self._settings.provider == "ollama":
            return reply["embeddings"]
        return [item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index", 0))]


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
