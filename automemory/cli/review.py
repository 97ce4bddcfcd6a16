"""`automemory review`."""

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, show_table
from automemory.cli.record_output import day_of
from automemory.memory import Memory
from automemory.records import Record

_COLUMNS = ("id", "kind", "scope", "date", "count", "text")


@click.command()
@options.scope
@options.with_memory
def review(memory: Memory, scope: str | None, as_json: bool) -> None:
    """Go through the suggestions, best first.

    \b
    Example:
      automemory review
    """
    _list(memory.review(scope), as_json)


def _list(suggestions: list[Record], as_json: bool) -> None:
    if as_json:
        show_json([suggestion.to_json() for suggestion in suggestions])
    elif suggestions:
        show_table(_COLUMNS, [[one.id, one.kind, one.scope, day_of(one), one.count, one.text] for one in suggestions])
    else:
        show("No suggestions are waiting.")
