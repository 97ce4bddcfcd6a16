"""Shows the plan of `install` or `uninstall`, and carries it out."""

import sys
from typing import TYPE_CHECKING

from automemory.cli import options
from automemory.cli.output import show, show_json, tell
from automemory.errors import AutomemoryError
from automemory.problems import noting_failure
from automemory.state.activity import forget_firing

if TYPE_CHECKING:
    from automemory.hosts.plan import Action


def carry_out(host_name: str, plan: list["Action"], *, dry_run: bool, ask_first: bool, as_json: bool) -> list[str]:
    """Stop at the first step that fails, and return why. Running the command again goes on from there."""
    steps = [action.description for action in plan]
    if as_json:
        tell(_announcement(steps, dry_run))
    else:
        show(_announcement(steps, dry_run))

    problems: list[str] = []
    if plan and not dry_run:
        if ask_first and sys.stdin.isatty() and not options.confirmed("Go on?"):
            raise AutomemoryError("nothing was changed.")
        with noting_failure(problems):
            for action in plan:
                action.do()
                forget_firing(options.home(), host_name)
    if as_json:
        show_json({"steps": steps, "dry_run": dry_run, "problems": problems})
    return problems


def _announcement(steps: list[str], dry_run: bool) -> str:
    if not steps:
        return "Nothing to change."
    heading = "This would:" if dry_run else "This will:"
    return "\n  ".join([heading, *steps])
