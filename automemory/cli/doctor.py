"""`automemory doctor`."""

import sys

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, tell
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
    checks = list(Memory.all_checks(options.home(), agents, tell))
    if as_json:
        show_json([check._asdict() for check in checks])
    else:
        for check in checks:
            _show_check(check)
    if any(check.status == "fail" for check in checks):
        sys.exit(1)


def _show_check(check: Check) -> None:
    show(f"{check.status:<5} {check.name}: {check.detail}")
    if check.fix:
        show(f"      fix: {check.fix}")
