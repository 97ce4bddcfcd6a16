"""`export`, `import` and `migrate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, tell
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.upkeep.transfer.importing import Imported

_into = click.option("--scope", metavar="SCOPE", help="Put the rows into this scope instead of their own.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@options.scope
@click.option("--all", "everything", is_flag=True, help="Every scope of the home, not only the agent's.")
@options.with_memory
def export(memory: Memory, file: Path | None, scope: str | None, everything: bool, as_json: bool) -> None:
    """Write the memory as JSON, to FILE or to stdout."""
    text = json.dumps(memory.export(scope, everything=everything), ensure_ascii=False, indent=1)
    if file:
        file.touch(0o600)
        file.write_text(text + "\n", encoding="utf-8")
        tell(f"Wrote {file}.")
    else:
        print(text)


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@_into
@options.dry_run
@options.with_memory
def import_file(memory: Memory, file: Path, scope: str | None, dry_run: bool, as_json: bool) -> None:
    """Read an export of automemory, memory-lancedb-pro, mem0 or MemOS."""
    result = memory.import_file(file, scope, dry_run=dry_run)
    if as_json:
        show_json(result._asdict())
    _report(memory, [result], dry_run, as_json)


@click.command()
@click.argument("action", type=click.Choice(["check", "run"]))
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@_into
@options.with_memory
def migrate(memory: Memory, action: str, folder: Path | None, scope: str | None, as_json: bool) -> None:
    """Read a LanceDB table, from FOLDER or the usual places. `check` only counts."""
    results = memory.migrate(folder, scope, dry_run=action == "check")
    if as_json:
        show_json([result._asdict() for result in results])
    _report(memory, results, action == "check", as_json)


def _report(memory: Memory, results: list["Imported"], dry_run: bool, as_json: bool) -> None:
    for result in [] if as_json else results:
        left = f"already there {result.known}, not current {result.skipped}, bad {len(result.problems)}"
        show(f"{result.source}: {'would add' if dry_run else 'added'} {sum(result.added.values())}, {left}")
        for scope, count in result.added.items():
            unread = "" if memory.can_read(scope) else " (outside what this agent reads by default)"
            show(f"  {scope}: {count}{unread}")
    finish([problem for result in results for problem in result.problems])


COMMANDS = (export, import_file, migrate)
