"""`automemory brief`."""

import click

from automemory.cli import options
from automemory.cli.output import finish, show, show_json, tell
from automemory.cli.quick_run import chosen_agents
from automemory.memory import Memory
from automemory.text.wording import say


@click.command()
@options.agents
@options.all_agents
@options.caller
@options.as_json
def brief(
    agents: tuple[str, ...],
    all_agents: bool,
    agent: str,
    session: str | None,
    user: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Print what an agent should know when a conversation starts.

    \b
    Example:
      automemory brief --project ~/code/billing
    """
    briefs = []
    problems = []
    for name in chosen_agents(options.home(), agents or [agent], all_agents):
        with Memory(name, options.home(), session=session, user=user, project=project, notify=tell) as memory:
            text = memory.brief()
            briefs.append({"agent": name, "text": text})
            problems += memory.problems
            if not as_json:
                show(text or say(memory.settings.language, "brief_empty"))
    if as_json:
        show_json(briefs)
    finish(problems)
