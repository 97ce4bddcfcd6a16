"""`automemory index`."""

import click

from automemory.cli import options
from automemory.cli.quick_run import run_routine
from automemory.records import StepName


@click.command()
@options.agents
@click.option("--rebuild", is_flag=True, help="Start again from the Markdown.")
@options.all_agents
@options.dry_run
@options.as_json
def index(agents: tuple[str, ...], rebuild: bool, all_agents: bool, dry_run: bool, as_json: bool) -> None:
    """Index what changed, and embed everything that is waiting.

    \b
    Example:
      automemory index --all --rebuild
    """
    home = options.home()
    run_routine(home, agents, StepName.INDEX, all_agents=all_agents, dry_run=dry_run, as_json=as_json, rebuild=rebuild)
