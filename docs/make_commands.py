"""Writes commands.md from the commands' own help. `make docs` runs this, and a test checks the result."""

from collections.abc import Iterator
from pathlib import Path

import click

from automemory.cli.commands import cli

PAGE = Path(__file__).with_name("commands.md")
HELP_WIDTH = 100
INTRODUCTION = """# Commands

<!-- Written by `make docs`. -->

Results go to stdout and progress to stderr. The exit code is 0 when done, 1 when failed or partly failed, and 2 for
wrong usage. The fields of `--json` are in [Python and JSON](python.md).
"""


def sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    """The help of a command, or of each command in a group. Only the outermost group has a section of its own."""
    context = click.Context(command, parent, name, terminal_width=HELP_WIDTH, **command.context_settings)
    if parent is None or not isinstance(command, click.Group):
        yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child_name, child in command.commands.items():
            yield from sections(child, child_name, context)


def page() -> str:
    """The whole text of commands.md."""
    return "\n".join([INTRODUCTION, *sections(cli, "automemory", None)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
