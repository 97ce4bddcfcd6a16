"""Parses `recall`, `search`, `hook` and `run` without click, whose import alone would break their speed targets."""

from collections.abc import Callable
from functools import partial

from automemory.paths import find_home

_NO_COMMAND = ""  # The options that come before the command's name are listed under this.
_CALLER_OPTIONS = ("agent", "session", "user", "project")
_VALUE_OPTIONS = {
    _NO_COMMAND: ("home",),
    "recall": _CALLER_OPTIONS,
    "search": (*_CALLER_OPTIONS, "scope", "limit"),
    "hook": ("agent",),
}
_FLAGS = {"recall": ("json",), "search": ("json", "explain"), "run": ("json", "all", "dry-run")}


class _Arguments:
    """A command line, taken apart. Options are named without their dashes."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.values: dict[str, str] = {}
        self.flags: set[str] = set()


def quick_command(argv: list[str]) -> Callable[[], None] | None:
    """The command, ready to be called. None for anything unusual, which click then parses, or explains."""
    arguments = _parse(argv)
    if arguments is None:
        return None
    values = arguments.values
    flags = arguments.flags
    home = find_home(values.pop("home", None))
    match arguments.words:
        case ["recall", prompt]:
            from automemory.cli.quick_recall import show_recall

            return partial(show_recall, home, prompt, values, as_json="json" in flags)
        case ["search", query] if values.get("limit", "0").isdecimal():
            from automemory.cli.quick_search import show_search

            return partial(show_search, home, query, values, flags)
        case ["hook", host]:
            from automemory.connect.hook import run_hook

            return partial(run_hook, home, host, values.get("agent", "main"))
        case ["run", *agents]:
            from automemory.cli.quick_run import run_routine

            return partial(
                run_routine,
                home,
                agents,
                all_agents="all" in flags,
                dry_run="dry-run" in flags,
                as_json="json" in flags,
            )
    return None


def _parse(argv: list[str]) -> _Arguments | None:
    """None if an option is not one of those above, or lacks its value."""
    arguments = _Arguments()
    remaining = iter(argv)
    for word in remaining:
        if not word.startswith("-"):
            arguments.words.append(word)
            continue
        command = arguments.words[0] if arguments.words else _NO_COMMAND
        option = word[len("--") :]
        if option in _FLAGS.get(command, ()):
            arguments.flags.add(option)
            continue
        value = next(remaining, "")
        if option not in _VALUE_OPTIONS.get(command, ()) or not value:
            return None
        arguments.values[option] = value
    return arguments
