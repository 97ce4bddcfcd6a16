"""Asks a reranking endpoint: Jina's, Voyage's, or one like either."""

from automemory.errors import UnavailableError
from automemory.remote.http import post_json
from automemory.remote.refusals import explanation_in
from automemory.settings import Rerank

_DEFAULT_URLS = {"jina": "https://api.jina.ai/v1", "voyage": "https://api.voyageai.com/v1"}
_DEFAULT_MODELS = {"jina": "jina-reranker-v2-base-multilingual", "voyage": "rerank-2.5"}


def ask_endpoint(query: str, passages: list[str], settings: Rerank) -> list[float]:
    """The chance that each passage answers the query. One that the endpoint leaves out has none."""
    base_url = (settings.url or _DEFAULT_URLS[settings.provider]).rstrip("/").removesuffix("/rerank")
    model = settings.model or _DEFAULT_MODELS[settings.provider]
    # Servers disagree on what the limit is called, and without one they all judge every passage.
    body = {"model": model, "query": query, "documents": passages}
    reply = post_json(f"{base_url}/rerank", body, settings.api_key, settings.deadline_seconds)
    try:
        results = reply["results"] if "results" in reply else reply["data"]  # Voyage uses the second.
        scores = {result["index"]: float(result["relevance_score"]) for result in results}
    except (KeyError, TypeError, ValueError):
        said = explanation_in(reply, settings.api_key)
        raise UnavailableError(f"the reranker's answer has no results.{said}") from None
    return [min(1, max(0, scores.get(position, 0))) for position in range(len(passages))]
