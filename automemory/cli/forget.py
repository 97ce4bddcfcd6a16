"""`automemory forget`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, tell
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.memory import Removal

_MAX_LISTED = 200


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

    \b
    Example:
      automemory forget --query "old address"
      automemory forget --scope agent:main --before 2026-01-01 --dry-run
    """
    forget_matches = partial(memory.forget, ids, query=query, scope=scope, before=before)
    report = tell if as_json else show  # With --json, stdout holds nothing else.
    must_ask = not (yes or dry_run)
    removals = forget_matches(dry_run=dry_run or must_ask)
    if must_ask or not as_json:
        _list(removals, report)
    if must_ask and removals:
        _confirm_or_exit(len(removals))
        removals = forget_matches()
    elif must_ask and query:  # There is nothing to ask about, but the index or the undo journal may hold the text.
        removals = forget_matches()
    if as_json:
        show_json([removal._asdict() for removal in removals])
    report(f"{_outcome(len(removals), dry_run, memory.problems)} {memory.forget_caveat}")


def _list(removals: list["Removal"], report: Callable[[str], None]) -> None:
    for removal in removals[:_MAX_LISTED]:
        report(f"{removal.path}:{removal.line}: {removal.text}")


def _confirm_or_exit(count: int) -> None:
    if not options.confirmed(f"Matches: {count}. Remove for good?"):
        tell("\nNothing was removed. --yes removes without asking.")
        sys.exit(1)


def _outcome(count: int, dry_run: bool, problems: Sequence[str]) -> str:
    if problems and not dry_run:
        return f"Not finished: the text may remain. Mend each problem, and run this again. Removed so far: {count}."
    if not (count or problems):
        return "Nothing matches."
    if dry_run:
        return f"Entries and lines to remove: {count}."
    return f"Entries and lines removed: {count}."
