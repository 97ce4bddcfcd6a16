"""`automemory undo`."""

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, show_table
from automemory.errors import UsageError
from automemory.memory import Memory


@click.command()
@click.argument("id", type=int, required=False)
@click.option("--list", "listing", is_flag=True, help="List what can be undone.")
@options.dry_run
@options.with_memory
def undo(memory: Memory, id: int | None, listing: bool, dry_run: bool, as_json: bool) -> None:
    """Reverse a change; by default your own last one.

    \b
    Example:
      automemory undo --list
      automemory undo 12
    """
    if listing and id is not None:
        raise UsageError("give an id or --list, but not both.")
    if listing:
        _show_journal(memory, as_json)
        return
    if dry_run:
        _show_preview(memory, id, as_json)
        return
    change = memory.undo(id)
    if as_json:
        show_json(change.to_json())
        return
    show(f"Undid change {change.id} ({change.label}) in:")
    for path in change.paths:
        show(f"  {path}")


def _show_preview(memory: Memory, id: int | None, as_json: bool) -> None:
    change, diffs = memory.preview_undo(id)
    if as_json:
        show_json(change.to_json() | {"diffs": diffs})
        return
    show(f"Undoing change {change.id} ({change.label}) would do this:")
    show("\n".join(diffs.values()))


def _show_journal(memory: Memory, as_json: bool) -> None:
    changes = memory.journal()
    if as_json:
        show_json([change.to_json() for change in changes])
        return
    rows = [(change.id, change.time, change.label, len(change.paths)) for change in changes]
    show_table(("id", "time", "change", "files"), rows)
