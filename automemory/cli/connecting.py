"""The commands that connect a host."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automemory.cli import options
from automemory.cli.init import init_agent
from automemory.cli.output import finish, show, show_json, tell
from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.hosts.events import HOSTS
from automemory.memory import Memory
from automemory.state.activity import forget_firing

if TYPE_CHECKING:
    from automemory.hosts.plan import Action

_host = click.argument("host", type=click.Choice(HOSTS))


@click.command()
@_host
@click.option(
    "--agent", default="main", metavar="ID", help="For Claude Code and Codex: the agent whose memory they use."
)
@options.dry_run
@options.yes
@options.as_json
def install(host: str, agent: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Connect a host, after showing what that changes."""
    from automemory.hosts import hook_files
    from automemory.hosts.openclaw import setup as openclaw_setup

    home = Home(Path(options.home()), os.environ)
    home.check_agent(agent, new=True)
    plan = (
        openclaw_setup.install_plan(home)
        if host == "openclaw"
        else hook_files.install_plan(str(home.root), host, agent)
    )
    problems = _carry_out(host, plan, dry_run, yes, as_json)
    if not dry_run:
        if agent not in home.agents():
            init_agent(home, agent)
        advice = {"openclaw": "Restart the gateway, so that it loads the plugin.", "codex": hook_files.CODEX_TRUST}
        tell(f"{advice.get(host, 'It works from the next conversation.')} `automemory doctor` checks the connection.")
    finish(problems)


@click.command()
@_host
@options.dry_run
@options.yes
@options.as_json
def uninstall(host: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove what `install` added. The memory stays."""
    from automemory.hosts import hook_files
    from automemory.hosts.openclaw import setup as openclaw_setup

    plan = (
        openclaw_setup.uninstall_plan(Home(Path(options.home()), os.environ))
        if host == "openclaw"
        else hook_files.uninstall_plan(host)
    )
    finish(_carry_out(host, plan, dry_run, yes, as_json))


@click.command()
@_host
@options.agent
def hook(host: str, agent: str) -> None:
    """Answer one event of a host, given as JSON on stdin. Hosts call this."""
    from automemory.connect.hook import run_hook

    run_hook(options.home(), host, agent)


@click.command()
@options.caller
def mcp(**caller: Any) -> None:
    """Serve the memory tools over MCP, on stdio."""
    from automemory.connect.mcp_server import serve_mcp

    with Memory(home=options.home(), **caller) as memory:
        serve_mcp(options.home(), caller, memory.settings)


def _carry_out(host: str, plan: list["Action"], dry_run: bool, yes: bool, as_json: bool) -> list[str]:
    """Stops at the first step that fails, and returns why. Running the command again goes on from there."""
    agreed = yes or host != "openclaw"  # only OpenClaw is granted permissions
    steps = [action.description for action in plan]
    (tell if as_json else show)(
        "\n  ".join(["This would:" if dry_run else "This will:", *steps]) if plan else "Nothing to change."
    )
    if plan and not (dry_run or agreed or not sys.stdin.isatty() or options.confirmed("Go on?")):
        raise AutomemoryError("nothing was changed.")
    problems = []
    try:
        for action in [] if dry_run else plan:
            action.do()
            forget_firing(options.home(), host)
    except (OSError, AutomemoryError) as error:
        problems.append(describe(error))
    if as_json:
        show_json({"steps": steps, "dry_run": dry_run, "problems": problems})
    return problems


COMMANDS = (install, uninstall, hook, mcp)
