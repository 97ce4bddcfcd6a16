"""`automemory uninstall`."""

from functools import partial
from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.host_options import host_argument
from automemory.cli.host_plan import carry_out
from automemory.cli.output import finish, tell
from automemory.errors import AutomemoryError
from automemory.hosts.connected import connected_hosts, disconnect
from automemory.hosts.plan import Action
from automemory.hosts.registry import find_host
from automemory.memory import Memory


@click.command()
@host_argument
@options.dry_run
@options.yes
@options.as_json
def uninstall(host_name: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove what `install` added. The memory stays.

    \b
    Example:
      automemory uninstall claude-code --dry-run
    """
    plan = [*_stop_reading(options.home(), host_name), *Memory.stop_review_plan(Path(options.home()), host_name)]
    try:
        host = find_host(host_name)
    except AutomemoryError:
        if not plan:
            raise
        tell(f"The package of {host_name} cannot be loaded, so remove our hook from the host's settings yourself.")
        ask_first = False
    else:
        plan = [*host.uninstall_plan(Path(options.home())), *plan]
        ask_first = host.needs_consent and not yes
    finish(carry_out(host_name, plan, dry_run=dry_run, ask_first=ask_first, as_json=as_json))


def _stop_reading(home: str, host_name: str) -> list[Action]:
    if host_name not in connected_hosts(home):
        return []
    return [Action(f"stop reading the conversations of {host_name}", partial(disconnect, home, host_name))]
