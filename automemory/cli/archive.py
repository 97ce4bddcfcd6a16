"""`automemory archive`."""

import click

from automemory.cli import options
from automemory.cli.quick_run import run_routine
from automemory.records import StepName


@click.command()
@options.agents
@options.all_agents
@options.dry_run
@options.as_json
def archive(agents: tuple[str, ...], all_agents: bool, dry_run: bool, as_json: bool) -> None:
    """Move old logs and resolved errors to their archives.

    \b
    Example:
      automemory archive --all --dry-run
    """
    run_routine(options.home(), agents, StepName.ARCHIVE, all_agents=all_agents, dry_run=dry_run, as_json=as_json)
