"""`automemory resolve`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory


@click.command()
@click.argument("id")
@click.option("--fix", metavar="TEXT", help="What solved it.")
@options.with_memory
def resolve(memory: Memory, id: str, fix: str | None, as_json: bool) -> None:
    """Mark an entry as resolved.

    \b
    Example:
      automemory resolve ERR-20260402-5d1c0f3e --fix "Install libpq-dev first."
    """
    show_record(memory.resolve(id, fix), as_json)
