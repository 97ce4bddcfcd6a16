"""`automemory hook`. A host's own calls take the shorter way through `quick.py`."""

import click

from automemory.cli import options
from automemory.cli.host_options import host_argument


@click.command()
@host_argument
@options.agent
def hook(host_name: str, agent: str) -> None:
    """Answer one event of a host, given as JSON on stdin. Hosts call this.

    \b
    Example:
      automemory hook claude-code < event.json
    """
    from automemory.connect.hook import run_hook

    run_hook(options.home(), host_name, agent)
