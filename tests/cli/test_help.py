"""Every command's help has an example, and the examples are real command lines."""

import shlex
from itertools import takewhile

import click
import pytest
from click.testing import CliRunner

from automemory.cli.commands import cli

SHELL_OPERATORS = ("|", "<", ">")


def command_names(command=cli, name="automemory"):
    yield name
    if isinstance(command, click.Group):
        for word, subcommand in command.commands.items():
            yield from command_names(subcommand, f"{name} {word}")


def examples_in_help(name):
    """The lines below `Example:`, as the user sees them."""
    shown = CliRunner().invoke(cli, [*name.split()[1:], "--help"]).stdout
    block = shown.partition("  Example:\n")[2].partition("\n\n")[0]
    return block.splitlines()


def parsed_name(example):
    """Parse a line as click would, without running it. Returns the name of the command that it calls."""
    words = shlex.split(example)
    after_program = words[words.index("automemory") + 1 :]
    arguments = list(takewhile(lambda word: word not in SHELL_OPERATORS, after_program))
    name = "automemory"
    command = cli
    context = None
    while isinstance(command, click.Group):
        context = click.Context(command, context, **command.context_settings)
        _, remaining, _ = command.make_parser(context).parse_args(arguments)
        word, command, arguments = command.resolve_command(context, remaining)
        name = f"{name} {word}"
    command.make_context(name, arguments, context)
    return name


@pytest.mark.parametrize("name", list(command_names()))
def test_the_help_has_an_example_that_parses(name):
    called = [parsed_name(example) for example in examples_in_help(name)]

    assert any(f"{other} ".startswith(f"{name} ") for other in called), f"`{name} --help` has no example of it"


@pytest.mark.parametrize(
    "example",
    [
        "automemory serch kiln",
        "automemory --hom ~/hub stats",
        "automemory search kiln --limt 2",
        "automemory list --kind wish",
        "automemory hub key add",
    ],
)
def test_a_wrong_example_does_not_parse(example):
    with pytest.raises(click.UsageError):
        parsed_name(example)
