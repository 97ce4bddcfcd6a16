"""`automemory team`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_hits
from automemory.memory import Memory
from automemory.records import TEAM_SEARCHES


@click.command()
@click.argument("what", type=click.Choice(TEAM_SEARCHES))
@click.argument("query")
@click.option("--limit", default=5, show_default=True, help="How many hits.")
@click.option("--wiki-id", metavar="ID", help="The wiki to search, in place of team.wiki_id.")
@options.with_memory
def team(memory: Memory, what: str, query: str, limit: int, wiki_id: str | None, as_json: bool) -> None:
    """Search the team's server.

    \b
    Example:
      automemory team conversations "why are Friday deploys frozen?"
    """
    show_hits(memory.search_team(what, query, limit, wiki_id=wiki_id), as_json)
