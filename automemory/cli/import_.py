"""`automemory import`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.memory import Imported


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@options.into_scope
@options.dry_run
@options.with_memory
def import_file(memory: Memory, file: Path, scope: str | None, dry_run: bool, as_json: bool) -> None:
    """Read an export of automemory, memory-lancedb-pro, mem0 or MemOS.

    \b
    Example:
      automemory import memory.json --dry-run
    """
    result = memory.import_file(file, scope, dry_run=dry_run)
    if as_json:
        show_json(result._asdict())
    else:
        show_imported(memory, result, dry_run)
    finish(result.problems)


def show_imported(memory: Memory, result: "Imported", dry_run: bool) -> None:
    """Print how many rows one source added, and to which scopes."""
    verb = "would add" if dry_run else "added"
    left_out = f"already there {result.known}, not current {result.skipped}, bad {len(result.problems)}"
    show(f"{result.source}: {verb} {sum(result.added.values())}, {left_out}")
    for scope, count in result.added.items():
        note = "" if memory.can_read(scope) else " (outside what this agent reads by default)"
        show(f"  {scope}: {count}{note}")
