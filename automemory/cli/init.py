"""`automemory init`."""

import os
import sys
from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.offers import put_offers
from automemory.cli.output import show, show_json, tell
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import Caller


@click.command()
@options.agents
@click.option("--yes", "-y", is_flag=True, help="Accept the offers about your notes and what Auto Memory left.")
@click.option("--keep-notes", is_flag=True, help="Never archive the notes that you wrote yourself.")
@options.as_json
def init(agents: tuple[str, ...], yes: bool, keep_notes: bool, as_json: bool) -> None:
    """Create what the workspaces lack; those of all known agents by default.

    \b
    Example:
      automemory init
      automemory init finance
    """
    home = Home(Path(options.home()), os.environ)
    names = list(agents) or home.agents()
    written = _init_agents(home, names)
    if not as_json:
        for path in written:
            show(f"Wrote {path}")
        show(f"Ready: {', '.join(names)}.")
    done = [Memory.keep_notes(home, name) for name in names if keep_notes]
    offers = Memory.init_offers(home.reloaded(), names)
    answers = put_offers(offers, agreed=yes, may_ask=sys.stdin.isatty())
    done += answers.done
    if as_json:
        show_json({"agents": names, "written": written, "done": done, "offered": answers.left})
        return
    for outcome in done:
        show(outcome)


def init_agent(home: Home, agent: str) -> list[Path]:
    """Create what the workspace of one agent lacks, and return the files written. The agent may be a new one."""
    with Memory.in_home(home, Caller(agent), tell) as memory:
        return memory.init()


def _init_agents(home: Home, agents: list[str]) -> list[str]:
    """Every name is checked before the first file is written."""
    for agent in agents:
        home.check_agent(agent, new=True)
    written = []
    for agent in agents:
        written += [str(path) for path in init_agent(home, agent)]
    return written
