"""The commands that change memory."""

import sys
from collections import Counter

import click

from automemory.cli import options
from automemory.cli.finding import show_record
from automemory.cli.output import show, show_json, show_table, tell
from automemory.errors import UsageError
from automemory.memory import Memory
from automemory.records import ENTRY_KINDS, PRIORITIES

_MAX_PREVIEWED = 200


@click.command()
@click.argument("text")
@click.option("--kind", type=click.Choice(ENTRY_KINDS, case_sensitive=False), default="fact", show_default=True)
@options.scope
@click.option("--priority", type=click.Choice(PRIORITIES, case_sensitive=False))
@options.with_memory
def store(memory: Memory, text: str, kind: str, scope: str | None, priority: str | None, as_json: bool) -> None:
    """Remember something.

    Example: automemory store "Invoices go out on the 3rd."
    """
    show_record(memory.store(text, kind, scope, priority=priority), as_json)


@click.command()
@click.argument("id")
@click.argument("text")
@options.with_memory
def update(memory: Memory, id: str, text: str, as_json: bool) -> None:
    """Replace an entry's summary."""
    show_record(memory.update(id, text), as_json)


@click.command()
@click.argument("id")
@click.option("--fix", metavar="TEXT", help="What solved it.")
@options.with_memory
def resolve(memory: Memory, id: str, fix: str | None, as_json: bool) -> None:
    """Mark an entry as resolved."""
    show_record(memory.resolve(id, fix), as_json)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--query", metavar="TEXT", help="Whatever holds this text, in any letter case.")
@options.scope
@click.option("--before", metavar="DATE", help="Only what is older than this day.")
@options.yes
@options.dry_run
@options.with_memory
def forget(
    memory: Memory,
    ids: tuple[str, ...],
    query: str | None,
    scope: str | None,
    before: str | None,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove records for good, after showing them.

    Example: automemory forget --query "old address"
    """
    from automemory.upkeep.forget.forget import ELSEWHERE

    previewing = dry_run or not yes
    removals = memory.forget(ids, query=query, scope=scope, before=before, dry_run=previewing)
    report = tell if as_json else show
    for removal in [] if as_json and (yes or dry_run) else removals[:_MAX_PREVIEWED]:
        report(f"{removal.path}:{removal.line}: {removal.text}")
    if previewing and not dry_run and removals:
        if not options.confirmed(f"Matches: {len(removals)}. Remove for good?"):
            tell("\nNothing was removed. --yes removes without asking.")
            sys.exit(1)
        removals, previewing = memory.forget(ids, query=query, scope=scope, before=before), False
    if as_json:
        show_json([removal._asdict() for removal in removals])
    outcome = f"Entries and lines {'to remove' if previewing else 'removed'}: {len(removals)}."
    report(f"{outcome if removals else 'Nothing matches.'} {ELSEWHERE}")


@click.command()
@click.option("--apply", is_flag=True, help="Make the changes.")
@options.with_memory
def tidy(memory: Memory, apply: bool, as_json: bool) -> None:
    """Show the duplicates, wrappers, secrets and junk in the memory files, as a diff."""
    found = memory.tidy(apply)
    if as_json:
        show_json([tidied._asdict() for tidied in found])
        return
    show("".join(tidied.diff for tidied in found))
    totals = sum((Counter(tidied.faults) for tidied in found), Counter[str]())
    summary = ", ".join(f"{name} {count}" for name, count in totals.items())
    ending = "`automemory undo` reverses all but the secrets." if apply else "Nothing was changed; --apply does it."
    show(f"{len(found)} files: {summary}. {ending}" if found else "Nothing to tidy.")
    if totals["secrets"]:
        tell("Replace those secrets too: git history and the host's transcripts may still hold them.")


@click.command()
@click.argument("id", type=int, required=False)
@click.option("--list", "listing", is_flag=True, help="List what can be undone.")
@options.with_memory
def undo(memory: Memory, id: int | None, listing: bool, as_json: bool) -> None:
    """Reverse a change of ours; the latest by default."""
    if listing and id is not None:
        raise UsageError("give an id or --list, but not both.")
    changes = memory.journal() if listing else [memory.undo(id)]
    if as_json:
        show_json([change.to_json() for change in changes] if listing else changes[0].to_json())
    elif listing:
        show_table(("id", "time", "change", "files"), [(c.id, c.time, c.label, len(c.paths)) for c in changes])
    else:
        show("\n  ".join([f"Undid change {changes[0].id} ({changes[0].label}) in:", *changes[0].paths]))


COMMANDS = (store, update, resolve, forget, tidy, undo)
