"""`automemory store`."""

import click

from automemory.cli import options
from automemory.cli.record_output import show_record
from automemory.memory import Memory
from automemory.records import ENTRY_KINDS, PRIORITIES, Kind


@click.command()
@click.argument("text")
@click.option(
    "--kind", type=click.Choice(ENTRY_KINDS, case_sensitive=False), default=Kind.FACT.value, show_default=True
)
@options.scope
@click.option("--priority", type=click.Choice(PRIORITIES, case_sensitive=False))
@options.with_memory
def store(memory: Memory, text: str, kind: str, scope: str | None, priority: str | None, as_json: bool) -> None:
    """Remember something.

    \b
    Example:
      automemory store "Invoices go out on the 3rd."
      automemory store "Run migrations before a deploy." --kind practice --scope global
    """
    entry = memory.store(text, kind, scope, priority=priority)
    show_record(entry, as_json)
