"""`automemory recall`. Most calls of it never get here: `quick.py` takes them."""

import click

from automemory.cli import options
from automemory.cli.quick_recall import show_recall


@click.command(context_settings=options.FREE_TEXT)
@click.argument("prompt")
@options.caller
@options.as_json
def recall(prompt: str, as_json: bool, **caller: str | None) -> None:
    """Print what would be injected before this prompt, which may be nothing.

    \b
    Example:
      automemory recall "deploy billing to staging"
    """
    given = {name: value for name, value in caller.items() if value}
    show_recall(options.home(), prompt, given, as_json=as_json)
