"""`automemory migrate`."""

from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.import_ import show_imported
from automemory.cli.output import finish, show_json
from automemory.memory import Memory
from automemory.records import SOURCES

if TYPE_CHECKING:
    from automemory.memory import Imported


@click.command()
@click.argument("action", type=click.Choice(["check", "run", "verify"]))
@click.argument("folder", type=click.Path(), required=False)
@click.option("--source", metavar="FOLDER|mem0|memos", help="A LanceDB folder, or a service in config.toml.")
@click.option("--skip-existing", is_flag=True, expose_value=False, help="Accepted; known rows are always skipped.")
@options.into_scope
@options.dry_run
@options.with_memory
def migrate(
    memory: Memory, action: str, folder: str | None, source: str | None, scope: str | None, dry_run: bool, as_json: bool
) -> None:
    """Import from LanceDB, mem0 or MemOS.

    Without a source, it reads the LanceDB tables in the usual places. `check` only counts, and `verify` fails if
    something has not been imported.

    \b
    Example:
      automemory migrate check
      automemory migrate run --source ~/backup/lancedb
      automemory migrate run --source mem0
    """
    if folder and source:
        raise click.UsageError("Give FOLDER or --source, but not both.")
    dry_run = dry_run or action != "run"
    if source and source.lower() in SOURCES:
        results = memory.import_source(source.lower(), scope, dry_run=dry_run)
    else:
        results = memory.migrate(folder or source, scope, dry_run=dry_run)
    if as_json:
        show_json([result._asdict() for result in results])
    problems: list[str] = []
    for result in results:
        problems += result.problems
        if action == "verify" and result.added:
            problems.append(_not_imported(result))
        if not as_json:
            show_imported(memory, result, dry_run)
    finish(problems)


def _not_imported(result: "Imported") -> str:
    return f"{result.source}: rows not imported yet: {sum(result.added.values()):,}. `migrate run` imports them."
