"""`automemory unpin`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory


@click.command()
@click.argument("id")
@options.with_memory
def unpin(memory: Memory, id: str, as_json: bool) -> None:
    """Take a pinned entry or a standing rule out of the profile. It is still recalled.

    \b
    Example:
      automemory unpin FACT-20260402-5d1c0f3e
    """
    show_record(memory.unpin(id), as_json)
