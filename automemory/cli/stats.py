"""`automemory stats`."""

import click

from automemory.cli import options
from automemory.cli.output import show_json, show_table
from automemory.memory import Memory
from automemory.records import KINDS


@click.command()
@options.with_memory
def stats(memory: Memory, as_json: bool) -> None:
    """Count the records of each kind in each scope.

    \b
    Example:
      automemory stats --agent finance
    """
    counts = memory.stats()
    if as_json:
        show_json(counts)
        return
    rows = [(scope, *count_by_kind.values()) for scope, count_by_kind in counts.items()]
    show_table(("scope", *KINDS), rows)
