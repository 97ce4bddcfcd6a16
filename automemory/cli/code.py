"""`automemory code`."""

import click

from automemory.cli import options
from automemory.cli.output import show, show_json
from automemory.memory import Memory


@click.command()
@click.argument("name")
@options.scope
@options.with_memory
def code(memory: Memory, name: str, scope: str | None, as_json: bool) -> None:
    """Find a symbol in the knowledge bases: its definition, its file's imports, and its callers.

    \b
    Example:
      automemory code send_invoice --scope kb:billing
    """
    symbol = memory.symbol(name, scope)
    if as_json:
        show_json(symbol.to_json())
    else:
        show(symbol.text or "Nothing found.")
