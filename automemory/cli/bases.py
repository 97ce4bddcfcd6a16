"""`kb`: knowledge bases."""

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, show_table, tell
from automemory.memory import Memory

_team = click.option("--team", metavar="ID", help="On a hub: the team whose base it is.")


@click.group()
def kb() -> None:
    """Folders of documents, skills or code that agents search."""


@kb.command()
@click.argument("id")
@click.argument("folder")
@click.option("--agent", "agents", multiple=True, metavar="ID", help="Bind it to this agent only. Can be repeated.")
@click.option("--write", is_flag=True, help="Let the bound agents store entries in it.")
@_team
@options.as_json
def add(id: str, folder: str, agents: tuple[str, ...], write: bool, team: str | None, as_json: bool) -> None:
    """Add a base, bound to every agent by default.

    Example: automemory kb add policies ~/policies --agent finance
    """
    with _memory(team) as memory:
        memory.add_base(id, folder, agents, write=write)
        base = next(base for base in memory.bases() if base.id == id)
    if base.writers and len(base.readers) > 1:
        tell(f"warning: what one agent stores in kb:{id} is read by all of {', '.join(base.readers)}.")
    with _memory(team, base.readers[0] if base.readers else "main") as memory:
        passages = sum(memory.stats().get(f"kb:{id}", {}).values())
    if as_json:
        show_json(base._asdict())
    else:
        show(f"Added kb:{id} with {passages} passages, for {', '.join(base.readers) if agents else 'every agent'}.")
    finish(memory.problems)


@kb.command("list")
@_team
@options.as_json
def list_bases(team: str | None, as_json: bool) -> None:
    """List the bases, and who reads and writes each."""
    with _memory(team) as memory:
        bases = memory.bases()
    if as_json:
        show_json([base._asdict() for base in bases])
    else:
        show_table(
            ("id", "readers", "writers", "folder"),
            [(b.id, ", ".join(b.readers), ", ".join(b.writers), b.folder) for b in bases],
        )


@kb.command()
@click.argument("id")
@_team
@options.as_json
def remove(id: str, team: str | None, as_json: bool) -> None:
    """Remove a base. Its folder stays."""
    with _memory(team, vectors=False) as memory:
        memory.remove_base(id)
        memory.run(["index"])
    if as_json:
        show_json({"id": id})
    else:
        show(f"Removed kb:{id}.")


def _memory(team: str | None, agent: str = "main", *, vectors: bool = True) -> Memory:
    from pathlib import Path

    from automemory.hub.teams import Teams

    return (
        Memory.from_context(Teams(Path(options.home())).context(team, vectors=vectors))
        if team
        else Memory(agent, options.home(), vectors=vectors, notify=tell)
    )


COMMANDS = (kb,)
