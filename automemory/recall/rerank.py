"""Has a cross-encoder, local or behind an endpoint, reorder the best hits."""

import time
from functools import partial
from math import exp
from pathlib import Path

from automemory.embedding.models import ModelSource
from automemory.errors import UnavailableError
from automemory.recall.hits import Hit, scored
from automemory.remote.deadline import Background
from automemory.settings import Rerank

DEFAULT_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_RERANKED_HITS = 15
_PASSAGE_CHARS = 600
_FULL_POINTS = 4.0  # what a hit gains if the reranker is sure of it
_TEMPERATURE = 2  # This spreads the local model's chances, which would otherwise crowd at 0 and 1.


def model_source(settings: Rerank, data_folder: Path) -> ModelSource:
    """Where the local cross-encoder comes from."""
    return ModelSource(settings.model or DEFAULT_MODEL, data_folder)


def rerank(query: str, hits: list[Hit], settings: Rerank, data_folder: Path) -> list[Hit]:
    """The hits in their new order. Raises UnavailableError, also when the deadline passes."""
    best = hits[:_RERANKED_HITS]
    passages = [hit.row.text[:_PASSAGE_CHARS] for hit in best]
    if settings.provider == "local":
        chances = _ask_local_model(query, passages, settings, data_folder)
    else:
        from automemory.remote.rerank import ask_endpoint  # The deadline is the server's, and not for this import.

        request = Background(partial(ask_endpoint, query, passages, settings), "the reranker")
        chances = request.result(settings.deadline_seconds)
    judged = [hit.with_more({"rerank": _FULL_POINTS * chance}) for hit, chance in zip(best, chances, strict=True)]
    return scored(judged + hits[_RERANKED_HITS:])


def _ask_local_model(query: str, passages: list[str], settings: Rerank, data_folder: Path) -> list[float]:
    """The chance that each passage answers the query. Loading the model does not count against the deadline."""
    from automemory.embedding.encoder import load_encoder

    encoder = load_encoder(model_source(settings, data_folder).folder(None))
    deadline = time.monotonic() + settings.deadline_seconds
    chances = []
    for passage in passages:
        if time.monotonic() >= deadline:
            raise UnavailableError("the reranker did not answer in time.")
        log_odds = encoder.score(query, passage) / _TEMPERATURE
        chances.append(1 / (1 + exp(-log_odds)))
    return chances
