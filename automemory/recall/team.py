"""Asks the team's server while the local recall runs. Its scores have no fixed scale, so we rank its answers again."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from automemory.errors import UnavailableError
from automemory.index.database import connect
from automemory.index.keywords import FileState, KeywordIndex
from automemory.index.rows import rows_of
from automemory.recall.hits import Hit
from automemory.recall.pool import Pool, gather
from automemory.recall.query import Query
from automemory.recall.ranking import rank
from automemory.records import Passage, Record
from automemory.remote.deadline import Background
from automemory.settings import Settings

_SEARCHES = ("conversations", "skills")
_ANSWERS_PER_SEARCH = 8
_ASSUMED_STORE_SIZE = 200  # The answers are the best of a large store, where some words match by chance.


class TeamRecall:
    """One query to the team's server, which starts as soon as this is made."""

    def __init__(self, query: Query, settings: Settings, agent: str, notify: Callable[[str], None]) -> None:
        self._query = query
        self._settings = settings
        self._agent = agent
        self._notify = notify
        self._requests = [Background(partial(self._fetch, search), "the team's server") for search in _SEARCHES]

    def merged(self, local: list[Hit], deadline: float) -> list[Hit]:
        """The local hits, and the team's that are relevant and not already among them.

        It waits for the server until `time.monotonic()` reaches the deadline.
        """
        team = self._settings.team
        new = [record for record in self._answers(deadline) if not _is_among(record, local)]
        relevant = [hit for hit in self._ranked(new) if hit.relevance >= team.threshold]
        relevant.sort(key=lambda hit: -hit.relevance)
        return sorted(local + relevant[: team.limit], key=lambda hit: -hit.relevance)

    def _fetch(self, search: str) -> list[Record]:
        from automemory.external.team.client import TeamClient

        client = TeamClient(self._settings.team, self._agent, self._settings.recall.deadline_seconds)
        return client.search(search, self._query.text, _ANSWERS_PER_SEARCH)

    def _answers(self, deadline: float) -> list[Record]:
        records = []
        for request in self._requests:
            try:
                records += request.result(deadline - time.monotonic())
            except UnavailableError as error:
                self._notify(f"Recall went on without the team's memory: {error}")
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
