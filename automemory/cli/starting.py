"""`init`, `demo` and `doctor`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.finding import show_hits
from automemory.cli.output import show, show_json, tell
from automemory.context import Context
from automemory.errors import AutomemoryError, UsageError
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import Caller

if TYPE_CHECKING:
    from automemory.records import Check

_DEMO_SEARCHES = ("which database does billing use?", "导出图片要用什么尺寸")


@click.command()
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
@click.option(
    "--yes", "-y", is_flag=True, help="Accept the offers to replace Auto Memory's scripts and merge its files."
)
@options.as_json
def init(agents: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Create what the workspaces lack; those of all known agents by default."""
    from automemory.upkeep.setup.init import offers

    home = Home(Path(options.home()), os.environ)
    names = list(agents) or home.agents()
    for name in names:
        home.check_agent(name, new=True)
    written = [str(path) for name in names for path in init_agent(home, name)]
    show("" if as_json else "\n".join([*(f"Wrote {path}" for path in written), f"Ready: {', '.join(names)}."]))
    done, declined = [], []
    for offer in offers(home, names):
        if yes or (sys.stdin.isatty() and options.confirmed(offer.question)):
            done.append(offer.accept())
            show("" if as_json else done[-1])
        else:
            declined.append(offer.question)
            tell(f"Not done; `automemory init --yes` accepts: {offer.question}")
    if as_json:
        show_json({"agents": names, "written": written, "done": done, "offered": declined})


def init_agent(home: Home, agent: str) -> list[Path]:
    with closing(Context(home, Caller(agent), tell)) as context:
        return Memory.from_context(context).init()


@click.command()
def demo() -> None:
    """Run the routine on bundled conversations in a scratch home, and show what it wrote."""
    from automemory.cli.report import render_report
    from automemory.upkeep.diagnose.demo import write_demo

    with tempfile.TemporaryDirectory(prefix="automemory-demo-") as folder:
        # Nothing of the user's OpenClaw or team may leak into the scratch home, or the other way.
        home = Home(
            Path(folder),
            {
                name: value
                for name, value in os.environ.items()
                if name.startswith(("AUTOMEMORY_EMBEDDING", "AUTOMEMORY_LANGUAGE"))
            },
        )
        write_demo(home.root)
        with Memory.from_context(Context(home, Caller(), tell)) as memory:
            report = memory.run()
            show(f"$ automemory run\n{render_report(report, memory.settings.language)}\n\nFiles written:")
            show("\n".join(f"  {path.relative_to(folder)}" for path in sorted(home.workspace("main").rglob("*.md"))))
            show(f"\n$ automemory brief\n{memory.brief()}")
            for query in _DEMO_SEARCHES:
                show(f'\n$ automemory search "{query}" --limit 2')
                show_hits([hit._replace(path=os.path.relpath(hit.path, folder)) for hit in memory.search(query, 2)])
    sys.exit(not report.ok)


@click.command()
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
@options.as_json
def doctor(agents: tuple[str, ...], as_json: bool) -> None:
    """Check the whole chain, and name the fix for what is broken."""
    checks = list(_checks(options.home(), agents))
    if as_json:
        show_json([check._asdict() for check in checks])
    for check in [] if as_json else checks:
        show(f"{check.status:<5} {check.name}: {check.detail}" + (f"\n      fix: {check.fix}" if check.fix else ""))
    sys.exit(any(check.status == "fail" for check in checks))


def _checks(root: str, agents: tuple[str, ...]) -> Iterator["Check"]:
    from automemory.records import Check
    from automemory.remote.launch import is_locked
    from automemory.service.control import status
    from automemory.upkeep.diagnose.doctor import home_checks
    from automemory.upkeep.diagnose.hosts import host_checks

    try:
        home = Home(Path(root), os.environ)
        yield from home_checks(home)
        for agent in agents or home.agents():
            with Memory(agent, root, notify=tell) as memory:
                yield from (check._replace(name=f"{agent} {check.name}") for check in memory.checks())
        yield from host_checks(home)
    except UsageError:
        raise
    except AutomemoryError as error:
        yield Check("config", "fail", str(error), "mend what the message names")
    if (state := status(root))["running"]:
        yield Check("service", "ok", f"running as process {state['pid']}")
    elif is_locked(root):
        yield Check("service", "warn", "it is starting, or no longer answers", "if this lasts: automemory service stop")
    else:
        yield Check("service", "ok", "not running; a hook starts it when needed")


COMMANDS = (init, demo, doctor)
