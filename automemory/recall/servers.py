"""Asks other memory servers while the local recall runs. Their scores have no fixed scale, so we rank again."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from automemory.errors import AutomemoryError, describe
from automemory.external.links import TEAM, Link
from automemory.index.database import connect
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.index.rows import rows_of
from automemory.recall.hits import Hit
from automemory.recall.pool import Pool, gather
from automemory.recall.query import Query
from automemory.recall.ranking import rank
from automemory.records import Passage, Record
from automemory.remote.deadline import Background
from automemory.settings import Settings

_ANSWERS_PER_SEARCH = 8
_ASSUMED_STORE_SIZE = 200  # The answers are the best of a large store, where some words match by chance.


class ServerRecall:
    """One query to one server, which starts as soon as this is made."""

    def __init__(self, query: Query, link: Link, settings: Settings, notify: Callable[[str], None]) -> None:
        self._query = query
        self._link = link
        self._settings = settings
        self._notify = notify
        self._requests = [Background(partial(self._fetch, search), link.title) for search in link.searches]

    def merged(self, known: list[Hit], deadline: float) -> list[Hit]:
        """The known hits, and the server's that are relevant and not already among them.

        It waits for the server until `time.monotonic()` reaches the deadline.
        """
        server = self._link.settings
        new = [record for record in self._answers(deadline) if not _is_among(record, known)]
        relevant = [hit for hit in self._ranked(new) if hit.relevance >= server.threshold]
        relevant.sort(key=lambda hit: -hit.relevance)
        return sorted(known + relevant[: server.limit], key=lambda hit: -hit.relevance)

    def _fetch(self, search: str) -> list[Record]:
        client = self._link.client(self._settings.recall.deadline_seconds)
        return client.search(search, self._query.text, _ANSWERS_PER_SEARCH)

    def _answers(self, deadline: float) -> list[Record]:
        records = []
        for request in self._requests:
            try:
                records += request.result(deadline - time.monotonic())
            except (OSError, AutomemoryError) as error:
                missing = "the team's memory" if self._link.name == TEAM else self._link.title
                self._notify(f"Recall went on without {missing}: {describe(error)}")
        return records

    def _ranked(self, records: list[Record]) -> list[Hit]:
        if not records:
            return []
        return rank(
            self._query,
            _pool_of(records, self._query),
            self._settings.ranking,
            now=time.time(),
            injection_times=lambda _record_id: [],
            limit=len(records),
        )


def _is_among(record: Record, hits: list[Hit]) -> bool:
    return any(record.text in hit.row.text for hit in hits)


def _pool_of(records: list[Record], query: Query) -> Pool:
    """Index the answers in memory, and gather from there. They are unrelated lines, so none has a neighbour."""
    scope = records[0].scope
    passages = [Passage(record, searched=record.text, origin="team") for record in records]
    rows = [row._replace(thread=None) for row in rows_of(passages)]
    with closing(connect(None)) as database:
        index = KeywordIndex(database)
        index.put(scope, "", FileState("", ""), rows)
        pool = gather(query, index, [scope], meaning=None, limit=len(rows))
    return pool._replace(store_size=_ASSUMED_STORE_SIZE)
