"""`automemory recall`. Most calls of it never get here: `quick.py` takes them."""

from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json
from automemory.cli.quick_memory import open_memory
from automemory.cli.quick_recall import show_recall
from automemory.text.plain import one_line

if TYPE_CHECKING:
    from automemory.memory import Trial


@click.command(context_settings=options.FREE_TEXT)
@click.argument("prompt")
@click.option("--explain", is_flag=True, help="Say why, and show what nearly was. Nothing is noted as injected.")
@options.caller
@options.as_json
def recall(prompt: str, explain: bool, as_json: bool, **caller: str | None) -> None:
    """Print what would be injected before this prompt, which may be nothing.

    \b
    Example:
      automemory recall "deploy billing to staging"
      automemory recall "deploy billing to staging" --explain
    """
    given = {name: value for name, value in caller.items() if value}
    if explain:
        _explain(prompt, given, as_json)
    else:
        show_recall(options.home(), prompt, given, as_json=as_json)


def _explain(prompt: str, caller: dict[str, str], as_json: bool) -> None:
    """Like a hook, this loads no model. It has the vectors while the service runs."""
    with open_memory(options.home(), caller, vectors=False) as memory:
        trial = memory.try_prompt(prompt)
        if as_json:
            show_json(trial.to_json())
        else:
            show(_described(trial))
        finish(memory.problems)


def _described(trial: "Trial") -> str:
    lines = [trial.summary]
    for mark, group in (("+", trial.injected), ("-", trial.near)):
        for line in group:
            lines.append(f"\n{mark} {one_line(line.record.text)} ({line.record.id})")
            lines.append(f"  {line.why}")
    return "\n".join(lines)
