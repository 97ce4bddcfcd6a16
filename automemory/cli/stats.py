"""`automemory stats`."""

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, show_table
from automemory.memory import Memory
from automemory.records import KINDS
from automemory.text.wording import say


@click.command()
@options.with_memory
def stats(memory: Memory, as_json: bool) -> None:
    """Count the records of each kind in each scope.

    \b
    Example:
      automemory stats --agent finance
    """
    counts = memory.stats()
    if as_json:
        show_json(counts)
        return
    rows = [(scope, *count_by_kind.values()) for scope, count_by_kind in counts.items()]
    show_table(("scope", *KINDS), rows)
    problems = memory.problems
    if waiting := sum(memory.count_suggestions().values()):
        show(say(memory.settings.language, "waiting_suggestions", count=waiting))
    finish([*problems, *memory.problems])
