"""`automemory digest`."""

import click

from automemory.cli import options
from automemory.cli.quick_run import run_routine
from automemory.records import StepName


@click.command()
@options.agents
@options.all_agents
@options.dry_run
@options.as_json
def digest(agents: tuple[str, ...], all_agents: bool, dry_run: bool, as_json: bool) -> None:
    """Sum up each finished week in MEMORY.md.

    \b
    Example:
      automemory digest --all
    """
    run_routine(options.home(), agents, StepName.DIGEST, all_agents=all_agents, dry_run=dry_run, as_json=as_json)
