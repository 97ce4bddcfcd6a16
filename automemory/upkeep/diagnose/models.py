"""Checks that the embedding model and the reranker answer as search will need them to."""

from collections.abc import Iterator

from automemory.errors import UnavailableError
from automemory.index.indexes import Indexes
from automemory.records import Check
from automemory.settings import Embedding, Rerank

_PROBE = "probe"


def check_model(settings: Embedding, indexes: Indexes) -> Iterator[Check]:
    """Embed something, with whichever model is configured."""
    if not settings.is_on:
        yield Check("model", "ok", "none is configured; search uses keywords")
    elif settings.provider == "local":
        yield _check_local_model(settings, indexes)
    else:
        yield _check_endpoint(settings, indexes)


def check_reranker(settings: Rerank) -> Iterator[Check]:
    """Have an endpoint judge a passage. The index step looks after a local reranker."""
    if settings.provider in ("none", "local"):
        return
    from automemory.remote.rerank import ask_endpoint

    try:
        ask_endpoint(_PROBE, [_PROBE], settings)
    except UnavailableError as error:
        fix = "check rerank.url, rerank.model and rerank.api_key"
        yield Check("reranker", "warn", f"hits are not reranked: {error}", fix)
    else:
        yield Check("reranker", "ok", settings.provider)


def _check_local_model(settings: Embedding, indexes: Indexes) -> Check:
    from automemory.embedding.models import GRANITE, MINILM

    fix = "automemory index"
    try:
        embedder = indexes.embedder(may_wait=False)
        (vector,) = embedder.embed([_PROBE])
    except UnavailableError as error:
        return Check("model", "warn", f"search uses keywords only: {error}", fix)
    if embedder.fingerprint == MINILM and not settings.model:
        return Check("model", "warn", f"only MiniLM is installed, and not the default, {GRANITE}", fix)
    return Check("model", "ok", f"local, {len(vector)} dimensions")


def _check_endpoint(settings: Embedding, indexes: Indexes) -> Check:
    """Send a query as a search does, and a whole batch as the index step does. A server may refuse either alone."""
    from automemory.embedding.endpoint import MAX_BATCH, EndpointEmbedder

    for_batches = EndpointEmbedder(settings, seconds=settings.timeout_seconds)
    try:
        (vector,) = indexes.embedder(may_wait=False).embed([_PROBE], query=True)
        for_batches.embed([f"{_PROBE} {number}" for number in range(MAX_BATCH)])
    except UnavailableError as error:
        fix = "check embedding.provider, embedding.url, embedding.model and embedding.api_key"
        return Check("model", "warn", f"search uses keywords only: {error}", fix)
    detail = f"{settings.provider}, {len(vector)} dimensions"
    if for_batches.batch_size < MAX_BATCH:
        detail += f"; it refuses {MAX_BATCH} texts at once, so it gets batches of {for_batches.batch_size}"
    return Check("model", "ok", detail)
