"""`automemory injected`."""

from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, tell
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.memory import InjectedTurn


@click.command()
@options.agent
@click.option("--session", metavar="ID", help="Only this conversation.")
@options.as_json
def injected(agent: str, session: str | None, as_json: bool) -> None:
    """Show what was put before which prompt, and why, newest first.

    \b
    Example:
      automemory injected
      automemory injected --session 0191cd68-4a82-4b00-b761-59ada710e480 --json
    """
    with Memory(agent, options.home(), notify=tell) as memory:
        turns = memory.injected(session)
        if as_json:
            show_json([turn.to_json() for turn in turns])
        elif turns:
            show("\n\n".join(_described(turn) for turn in turns))
        else:
            tell("Nothing has been injected here.")
        finish(memory.problems)


def _described(turn: "InjectedTurn") -> str:
    lines = [f"{turn.time}, conversation {turn.session}" if turn.session else turn.time]
    if turn.prompt:
        lines.append(f"> {turn.prompt}")
    for line in turn.lines:
        lines.append(f"  {line.id}: {line.why}")
        lines.append(f"    {line.text or '(not in this memory now)'}")
    return "\n".join(lines)
