"""Gives the classifier embeddings for as long as there is time for them."""

import time
from collections.abc import Callable

from automemory.embedding.embedders import DEFAULT_MODEL, Embedder, Vectors
from automemory.errors import UnavailableError
from automemory.settings import Embedding


def is_default_model(settings: Embedding) -> bool:
    """Whether the configured model is the one whose vectors the classifier was trained on."""
    name_without_owner = DEFAULT_MODEL.split("/")[1]
    return settings.provider == "local" and name_without_owner in (settings.model or DEFAULT_MODEL)


class BudgetedModel:
    """Embeds one text at a time, until `seconds` are spent. The model is opened when it is first needed."""

    def __init__(self, open_embedder: Callable[[], Embedder], seconds: float) -> None:
        self._open_embedder = open_embedder
        self._seconds_left = seconds
        self._is_loaded = False

    def embed(self, text: str) -> Vectors | None:
        """The text's vector, or None if the time is spent or the model cannot be used."""
        if self._seconds_left <= 0:
            return None
        start = time.monotonic()
        try:
            vector: Vectors = self._open_embedder().embed([text])[0]
        except UnavailableError:  # The index step reports it.
            self._seconds_left = 0
            return None
        if self._is_loaded:  # The first call loads the model, which does not count.
            self._seconds_left -= time.monotonic() - start
        self._is_loaded = True
        return vector
