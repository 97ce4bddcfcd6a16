"""Imports all that mem0 or MemOS holds, straight from the service."""

from functools import partial

from automemory.context import Context
from automemory.errors import UsageError
from automemory.external.links import source_links
from automemory.external.sources.memories import RemoteMemory
from automemory.external.sources.source import Source
from automemory.scopes import ScopeKind
from automemory.upkeep.transfer.foreign import check_importable
from automemory.upkeep.transfer.importing import Imported, import_rows

_TIMEOUT_SECONDS = 30
_RETRIES = 3


def import_source(context: Context, name: str, scope: str | None, dry_run: bool) -> list[Imported]:
    """Import each account that an agent of this home has on the service. Nothing is changed there.

    If a listing breaks off, what was read is imported, and the result has a problem that says so.
    """
    context.access.require_owner()
    if scope:
        check_importable(scope)
    sources = _sources_by_agent(context, name)
    if not sources:
        raise UsageError(f"{name} is not configured. Set {name}.api_key and {name}.user_id in config.toml.")
    results = []
    for agent, source in sources.items():
        is_callers = agent == context.caller.agent
        own_scope = context.access.writable() if is_callers else ScopeKind.AGENT.named(agent)
        results.append(_import_account(context, name, source, own_scope, scope, dry_run))
    return results


def _sources_by_agent(context: Context, name: str) -> dict[str, Source]:
    """An account that several agents share is read once, for the first of them. The caller comes first."""
    home = context.home
    sources: dict[str, Source] = {}
    for agent in dict.fromkeys([context.caller.agent, *home.agents()]):
        for link in source_links(home.root, agent, home.config.settings(agent)):
            if link.name != name or not link.settings.address:
                continue
            source = Source(link, _TIMEOUT_SECONDS)
            if all(source.service.account != known.service.account for known in sources.values()):
                sources[agent] = source
    return sources


def _import_account(
    context: Context, name: str, source: Source, own_scope: str, scope: str | None, dry_run: bool
) -> Imported:
    title = f"{name}, {source.service.account}"
    listing = source.listing(source.service.page, _RETRIES, partial(_show_progress, context, title))
    memories = listing.memories
    if not listing.failure:
        listed = {memory.id for memory in memories}
        memories += [memory for memory in _of_sessions(context, title, source) if memory.id not in listed]
    rows = [memory.row for memory in memories]
    imported = import_rows(context, title, rows, scope, dry_run, own_scope=own_scope)
    if listing.failure:
        imported.problems.append(f"{title}: the listing broke off after {len(rows):,} memories: {listing.failure}")
    if listing.doubt:
        imported.problems.append(f"{title}: the listing may be partial: {listing.doubt}")
    return imported


def _of_sessions(context: Context, title: str, source: Source) -> list[RemoteMemory]:
    """The first listing may well have held these too, so a failure is only a warning."""
    if source.service.session_pages is None:
        return []
    title = f"{title}, single conversations"
    listing = source.listing(source.service.session_pages, _RETRIES, partial(_show_progress, context, title))
    if reason := listing.failure or listing.doubt:
        context.notify(f"warning: {title}: the listing may be partial: {reason}")
    return listing.memories


def _show_progress(context: Context, title: str, page: int, memories: int) -> None:
    context.notify(f"{title}: read page {page}, {memories:,} memories so far.")
