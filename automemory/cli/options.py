"""The options that commands share."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import click

from automemory.cli.output import finish, tell
from automemory.memory import Memory

Command = Callable[..., None]

# The settings of a command whose argument is any text, which may start with a dash.
FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
MAX_PORT = 65535
_YES_ANSWERS = ("y", "yes", "是")

agent = click.option("--agent", default="main", metavar="ID", help="The agent; main by default.")
agents = click.argument("agents", nargs=-1, metavar="[AGENT]...")
all_agents = click.option("--all", "all_agents", is_flag=True, help="Every known agent.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
dry_run = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
into_scope = click.option("--scope", metavar="SCOPE", help="Put the rows into this scope instead of their own.")
scope = click.option("--scope", metavar="SCOPE", help="One scope, such as global or kb:handbook.")
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")

_session = click.option("--session", metavar="ID", help="The conversation.")
_user = click.option("--user", metavar="ID", help="The person who is asking.")
_project = click.option("--project", metavar="ID|PATH", help="The project, or a folder in its repository.")


def caller(command: Command) -> Command:
    """Add the options that say who is asking: --agent, --session, --user and --project."""
    for option in (_project, _user, _session, agent):  # The help lists the last one first.
        command = option(command)
    return command


def with_memory(command: Command) -> Command:
    """Add the caller's options and --json, and pass the caller's `Memory` as the first argument.

    The command then ends with the problems that its last call of `Memory` met.
    """

    @wraps(command)
    def open_and_run(agent: str, session: str | None, user: str | None, project: str | None, **others: Any) -> None:
        tell_once = cache(tell)  # A command that asks before it acts meets each notice twice.
        with Memory(agent, home(), session=session, user=user, project=project, notify=tell_once) as memory:
            command(memory, **others)
            finish(memory.problems)

    return caller(as_json(open_and_run))


def home() -> str:
    """The home that --home or the environment chose."""
    return str(click.get_current_context().obj)


def confirmed(question: str) -> bool:
    """Ask a question on stderr. No answer, as in a script without --yes, means no."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return answer.strip().lower() in _YES_ANSWERS
