"""`automemory stats`."""

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, show_table
from automemory.memory import Memory
from automemory.records import KINDS
from automemory.text.wording import say


@click.command()
@options.scope
@options.with_memory
def stats(memory: Memory, scope: str | None, as_json: bool) -> None:
    """Count the records of each kind in each scope.

    \b
    Example:
      automemory stats --agent finance
      automemory stats --scope global
    """
    counts = memory.stats(scope)
    if as_json:
        show_json(counts)
        return
    rows = [(name, *count_by_kind.values()) for name, count_by_kind in counts.items()]
    show_table(("scope", *KINDS), rows)
    problems = memory.problems
    suggestions = memory.count_suggestions()
    waiting = suggestions.get(scope, 0) if scope else sum(suggestions.values())
    if waiting:
        show(say(memory.settings.language, "waiting_suggestions", count=waiting))
    finish([*problems, *memory.problems])
