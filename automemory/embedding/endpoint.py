"""Has a server turn text into vectors: one that speaks OpenAI's protocol, Voyage's or Ollama's."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

import numpy as np

from automemory.embedding.vectors import Vectors, unit
from automemory.errors import UnavailableError
from automemory.remote.http import RefusedError, post_json
from automemory.remote.refusals import explanation_in
from automemory.settings import Embedding

MAX_BATCH = 32
_BACKGROUND_ATTEMPTS = 3
_MATRIX_DIMENSIONS = 2
# Servers limit a batch by its texts or by its tokens, and each words that in its own way, with one of these.
_MAYBE_TOO_LARGE = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


class _Api(NamedTuple):
    default_url: str
    default_model: str
    route: str = "/embeddings"
    dimensions_field: str = "dimensions"
    task_field: str = "task"
    default_query_task: str = ""
    default_passage_task: str = ""


_APIS = {
    "openai": _Api("https://api.openai.com/v1", "text-embedding-3-small"),
    "ollama": _Api("http://127.0.0.1:11434", "nomic-embed-text", route="/api/embed"),
    "voyage": _Api(
        "https://api.voyageai.com/v1",
        "voyage-3.5",
        dimensions_field="output_dimension",
        task_field="input_type",
        default_query_task="query",
        default_passage_task="document",
    ),
}

_learned_batch_sizes: dict[str, int] = {}  # by fingerprint


class EndpointEmbedder:
    """Asks a server, in batches as large as it takes."""

    def __init__(self, settings: Embedding, seconds: float | None) -> None:
        """`seconds` is the deadline of a waiting turn."""
        api = _APIS[settings.provider]
        url = (settings.url or api.default_url).rstrip("/")
        self._api = api
        self._settings = settings
        self._deadline_seconds = seconds
        self._endpoint = url.removesuffix(api.route) + api.route  # The user may give the URL with its route.
        self._model = settings.model or api.default_model
        self._query_task = settings.query_task or api.default_query_task
        self._passage_task = settings.passage_task or api.default_passage_task
        self.fingerprint = f"{url} {self._model} {settings.dimensions} {self._passage_task}"

    @property
    def batch_size(self) -> int:
        """How many texts go into one request, as far as this process has found out."""
        return _learned_batch_sizes.get(self.fingerprint, MAX_BATCH)

    def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        """Unit vectors, one per text. A batch that is refused is halved, until one text alone is refused."""
        size = self.batch_size
        vectors: list[Vectors] = []
        while len(vectors) < len(texts):
            batch = texts[len(vectors) : len(vectors) + size]
            try:
                vectors.extend(self._ask(batch, query))
            except RefusedError as error:
                if len(batch) == 1 or error.status not in _MAYBE_TOO_LARGE:
                    raise
                size = len(batch) // 2
        if len({len(vector) for vector in vectors}) > 1:
            raise UnavailableError("the embedding endpoint answered with vectors of different sizes.")
        # Only now is it certain that the size was at fault, and not a text or a setting.
        _learned_batch_sizes[self.fingerprint] = min(size, self.batch_size)
        return unit(np.stack(vectors))

    def _ask(self, texts: Sequence[str], query: bool) -> Vectors:
        """The request is tried only once if someone is waiting for the answer."""
        timeout = self._settings.timeout_seconds
        if self._deadline_seconds:
            timeout = min(timeout, self._deadline_seconds)
        someone_waits = query or self._deadline_seconds
        attempts = 1 if someone_waits else _BACKGROUND_ATTEMPTS
        reply = post_json(self._endpoint, self._body(texts, query), self._settings.api_key, timeout, attempts=attempts)
        vectors = self._read_vectors(reply)
        if vectors is None or len(vectors) != len(texts):
            problem = f"the embedding endpoint did not answer with {len(texts)} vectors."
            raise UnavailableError(problem + explanation_in(reply, self._settings.api_key))
        return vectors

    def _body(self, texts: Sequence[str], query: bool) -> dict[str, object]:
        body: dict[str, object] = {"model": self._model, "input": list(texts)}
        if self._settings.dimensions:
            body[self._api.dimensions_field] = self._settings.dimensions
        task = self._query_task if query else self._passage_task
        if task:
            body[self._api.task_field] = task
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
