"""Gives the classifier embeddings for as long as there is time for them."""

import time
from collections.abc import Callable

from automemory.capture.judge.classifier import Embedded
from automemory.embedding.embedders import Embedder
from automemory.embedding.models import GRANITE, MINILM
from automemory.errors import UnavailableError
from automemory.settings import Embedding

KNOWN_MODELS = (GRANITE, MINILM)  # The classifier has weights for the vectors of these.


def uses_known_model(settings: Embedding) -> bool:
    """Whether the settings name a model that the classifier has weights for, or leave the choice to us."""
    return settings.provider == "local" and (not settings.model or _known_model(settings.model) is not None)


def _known_model(description: str) -> str | None:
    """A copy in a folder counts too, if the folder has the model's name."""
    for model in KNOWN_MODELS:
        name_without_owner = model.partition("/")[2]
        if name_without_owner in description:
            return model
    return None


class BudgetedModel:
    """Embeds one text at a time, until `seconds` are spent. The model is opened when it is first needed."""

    def __init__(self, open_embedder: Callable[[], Embedder], seconds: float) -> None:
        self._open_embedder = open_embedder
        self._seconds_left = seconds
        self._is_loaded = False

    def embed(self, text: str) -> Embedded | None:
        """The text's vector, or None if the time is spent or the model cannot be used."""
        if self._seconds_left <= 0:
            return None
        start = time.monotonic()
        try:
            embedder = self._open_embedder()
            vector = embedder.embed([text])[0]
        except UnavailableError:  # The index step reports it.
            self._seconds_left = 0
            return None
        if self._is_loaded:  # The first call loads the model, which does not count.
            self._seconds_left -= time.monotonic() - start
        self._is_loaded = True
        model = _known_model(embedder.fingerprint)
        return Embedded(model, vector) if model else None
