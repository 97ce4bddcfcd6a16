"""`automemory doctor`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, tell
from automemory.errors import AutomemoryError, UsageError
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import Check


@click.command()
@options.agents
@options.as_json
def doctor(agents: tuple[str, ...], as_json: bool) -> None:
    """Check the whole chain, and name the fix for what is broken.

    \b
    Example:
      automemory doctor
    """
    checks = [*_memory_checks(options.home(), agents), _service_check(options.home())]
    if as_json:
        show_json([check._asdict() for check in checks])
    else:
        for check in checks:
            _show_check(check)
    if any(check.status == "fail" for check in checks):
        sys.exit(1)


def _memory_checks(root: str, agents: tuple[str, ...]) -> Iterator[Check]:
    """Settings that cannot be read end the checks with one that fails. A wrong agent is still a usage error."""
    try:
        home = Home(Path(root), os.environ)
        yield from Memory.home_checks(home)
        for agent in agents or home.agents():
            with Memory(agent, root, notify=tell) as memory:
                for check in memory.checks():
                    yield check._replace(name=f"{agent} {check.name}")
        yield from Memory.host_checks(home)
    except UsageError:
        raise
    except AutomemoryError as error:
        yield Check("config", "fail", str(error), fix="fix what the message names")


def _service_check(root: str) -> Check:
    from automemory.remote.launch import is_locked
    from automemory.service.control import status

    state = status(root)
    if state["running"]:
        return Check("service", "ok", f"running as process {state['pid']}")
    if is_locked(root):
        fix = "if this lasts: automemory service stop"
        return Check("service", "warn", "it is starting, or no longer answers", fix=fix)
    return Check("service", "ok", "not running; a hook starts it when needed")


def _show_check(check: Check) -> None:
    show(f"{check.status:<5} {check.name}: {check.detail}")
    if check.fix:
        show(f"      fix: {check.fix}")
