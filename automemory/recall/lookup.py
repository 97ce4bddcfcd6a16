"""A query in, hits out: read, gather, rank and, for a recall, choose."""

import time
from functools import partial

from automemory.context import Context
from automemory.errors import UnavailableError, UsageError, describe
from automemory.index.rows import Row
from automemory.recall.choice import choose, current_first
from automemory.recall.pool import BY_VECTOR, Meaning, Pool, gather
from automemory.recall.query import MAX_QUERY_CHARS, Query, needs_memory, read_query
from automemory.recall.ranking import Hit, rank, scored
from automemory.records import Record
from automemory.state.injections import InjectionLog
from automemory.text.dates import now
from automemory.text.plain import one_line
from automemory.text.wrappers import strip_wrappers

MAX_HITS = 1000
_CATCH_UP_SECONDS = 2.0
_RECALL_HITS = 15
_UNWRAPPED_CHARS = 100 * MAX_QUERY_CHARS


def search(context: Context, text: str, scopes: list[str], limit: int) -> list[Hit]:
    if not text.strip():
        raise UsageError("the query is empty.")
    if not 0 < limit <= MAX_HITS:
        raise UsageError(f"the limit must be between 1 and {MAX_HITS}.")
    context.indexes.keywords(scopes)
    hits = _ranked(context, read_query(text, now()), scopes, limit + 5, _recalls(context))
    return scored(_current(context, hits, scopes, keep_old=True))[:limit]


def recall(context: Context, prompt: str) -> list[Hit]:
    settings, scopes = context.settings, context.access.readable()
    prompt = strip_wrappers(prompt[:_UNWRAPPED_CHARS])
    if not (settings.recall.enabled and context.access.enabled and needs_memory(prompt)):
        return []
    deadline = time.monotonic() + settings.recall.deadline_seconds * 0.75
    query = read_query(f"{settings.recall.query_prefix} {prompt}", now())
    team = None
    if settings.team.recall and settings.team.address and context.caller.private:
        from automemory.recall.team import TeamRecall

        team = TeamRecall(context, query)
    context.indexes.keywords(scopes, settings.recall.deadline_seconds / 2)
    recalls = _recalls(context)
    hits = _ranked(context, query, scopes, max(_RECALL_HITS, settings.recall.limit), recalls)
    hits = _current(context, hits, scopes, keep_old=False)
    if team:
        hits = team.merged(hits, deadline - time.monotonic())
    chosen = choose(hits, settings.recall, context.caller.session, one_line(query.text), recalls.was_injected)
    log_injected(context, recalls, [hit.row.id for hit in chosen])
    return chosen


def log_injected(context: Context, recalls: InjectionLog, ids: list[str]) -> None:
    try:
        recalls.add(ids)
    except OSError as error:
        context.notify(f"What was recalled could not be logged: {describe(error)}")


def known_fix(context: Context, failure: str) -> list[Record]:
    """The entry of this same failure, if it has a fix."""
    scopes = context.access.readable()
    if not (context.settings.recall.enabled and context.settings.recall.tool_memories):
        return []
    fixed = context.indexes.keywords(scopes, context.settings.recall.deadline_seconds / 2).with_fixes(scopes)
    if not fixed:
        return []
    from automemory.text.similar import tells_of

    return [row.record for row in fixed if tells_of(failure, row.text.partition("\n")[0], row.title)][:1]


def pool_for(context: Context, query: Query, scopes: list[str], limit: int) -> Pool:
    if (
        context.indexes.uses_vectors
        and context.settings.embedding.provider != "none"
        and context.indexes.stored_keywords.size(scopes)
    ):
        try:
            return gather(
                query,
                context.indexes.stored_keywords,
                scopes,
                _meaning(context, query, scopes, max(BY_VECTOR, limit)),
                limit,
            )
        except UnavailableError as error:
            context.notify(f"Searching by keywords only: {error}")
    return gather(query, context.indexes.stored_keywords, scopes, None, limit)


def _ranked(context: Context, query: Query, scopes: list[str], limit: int, recalls: InjectionLog) -> list[Hit]:
    pool = pool_for(context, query, scopes, limit)
    pool = pool._replace(rows=[row for row in pool.rows if not context.access.expired(row.scope, row.time)])
    hits = rank(query, pool, context.settings.ranking, time.time(), partial(_times, recalls), limit)
    if context.indexes.uses_vectors and context.settings.rerank.provider != "none" and len(hits) > 1:
        from automemory.recall.rerank import rerank
        from automemory.text.secrets import redact

        try:
            return rerank(redact(query.text), hits, context.settings.rerank, context.home.data_folder)
        except UnavailableError as error:
            context.notify(f"Not reranked: {error}")
    return hits


def _meaning(context: Context, query: Query, scopes: list[str], limit: int) -> Meaning:
    from automemory.text.secrets import redact
    from automemory.text.wrappers import strip_injected

    semantic = context.indexes.vectors(may_wait=False)
    if not context.in_server:
        with context.indexes.shared_store.updating:
            semantic.update(scopes, min(_CATCH_UP_SECONDS, context.settings.embedding.budget_seconds), lambda _: None)
    return semantic.meaning(redact(strip_injected(query.text)), scopes, limit)


def _current(context: Context, hits: list[Hit], scopes: list[str], keep_old: bool) -> list[Hit]:
    def find(record_id: str) -> Row | None:
        return next(iter(context.indexes.stored_keywords.with_id(record_id, scopes)), None)

    return list(current_first(hits, context.indexes.stored_keywords.superseded(scopes), find, keep_old))


def _recalls(context: Context) -> InjectionLog:
    return InjectionLog(context.home.root, context.caller.agent, context.caller.session)


def _times(recalls: InjectionLog, record_id: str) -> list[float]:
    return [injection.time for injection in recalls.injections(record_id)]
