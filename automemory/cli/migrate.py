"""`automemory migrate`."""

from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.import_ import show_imported
from automemory.cli.output import finish, show_json
from automemory.memory import Memory


@click.command()
@click.argument("action", type=click.Choice(["check", "run"]))
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@options.into_scope
@options.with_memory
def migrate(memory: Memory, action: str, folder: Path | None, scope: str | None, as_json: bool) -> None:
    """Read a LanceDB table, from FOLDER or the usual places. `check` only counts.

    \b
    Example:
      automemory migrate check
      automemory migrate run ~/backup/lancedb
    """
    dry_run = action == "check"
    results = memory.migrate(folder, scope, dry_run=dry_run)
    if as_json:
        show_json([result._asdict() for result in results])
    problems: list[str] = []
    for result in results:
        problems += result.problems
        if not as_json:
            show_imported(memory, result, dry_run)
    finish(problems)
