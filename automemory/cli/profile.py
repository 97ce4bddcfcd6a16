"""`automemory profile`."""

import click

from automemory.cli import options
from automemory.cli.output import show, show_json
from automemory.memory import Memory


@click.command()
@options.with_memory
def profile(memory: Memory, as_json: bool) -> None:
    """Print what the agent is told on every turn, and what did not fit.

    \b
    Example:
      automemory profile --project ~/code/billing
    """
    told = memory.profile()
    if as_json:
        show_json(told.to_json())
    else:
        show(told.report(memory.settings.language))
