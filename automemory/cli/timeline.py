"""`automemory timeline`."""

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, tell
from automemory.grouping import grouped
from automemory.memory import Memory
from automemory.records import Record
from automemory.text.dates import day_of

_CLOCK = slice(len("2026-01-31T"), len("2026-01-31T12:00"))
_INDENT = " " * len("  12:00  ")


@click.command()
@click.option("--since", metavar="DATE", help="The first day, such as 2026-04-05.")
@click.option("--until", metavar="DATE", help="The last day.")
@click.option("--episode", metavar="ID", help="Show this episode's messages instead, and what was injected.")
@options.with_memory
def timeline(memory: Memory, since: str | None, until: str | None, episode: str | None, as_json: bool) -> None:
    """Show what each conversation was about, newest first.

    \b
    Example:
      automemory timeline --since 2026-04-01 --until 2026-04-07
    """
    if episode:
        _show_replay(memory, episode, as_json)
        return
    episodes = memory.timeline(since, until)
    if as_json:
        show_json([episode.to_json() for episode in episodes])
    elif episodes:
        show(episodes_by_day(episodes))
    else:
        tell("No episodes were found. `automemory run` writes them.")


def episodes_by_day(episodes: list[Record]) -> str:
    """The episodes under their days."""
    lines = []
    for day, of_day in grouped(episodes, lambda episode: day_of(episode.time)).items():
        lines.append(day)
        for episode in of_day:
            text = episode.text.replace("\n", f"\n{_INDENT}")
            lines.append(f"  {(episode.time or '')[_CLOCK]}  {text}")
    return "\n".join(lines)


def _show_replay(memory: Memory, episode_id: str, as_json: bool) -> None:
    replay = memory.replay(episode_id)
    if as_json:
        show_json(replay.to_json())
        return
    show(replay.episode.text)
    for message, injected in replay.messages:
        show(f"\n{message.time} {message.speaker}: {message.text}")
        for line in injected:
            show(f"  + {line.text or line.id} ({line.why})")
