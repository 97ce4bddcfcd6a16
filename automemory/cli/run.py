"""`automemory run`. Most calls of it never get here: `quick.py` takes them."""

import click

from automemory.cli import options
from automemory.cli.quick_run import run_routine


@click.command()
@options.agents
@options.all_agents
@options.dry_run
@options.as_json
def run(agents: tuple[str, ...], all_agents: bool, dry_run: bool, as_json: bool) -> None:
    """Run the routine: archive, brief, capture, index, digest.

    \b
    Example:
      automemory run --all
    """
    run_routine(options.home(), agents, all_agents=all_agents, dry_run=dry_run, as_json=as_json)
