"""`automemory list`."""

import click

from automemory.cli import options
from automemory.cli.output import show_json, show_table, tell
from automemory.memory import Memory
from automemory.records import KINDS, STATUSES, Record
from automemory.text.dates import day_of

_TABLE_ROWS = 50
_COLUMNS = ("id", "kind", "scope", "date", "priority", "status", "count", "title")


@click.command("list")
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    help="One kind. Log lines and notes are listed only by name.",
)
@options.scope
@click.option("--limit", type=int, help=f"How many; {_TABLE_ROWS} in a table, and all with --json.")
@click.option("--archived", is_flag=True, help="Archived entries too.")
@click.option("--status", type=click.Choice(STATUSES), help="Only entries of this status, archived ones too.")
@click.option("--words", metavar="TEXT", help="Only entries that hold all these words, archived ones too.")
@options.with_memory
def list_records(
    memory: Memory,
    kind: str | None,
    scope: str | None,
    limit: int | None,
    archived: bool,
    status: str | None,
    words: str | None,
    as_json: bool,
) -> None:
    """List entries, newest first.

    \b
    Example:
      automemory list --kind correction --limit 10
    """
    if status or words:
        records = memory.browse(words or "", kind=kind or "", status=status or "", scope=scope, limit=limit).records
    else:
        records = memory.list(kind, scope, limit, archived=archived)
    if as_json:
        show_json([record.to_json() for record in records])
        return
    shown = records[: limit or _TABLE_ROWS]
    show_table(_COLUMNS, [_cells(record) for record in shown])
    left_out = len(records) - len(shown)
    if left_out:
        tell(f"{left_out} more; --limit shows them.")


def _cells(record: Record) -> list[object]:
    day = day_of(record.time)
    return [record.id, record.kind, record.scope, day, record.priority, record.status, record.count, record.title]
