"""A query in, hits out: read it, find the best rows and, for a recall, choose among them."""

import time
from typing import TYPE_CHECKING

from automemory.context import Context
from automemory.errors import UsageError
from automemory.index.indexes import Indexes
from automemory.recall.asking import subjects_of
from automemory.recall.choice import choose, helpful
from automemory.recall.echoes import without_stale_echoes
from automemory.recall.finder import Finder
from automemory.recall.hits import Hit, scored
from automemory.recall.query import Query, read_query
from automemory.recall.superseded import current_first
from automemory.recall.timeline import from_days_asked_about, recall_episodes
from automemory.records import Kind, Record
from automemory.settings import Recall
from automemory.state.deliveries import ASKED
from automemory.state.injections import InjectionLog
from automemory.text.dates import now

if TYPE_CHECKING:
    from automemory.recall.servers import ServerRecall

MAX_HITS = 1000
_SPARE_HITS = 5  # Superseded hits may merge into one, and a search should still fill its limit.
HITS_TO_CHOOSE_FROM = 8
_INDEXING_SHARE_OF_DEADLINE = 0.5
SERVERS_SHARE_OF_DEADLINE = 0.75


def search(context: Context, text: str, scopes: list[str], limit: int) -> list[Hit]:
    """The best matches, however weak. A superseded fact follows the current one."""
    if not text.strip():
        raise UsageError("the query is empty.")
    if not 0 < limit <= MAX_HITS:
        raise UsageError(f"the limit must be between 1 and {MAX_HITS}.")
    index = context.indexes.keywords(scopes)
    injections = InjectionLog(context.home.root, context.caller.agent, context.caller.session)
    hits = finder_for(context, scopes).best_hits(read_query(text, now()), limit + _SPARE_HITS, injections)
    hits = current_first(hits, index, scopes, keep_outdated=True)
    return scored(hits)[:limit]


def recall(context: Context, prompt: str, *, repeats: bool = False, settings: Recall | None = None) -> list[Hit]:
    """The hits that are worth putting before this prompt, which are often none.

    With `repeats`, a line that the conversation has had may come again, because its host does not keep it.
    `settings` take the place of the agent's own.
    """
    settings = settings or context.settings.recall
    caller = context.caller
    scopes = context.access.readable()
    if not (settings.enabled and context.access.enabled):
        return []
    episodes = recall_episodes(context, prompt, indexing_seconds(settings))
    if episodes is not None:
        return episodes
    subjects = subjects_of(prompt)
    if not subjects:
        return []
    injections = InjectionLog(context.home.root, caller.agent, caller.session)
    opens = not injections.was_injected(ASKED)
    queries = [read_query(f"{settings.query_prefix} {subject}", now(), opens=opens) for subject in subjects]
    servers_deadline = time.monotonic() + settings.deadline_seconds * SERVERS_SHARE_OF_DEADLINE
    servers = _ask_servers(queries[0], context)

    index = context.indexes.keywords(scopes, indexing_seconds(settings))
    is_withheld = (lambda _: False) if repeats else injections.was_injected
    finder = finder_for(context, scopes, for_recall=True)
    hits_by_query = []
    for query in queries:
        hits = finder.best_hits(query, max(HITS_TO_CHOOSE_FROM, settings.limit), injections)
        hits = current_first(hits, index, scopes, keep_outdated=False)
        hits = [hit for hit in hits if hit.relevance >= settings.threshold or hit.row.kind != Kind.LOG]
        hits = without_stale_echoes(hits, index, scopes)
        if query is queries[0]:
            for server in servers:
                hits = server.merged(hits, servers_deadline)
        hits = helpful(hits, query, settings, session=caller.session, was_injected=is_withheld)
        hits_by_query.append(from_days_asked_about(hits, query))
    return choose(hits_by_query, settings, caller.session)


def known_fix(failure: str, indexes: Indexes, scopes: list[str], settings: Recall) -> Record | None:
    """The newest entry of this same failure that has a fix."""
    if not (settings.enabled and settings.tool_memories):
        return None
    fixed = indexes.keywords(scopes, indexing_seconds(settings)).with_fixes(scopes)
    if not fixed:
        return None
    from automemory.text.similar import tells_of

    for row in fixed:
        summary = row.text.partition("\n")[0]
        if tells_of(failure, summary, row.title):
            return row.record
    return None


def finder_for(context: Context, scopes: list[str], *, for_recall: bool = False) -> Finder:
    """A finder that has the parts of the context that it needs."""
    return Finder(
        indexes=context.indexes,
        settings=context.settings,
        scopes=scopes,
        has_expired=context.access.expired,
        notify=context.notify,
        data_folder=context.home.data_folder,
        in_server=context.in_server,
        for_recall=for_recall,
    )


def indexing_seconds(settings: Recall) -> float:
    """How long a waiting turn may spend on bringing the keyword index in step with the files."""
    return settings.deadline_seconds * _INDEXING_SHARE_OF_DEADLINE


def _ask_servers(query: Query, context: Context) -> "list[ServerRecall]":
    """Start asking the other memory servers, if there are any and only the owner will see the answer."""
    settings = context.settings
    if not (settings.servers and context.caller.private):
        return []
    from automemory.external.links import links
    from automemory.recall.servers import ServerRecall

    configured = links(context.home.root, context.caller.agent, settings)
    return [ServerRecall(query, link, settings, context.notify) for link in configured if link.settings.recall]
