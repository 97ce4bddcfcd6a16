"""`automemory update`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory


@click.command()
@click.argument("id")
@click.argument("text")
@options.with_memory
def update(memory: Memory, id: str, text: str, as_json: bool) -> None:
    """Replace an entry's summary.

    \b
    Example:
      automemory update FACT-20260405-3c2a2580 "Invoices go out on the 5th."
    """
    show_record(memory.update(id, text), as_json)
