"""`automemory update`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory


@click.command()
@click.argument("id")
@click.argument("text")
@click.option("--was", metavar="TEXT", help="The summary as you saw it. If it has changed since, both are kept.")
@options.with_memory
def update(memory: Memory, id: str, text: str, was: str | None, as_json: bool) -> None:
    """Replace an entry's summary.

    \b
    Example:
      automemory update FACT-20260405-3c2a2580 "Invoices go out on the 5th."
    """
    show_record(memory.update(id, text, was=was), as_json)
