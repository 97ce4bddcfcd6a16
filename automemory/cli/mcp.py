"""`automemory mcp`."""

from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.memory import Memory

if TYPE_CHECKING:
    from automemory.hosts.events import HostCaller


@click.command()
@options.caller
def mcp(agent: str, session: str | None, user: str | None, project: str | None) -> None:
    """Serve the memory tools over MCP, on stdio.

    \b
    Example:
      automemory mcp --agent main --project .
    """
    from automemory.connect.mcp_server import serve_mcp

    caller: HostCaller = {"agent": agent, "session": session, "user": user, "project": project}
    with Memory(home=options.home(), **caller) as memory:
        serve_mcp(options.home(), caller, memory.settings)
