"""Follows forgotten text to the memory services that it was sent to."""

from collections.abc import Iterator

from automemory.context import Context
from automemory.external.cleaning import clean_answer
from automemory.external.links import Link, source_links
from automemory.external.sources.sent_log import senders
from automemory.scopes import ScopeKind
from automemory.upkeep.forget.selection import ForgetSelection


def forget_in_sources(
    context: Context, selection: ForgetSelection, scopes: list[str], dry_run: bool
) -> Iterator[tuple[str, str]]:
    """Yield the service and the text of each memory that goes for its own words. Call this without the home's lock."""
    agent = context.caller.agent
    searches_text = bool(selection.query) and context.caller.private and ScopeKind.AGENT.named(agent) in scopes
    for link in _links_in_use(context):
        from automemory.external.sources.withdrawal import withdraw  # It imports the HTTP client.

        is_unwanted = selection.query_selects if searches_text and link.agent == agent else None
        outcome = withdraw(link, is_unwanted, dry_run=dry_run)
        context.problems += outcome.problems
        for notice in outcome.notices:
            context.notify(notice)
        for memory in outcome.matches:
            yield link.title, clean_answer(memory.text)


def _links_in_use(context: Context) -> Iterator[Link]:
    """A shared entry may have come from another agent's message. Only the owner is told about the services."""
    if not context.caller.private:
        return
    home = context.home
    for agent in dict.fromkeys([context.caller.agent, *senders(home.root)]):
        for link in source_links(home.root, agent, home.config.settings(agent)):
            if link.settings.address or link.sent_log.exists():
                yield link
