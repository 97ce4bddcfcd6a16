"""Has a cross-encoder, local or behind an endpoint, reorder the best hits."""

import time
from functools import partial
from math import exp
from pathlib import Path

from automemory.embedding.models import ModelSource
from automemory.errors import UnavailableError
from automemory.recall.ranking import Hit, scored
from automemory.remote.deadline import Background
from automemory.settings import Rerank

DEFAULT_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_ENDPOINT = ("https://api.jina.ai/v1", "jina-reranker-v2-base-multilingual")
_RERANKED, _PASSAGE_CHARS, _POINTS = 15, 600, 4.0


def model_source(settings: Rerank, base: Path) -> ModelSource:
    return ModelSource(settings.model or DEFAULT_MODEL, base)


def rerank(query: str, hits: list[Hit], settings: Rerank, base: Path) -> list[Hit]:
    """Raises UnavailableError, also when the deadline passes."""
    texts = [hit.row.text[:_PASSAGE_CHARS] for hit in hits[:_RERANKED]]
    if settings.provider == "local":
        from automemory.embedding.encoder import load_encoder

        score = load_encoder(model_source(settings, base).folder(None)).score
        deadline = time.monotonic() + settings.deadline_seconds
        chances = [1 / (1 + exp(-score(query, text) / 2)) for text in texts if time.monotonic() < deadline]
        if len(chances) < len(texts):
            raise UnavailableError("the reranker did not answer in time.")
    else:
        chances = Background(partial(_ask, query, texts, settings), "the reranker").result(settings.deadline_seconds)
    judged = [
        hit._replace(points=hit.points + _POINTS * chance, signals=hit.signals | {"rerank": _POINTS * chance})
        for hit, chance in zip(hits, chances, strict=False)
    ]
    return scored(judged + hits[len(judged) :])


def _ask(query: str, texts: list[str], settings: Rerank) -> list[float]:
    from automemory.remote.http import post_json

    url = (settings.url or _ENDPOINT[0]).rstrip("/").removesuffix("/rerank") + "/rerank"
    body = {"model": settings.model or _ENDPOINT[1], "query": query, "documents": texts, "top_n": len(texts)}
    reply = post_json(url, body, settings.api_key, settings.deadline_seconds)
    try:
        scores = {result["index"]: float(result["relevance_score"]) for result in reply["results"]}
    except (KeyError, TypeError, ValueError):
        raise UnavailableError("the reranker's answer has no results.") from None
    return [min(1, max(0, scores.get(at, 0))) for at in range(len(texts))]
