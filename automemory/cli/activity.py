"""`automemory activity`."""

import click

from automemory.cli import options
from automemory.cli.output import show_json, show_table
from automemory.memory import Memory


@click.command()
@click.option("--days", type=int, default=14, show_default=True, help="How far back to count.")
@options.with_memory
def activity(memory: Memory, days: int, as_json: bool) -> None:
    """Show what was kept and injected by day, and when each host was last captured.

    \b
    Example:
      automemory activity --days 30
    """
    counts = memory.activity(days)
    hosts = memory.hosts()
    if as_json:
        show_json({"days": [day._asdict() for day in counts], "hosts": [host._asdict() for host in hosts]})
        return
    show_table(("day", "kept", "injected"), [(day.day, str(day.kept), str(day.injected)) for day in counts])
    print()
    rows = [(host.name, "yes" if host.connected else "no", host.last_fired, host.last_captured) for host in hosts]
    show_table(("host", "connected", "last hook", "last captured"), rows)
