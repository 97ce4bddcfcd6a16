"""The offer of `install` to read the conversations that are already on disk."""

import sys

import click

from automemory.cli import options
from automemory.cli.output import tell
from automemory.hosts.protocol import Host
from automemory.memory import Memory
from automemory.records import StepName


def offer_catching_up(memory: Memory, host: Host, *, agreed: bool, may_ask: bool, dry_run: bool) -> list[str]:
    """Say what there is to read, and read it if the owner agrees. Returns the problems."""
    missed = memory.missed_conversations(host)
    unreadable = memory.problems
    if not missed:
        return unreadable if agreed else []
    projects = {one.project for one in missed}
    tell(f"Earlier conversations of {host.name} on disk: {len(missed):,}. Their projects: {len(projects):,}.")
    settings = memory.settings
    if any(server.send for server in settings.servers) or settings.distill.is_on:
        tell("Once read, they are sent on like any other, as your settings for other servers and `distill` say.")
    accepted = agreed or (may_ask and options.confirmed("Read them now, each into its own project?"))
    if dry_run or not accepted:
        tell("They were not read. The same command with --catch-up reads them.")
        return []

    with click.progressbar(length=len(missed), label="Catching up", show_pos=True, file=sys.stderr) as bar:
        captured = memory.catch_up(missed, bar.update)
    for warning in captured.warnings:
        tell(warning)
    tell(f"Messages captured: {captured.counts.get('messages', 0):,}.")
    # Otherwise the next hook would have to index all of it before its deadline.
    (indexed,) = memory.run([StepName.INDEX.value]).steps
    return [*unreadable, *captured.problems, *indexed.problems]
