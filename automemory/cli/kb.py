"""`automemory kb`: knowledge bases."""

from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, show_table, tell
from automemory.memory import Memory
from automemory.records import StepName
from automemory.scopes import ScopeKind

_team = click.option("--team", metavar="ID", help="On a hub: the team whose base it is.")


@click.group()
def kb() -> None:
    """Folders of documents, skills or code that agents search.

    \b
    Example:
      automemory kb add handbook ~/handbook
      automemory search "refund policy" --scope kb:handbook
    """


@kb.command()
@click.argument("id")
@click.argument("folder")
@click.option("--agent", "agents", multiple=True, metavar="ID", help="Bind it to this agent only. Can be repeated.")
@click.option("--write", is_flag=True, help="Let the bound agents store entries in it.")
@_team
@options.as_json
def add(id: str, folder: str, agents: tuple[str, ...], write: bool, team: str | None, as_json: bool) -> None:
    """Add a base, bound to every agent by default.

    \b
    Example:
      automemory kb add policies ~/policies --agent finance
    """
    with _open_memory(team) as memory:
        memory.add_base(id, folder, agents, write=write)
        base = next(base for base in memory.bases() if base.id == id)
    scope = ScopeKind.BASE.named(id)
    readers = ", ".join(base.readers)
    if base.writers and len(base.readers) > 1:
        tell(f"warning: what one agent stores in {scope} is read by all of {readers}.")
    first_reader = base.readers[0] if base.readers else "main"
    with _open_memory(team, first_reader) as memory:  # Only an agent that reads the base can count its passages.
        count_by_kind = memory.stats().get(scope, {})
    if as_json:
        show_json(base._asdict())
    else:
        bound_to = readers if agents else "every agent"
        show(f"Added {scope} with {sum(count_by_kind.values())} passages, for {bound_to}.")
    finish(memory.problems)


@kb.command("list")
@_team
@options.as_json
def list_bases(team: str | None, as_json: bool) -> None:
    """List the bases, and who reads and writes each.

    \b
    Example:
      automemory kb list
    """
    with _open_memory(team) as memory:
        bases = memory.bases()
    if as_json:
        show_json([base._asdict() for base in bases])
        return
    rows = [(base.id, ", ".join(base.readers), ", ".join(base.writers), base.folder) for base in bases]
    show_table(("id", "readers", "writers", "folder"), rows)


@kb.command()
@click.argument("id")
@_team
@options.as_json
def remove(id: str, team: str | None, as_json: bool) -> None:
    """Remove a base. Its folder stays.

    \b
    Example:
      automemory kb remove policies
    """
    with _open_memory(team, vectors=False) as memory:
        memory.remove_base(id)
        memory.run([StepName.INDEX.value])  # This drops the base's passages from the index.
    if as_json:
        show_json({"id": id})
    else:
        show(f"Removed {ScopeKind.BASE.named(id)}.")


def _open_memory(team: str | None, agent: str = "main", *, vectors: bool = True) -> Memory:
    """The memory of a team on this hub, where every agent reads every base, or else that of the agent."""
    if not team:
        return Memory(agent, options.home(), vectors=vectors, notify=tell)
    from automemory.hub.teams import Teams

    return Teams(Path(options.home())).memory(team, vectors=vectors)
