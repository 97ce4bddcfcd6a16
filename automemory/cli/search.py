"""`automemory search`."""

import click

from automemory.cli import options
from automemory.cli.quick_search import DEFAULT_LIMIT
from automemory.cli.record_output import show_hits
from automemory.memory import Memory


@click.command(context_settings=options.FREE_TEXT)
@click.argument("query")
@options.scope
@click.option("--limit", default=DEFAULT_LIMIT, show_default=True, help="How many hits.")
@click.option("--explain", is_flag=True, help="Show each signal's part of the ranking.")
@options.with_memory
def search(memory: Memory, query: str, scope: str | None, limit: int, explain: bool, as_json: bool) -> None:
    """Print the best matches.

    \b
    Example:
      automemory search "which database did we choose?"
      automemory search "refund policy" --scope kb:handbook --limit 3
    """
    hits = memory.search(query, limit, scope=scope, explain=explain)
    show_hits(hits, as_json)
