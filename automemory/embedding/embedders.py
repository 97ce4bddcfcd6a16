"""Turns text into vectors: with a local model, or through an endpoint."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from automemory.embedding.models import GRANITE, MINILM, ModelSource
from automemory.embedding.recipe import read_recipe
from automemory.embedding.vectors import Vectors, unit
from automemory.settings import Embedding

DEFAULT_MODEL = GRANITE
_MAX_CACHED_VECTORS = 10_000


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
    from automemory.embedding.endpoint import EndpointEmbedder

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
