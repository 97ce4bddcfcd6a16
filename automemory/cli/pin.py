"""`automemory pin`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory


@click.command()
@click.argument("id")
@options.with_memory
def pin(memory: Memory, id: str, as_json: bool) -> None:
    """Put an entry in the profile, which the agent is told on every turn.

    \b
    Example:
      automemory pin FACT-20260402-5d1c0f3e
    """
    show_record(memory.pin(id), as_json)
