"""`automemory install`."""

import os
from functools import partial
from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.host_options import host_argument
from automemory.cli.host_plan import carry_out
from automemory.cli.init import init_agent
from automemory.cli.output import finish, tell
from automemory.home.home import Home
from automemory.hosts.connected import connect, connected_hosts
from automemory.hosts.plan import Action
from automemory.hosts.registry import BUILT_IN_HOSTS, find_host


@click.command()
@host_argument
@click.option("--agent", default="main", metavar="ID", help="The agent whose memory it uses, if the host names none.")
@options.dry_run
@options.yes
@options.as_json
def install(host_name: str, agent: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Connect a host, after showing what that changes.

    NAME is a host that another package adds.

    \b
    Example:
      automemory install claude-code --agent coding
    """
    host = find_host(host_name)
    home = Home(Path(options.home()), os.environ)
    home.check_agent(agent, new=True)
    plan = [*host.install_plan(home, agent), *_start_reading(options.home(), host_name)]
    ask_first = host.needs_consent and not yes
    problems = carry_out(host_name, plan, dry_run=dry_run, ask_first=ask_first, as_json=as_json)
    if not dry_run:
        if agent not in home.agents():
            init_agent(home, agent)
        tell(f"{host.advice_after_install} `automemory doctor` checks the connection.")
    finish(problems)


def _start_reading(home: str, host_name: str) -> list[Action]:
    if host_name in BUILT_IN_HOSTS or host_name in connected_hosts(home):
        return []
    return [Action(f"have the routine read the conversations of {host_name}", partial(connect, home, host_name))]
