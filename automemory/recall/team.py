"""Asks the team's server while the local recall runs. Its scores have no fixed scale, so we rank its answers again."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from automemory.context import Context
from automemory.errors import UnavailableError
from automemory.index.database import connect
from automemory.index.keywords import FileState, KeywordIndex
from automemory.index.rows import rows_of
from automemory.recall.pool import gather
from automemory.recall.query import Query
from automemory.recall.ranking import Hit, rank
from automemory.records import Passage, Record
from automemory.remote.deadline import Background

_FETCHED = 8
_ASSUMED_SIZE = 200  # the answers are the best of a large store, where some words match by chance


class TeamRecall:
    def __init__(self, context: Context, query: Query) -> None:
        self._context, self._query = context, query
        self._asked = [
            Background(partial(self._fetch, what), "the team's server") for what in ("conversations", "skills")
        ]

    def merged(self, local: list[Hit], seconds: float) -> list[Hit]:
        """The local hits, and the team's that are relevant and not already among them."""
        deadline = time.monotonic() + seconds
        records = [
            record
            for asked in self._asked
            for record in self._answer(partial(asked.result, deadline - time.monotonic()))
        ]
        settings = self._context.settings
        known = [hit.row.text for hit in local]
        news = [record for record in records if not any(record.text in text for text in known)]
        relevant = [hit for hit in self._ranked(news) if min(hit.score, hit.relevance) >= settings.team.threshold]
        return sorted([*local, *relevant[: settings.team.limit]], key=lambda hit: -hit.score)

    def _fetch(self, what: str) -> list[Record]:
        from automemory.external.team.client import TeamClient

        settings = self._context.settings
        client = TeamClient(settings.team, self._context.caller.agent, settings.recall.deadline_seconds)
        return client.search(what, self._query.text, _FETCHED)

    def _answer(self, wait: Callable[[], list[Record]]) -> list[Record]:
        try:
            return wait()
        except UnavailableError as error:
            self._context.notify(f"Recall went on without the team's memory: {error}")
            return []

    def _ranked(self, records: list[Record]) -> list[Hit]:
        if not records:
            return []
        scope = records[0].scope
        rows = rows_of([Passage(record, record.text, "team") for record in records])
        with closing(connect(None)) as database:
            index = KeywordIndex(database)
            index.put(scope, "", FileState("", ""), [row._replace(thread=None) for row in rows])
            pool = gather(self._query, index, [scope], None, len(rows))
        return rank(
            self._query,
            pool._replace(size=_ASSUMED_SIZE),
            self._context.settings.ranking,
            time.time(),
            lambda _: [],
            len(rows),
        )
