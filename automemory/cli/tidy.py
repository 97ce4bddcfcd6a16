"""`automemory tidy`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, tell
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.memory import Tidied


@click.command()
@click.option("--apply", is_flag=True, help="Make the changes.")
@options.with_memory
def tidy(memory: Memory, apply: bool, as_json: bool) -> None:
    """Show the duplicates, wrappers, secrets and junk in the memory files, as a diff.

    It also offers to move the messages in the daily logs out of the workspace.

    \b
    Example:
      automemory tidy
      automemory tidy --apply
    """
    files = memory.tidy(apply)
    if as_json:
        show_json([file._asdict() for file in files])
    elif files:
        show("".join(file.diff for file in files))
        _show_summary(files, apply)
    else:
        show("Nothing to tidy.")


def _show_summary(files: list["Tidied"], applied: bool) -> None:
    totals = Counter[str]()
    for file in files:
        totals += Counter(file.faults)
    faults = ", ".join(f"{name} {count}" for name, count in totals.items())
    if not applied:
        advice = "Nothing was changed; --apply does it."
    elif totals["secrets"]:
        advice = "`automemory undo` reverses all but the secrets."
    else:
        advice = "`automemory undo` reverses this."
    show(f"{len(files)} files: {faults}. {advice}")
    if totals["secrets"]:
        tell("Replace those secrets too: git history and the host's transcripts may still hold them.")
