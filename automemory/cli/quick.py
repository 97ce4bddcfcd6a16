"""`recall`, `hook` and `run`, without the CLI framework, whose import alone would break their speed targets."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from automemory.paths import find_home

_Recalled = tuple[tuple[list[dict[str, object]], str], list[str]]  # the records and their block, and the problems
_VALUES = {"recall": ("home", "agent", "session", "user", "project"), "hook": ("home", "agent"), "run": ("home",)}
_FLAGS = {"recall": ("json",), "hook": (), "run": ("json", "all", "dry-run")}


def quick_command(argv: list[str]) -> Callable[[], None] | None:
    """None for anything unusual, which click then parses, or explains."""
    words: list[str] = []
    values: dict[str, str] = {}
    flags: set[str] = set()
    remaining = iter(argv)
    for word in remaining:
        if not word.startswith("-"):
            words.append(word)
        elif words and word[2:] in _FLAGS.get(words[0], ()):
            flags.add(word[2:])
        elif word[2:] in (_VALUES.get(words[0], ())[1:] if words else ("home",)) and (value := next(remaining, "")):
            values[word[2:]] = value
        else:
            return None
    home = find_home(values.pop("home", None))
    match words:
        case ["recall", prompt]:
            return partial(recall, home, prompt, values, "json" in flags)
        case ["hook", "openclaw" | "claude-code" | "codex" as host]:
            from automemory.connect.hook import run_hook

            return partial(run_hook, home, host, values.get("agent", "main"))
        case ["run", *agents]:
            return partial(run, home, agents, "all" in flags, "json" in flags, dry_run="dry-run" in flags)
    return None


def recall(home: str, prompt: str, caller: dict[str, str], as_json: bool) -> None:
    from automemory.cli.output import finish, show, show_json, tell
    from automemory.remote.service_client import ServiceClient, ask_or_do

    if "project" in caller:
        from automemory.paths import project_of

        caller["project"] = project_of(caller["project"])
    client = ServiceClient(home, caller, tell)

    def ask() -> _Recalled:
        return client.shown_recall(prompt), client.problems

    do_here = partial(_recall_here, home, prompt, caller)
    (records, block), problems = ask_or_do(ask, do_here, on_timeout=do_here)
    if as_json:
        show_json(records)
    else:
        show(block)
    finish(problems)


def _recall_here(home: str, prompt: str, caller: dict[str, str]) -> _Recalled:
    from automemory.cli.output import tell
    from automemory.memory import Memory

    with Memory(
        caller.get("agent", "main"),
        home,
        session=caller.get("session"),
        user=caller.get("user"),
        project=caller.get("project"),
        vectors=False,
        notify=tell,
    ) as memory:
        return memory.shown_recall(prompt), memory.problems


def run(
    home: str,
    agents: Sequence[str],
    everyone: bool,
    as_json: bool,
    step: str | None = None,
    dry_run: bool = False,
    rebuild: bool = False,
) -> None:
    """The whole routine, or one `step`."""
    from automemory.cli.output import show, show_json, tell
    from automemory.cli.report import render_report
    from automemory.memory import Memory
    from automemory.records import STEPS

    reports = []
    for agent in chosen_agents(home, agents, everyone):
        with Memory(agent, home, notify=tell) as memory:
            reports.append(
                memory.run([step] if step else STEPS, dry_run=dry_run, finish=step == "index", rebuild=rebuild)
            )
            show("" if as_json else render_report(reports[-1], memory.settings.language))
    if as_json:
        show_json([report.to_json() for report in reports])
    if not all(report.ok for report in reports):
        sys.exit(1)


def chosen_agents(home: str, agents: Sequence[str], everyone: bool) -> list[str]:
    """All are checked before the first is worked on."""
    import os
    from pathlib import Path

    from automemory.home.home import Home

    place = Home(Path(home), os.environ)
    for agent in agents:
        place.check_agent(agent)
    return place.agents() if everyone else list(dict.fromkeys(agents)) or ["main"]
