"""`automemory service`: the local service."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import show, show_json

if TYPE_CHECKING:
    from automemory.service.control import State


@click.group()
def service() -> None:
    """The local service, which keeps the model warm and runs the routine.

    \b
    Example:
      automemory service start
      automemory service status
    """


@service.command()
@options.as_json
def start(as_json: bool) -> None:
    """Start it in the background, and return when it is ready.

    \b
    Example:
      automemory service start
    """
    from automemory.service import control

    _show_state(control.start(options.home()), as_json)


@service.command()
@options.as_json
def stop(as_json: bool) -> None:
    """Stop it.

    \b
    Example:
      automemory service stop
    """
    from automemory.service import control

    control.stop(options.home())
    _show_state(control.status(options.home()), as_json)


@service.command()
@options.as_json
def status(as_json: bool) -> None:
    """Say whether it runs. The exit code is 1 if it does not.

    \b
    Example:
      automemory service status --json
    """
    from automemory.service import control

    state = control.status(options.home())
    if not (as_json or state["running"]) and control.is_starting(options.home()):
        show("The service is starting, and does not answer yet.")
    else:
        _show_state(state, as_json)
    if not state["running"]:
        sys.exit(1)


@service.command()
@click.option("--on-demand", is_flag=True, help="Exit when idle.")
def run(on_demand: bool) -> None:
    """Run it in the foreground, as systemd and launchd want.

    \b
    Example:
      automemory --home ~/.openclaw service run
    """
    from automemory.service.daemon import serve

    serve(Path(options.home()), on_demand)


def _show_state(state: "State", as_json: bool) -> None:
    if as_json:
        show_json(state)
    elif state["running"]:
        show(f"The service is running as process {state['pid']}.")
    else:
        show("The service is stopped.")
