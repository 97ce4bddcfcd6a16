"""`automemory export`."""

from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.output import tell
from automemory.memory import Memory


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--output", "-o", type=click.Path(path_type=Path), metavar="FILE", help="Another way to name FILE.")
@options.scope
@click.option("--all", "everything", is_flag=True, help="Every scope of the home, not only the agent's.")
@options.with_memory
def export(
    memory: Memory, file: Path | None, output: Path | None, scope: str | None, everything: bool, as_json: bool
) -> None:
    """Write the memory as JSON, to FILE or to stdout.

    \b
    Example:
      automemory export --all memory.json
      automemory export --scope global --output memory.json
    """
    if file and output:
        raise click.UsageError("give FILE or --output, not both.")
    file = file or output
    if file:
        tell(memory.export_file(file, scope, everything=everything))
    else:
        print(memory.export_text(scope, everything=everything))
