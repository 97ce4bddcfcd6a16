"""`automemory get`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory


@click.command()
@click.argument("id")
@options.with_memory
def get(memory: Memory, id: str, as_json: bool) -> None:
    """Print one record.

    \b
    Example:
      automemory get LRN-20260405-56a06265
    """
    show_record(memory.get(id), as_json)
