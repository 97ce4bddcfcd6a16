"""Finds the best hits in our own indexes. If a model cannot be used, it says so and goes on without it."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from automemory.errors import UnavailableError
from automemory.index.indexes import Indexes
from automemory.index.rows import Row
from automemory.markdown.suggestion_folder import suggested_messages
from automemory.recall.hits import Hit
from automemory.recall.pool import SEEDS_BY_VECTOR, Meaning, Pool, gather
from automemory.recall.query import Query
from automemory.recall.ranking import rank
from automemory.settings import Settings
from automemory.state.injections import InjectionLog
from automemory.text.wrappers import strip_injected

_MAX_CATCH_UP_SECONDS = 2.0  # for embedding new passages before a search


class Finder:
    """Gathers, ranks and reranks the rows of some scopes, in a keyword index that the caller has refreshed."""

    def __init__(
        self,
        *,
        indexes: Indexes,
        settings: Settings,
        scopes: list[str],
        has_expired: Callable[[str, str | None], bool],
        notify: Callable[[str], None],
        data_folder: Path,
        in_server: bool,
        for_recall: bool,
    ) -> None:
        """`has_expired` is asked with each row's scope and time."""
        self._indexes = indexes
        self._settings = settings
        self._scopes = scopes
        self._has_expired = has_expired
        self._notify = notify
        self._data_folder = data_folder
        self._in_server = in_server
        self._for_recall = for_recall

    def best_hits(self, query: Query, limit: int, injections: InjectionLog, among: Sequence[Row] = ()) -> list[Hit]:
        """The best `limit` hits and, for a recall, the closest entries too.

        What has often been injected stays fresh for longer. With `among`, only those rows can be hits.
        """

        def injection_times(record_id: str) -> list[float]:
            return [injection.time for injection in injections.injections(record_id)]

        pool = self.pool(query, limit, among)
        unexpired = [row for row in among or pool.rows if not self._has_expired(row.scope, row.time)]
        pool = pool._replace(rows=unexpired)
        hits = rank(
            query,
            pool,
            self._settings.ranking,
            now=time.time(),
            injection_times=injection_times,
            limit=limit,
            with_the_few=self._for_recall,
        )
        if self._indexes.uses_vectors and self._settings.rerank.provider != "none" and len(hits) > 1:
            return self._reranked(query, hits)
        return hits

    def pool(self, query: Query, limit: int, also: Sequence[Row] = ()) -> Pool:
        """The rows among which the best `limit` hits are, found by keywords and, if possible, by vectors."""
        index = self._indexes.stored_keywords
        suggested = suggested_messages(self._data_folder.parent, self._scopes)
        has_model = self._indexes.uses_vectors and self._settings.embedding.is_on
        if has_model and index.size(self._scopes):
            try:
                meaning = self._meaning(query, max(SEEDS_BY_VECTOR, limit))
                return gather(query, index, self._scopes, meaning=meaning, limit=limit, suggested=suggested, also=also)
            except UnavailableError as error:
                self._notify(f"Searching by keywords only: {error}")
        return gather(query, index, self._scopes, meaning=None, limit=limit, suggested=suggested, also=also)

    def _meaning(self, query: Query, limit: int) -> Meaning:
        from automemory.text.secrets import redact

        vectors = self._indexes.vectors(may_wait=False)
        if not self._in_server:  # A server embeds new passages in the background.
            seconds = min(_MAX_CATCH_UP_SECONDS, self._settings.embedding.budget_seconds)
            with self._indexes.shared_store.updating:
                vectors.update(self._scopes, seconds, lambda _progress: None)
        safe_to_send = redact(strip_injected(query.text))
        # Calibrating an endpoint costs requests, which a search can do without.
        calibrate = self._for_recall or self._settings.embedding.provider == "local"
        return vectors.meaning(safe_to_send, self._scopes, limit, calibrate=calibrate, in_server=self._in_server)

    def _reranked(self, query: Query, hits: list[Hit]) -> list[Hit]:
        from automemory.recall.rerank import rerank
        from automemory.text.secrets import redact

        try:
            return rerank(redact(query.text), hits, self._settings.rerank, self._data_folder)
        except UnavailableError as error:
            self._notify(f"Not reranked: {error}")
            return hits
