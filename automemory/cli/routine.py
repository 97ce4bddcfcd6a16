"""`run`, and its steps one at a time."""

import click

from automemory.cli import options, quick
from automemory.cli.output import finish, show, show_json, tell
from automemory.memory import Memory
from automemory.text.wording import say

_agents = click.argument("agents", nargs=-1, metavar="[AGENT]...")
_everyone = click.option("--all", "everyone", is_flag=True, help="Every known agent.")


def _step(name: str, description: str) -> click.Command:
    @click.command(name, help=description)
    @_agents
    @_everyone
    @options.dry_run
    @options.as_json
    def command(agents: tuple[str, ...], everyone: bool, dry_run: bool, as_json: bool, rebuild: bool = False) -> None:
        quick.run(options.home(), agents, everyone, as_json, None if name == "run" else name, dry_run, rebuild)

    return command


@click.command()
@_agents
@_everyone
@options.caller
@options.as_json
def brief(
    agents: tuple[str, ...],
    everyone: bool,
    agent: str,
    session: str | None,
    user: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Print what an agent should know when a conversation starts."""
    briefs, problems = [], []
    for name in quick.chosen_agents(options.home(), agents or [agent], everyone):
        with Memory(name, options.home(), session=session, user=user, project=project, notify=tell) as memory:
            briefs.append({"agent": name, "text": memory.brief()})
            problems += memory.problems
            show("" if as_json else briefs[-1]["text"] or say(memory.settings.language, "brief_empty"))
    if as_json:
        show_json(briefs)
    finish(problems)


_index = _step("index", "Index what changed, and embed everything that is waiting.")
_index.params.insert(1, click.Option(["--rebuild"], is_flag=True, help="Start again from the Markdown."))
COMMANDS = (
    _step("run", "Run the routine: archive, brief, capture, index, digest."),
    _step("archive", "Move old logs and resolved errors to their archives."),
    brief,
    _step("capture", "Read what is new in the transcripts, and keep what matters."),
    _index,
    _step("digest", "Sum up each finished week in MEMORY.md."),
)
