"""`automemory why`."""

from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import show, show_json
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.memory import Receipt


@click.command(context_settings=options.FREE_TEXT)
@click.argument("text", metavar="TEXT|ID")
@options.with_memory
def why(memory: Memory, text: str, as_json: bool) -> None:
    """Show which rule kept or dropped a line, where an entry came from, and when it was injected.

    \b
    Example:
      automemory why "the staging port is 8443"
      automemory why LRN-20260405-56a06265
    """
    receipts = memory.why(text)
    if as_json:
        show_json([receipt._asdict() for receipt in receipts])
        return
    for receipt in receipts:
        lines = [_heading(receipt), receipt.text, _origin(receipt), receipt.place]
        show("\n    ".join(line for line in lines if line))


def _heading(receipt: "Receipt") -> str:
    about = "if you said this" if receipt.about == "trial" else receipt.about
    if receipt.rule:
        return f"{about}: {receipt.verdict} ({receipt.rule})"
    return f"{about}: {receipt.verdict}"


def _origin(receipt: "Receipt") -> str:
    parts = [receipt.id, receipt.time]
    if receipt.session:
        parts.append(f"conversation {receipt.session}")
    return ", ".join(part for part in parts if part)
