"""`automemory capture`."""

import click

from automemory.cli import options
from automemory.cli.quick_run import run_routine
from automemory.records import StepName


@click.command()
@options.agents
@options.all_agents
@options.dry_run
@options.as_json
def capture(agents: tuple[str, ...], all_agents: bool, dry_run: bool, as_json: bool) -> None:
    """Read what is new in the transcripts, and keep what matters.

    \b
    Example:
      automemory capture main finance
    """
    run_routine(options.home(), agents, StepName.CAPTURE, all_agents=all_agents, dry_run=dry_run, as_json=as_json)
