"""`automemory demo`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from automemory.cli.output import show, tell
from automemory.cli.record_output import show_hits
from automemory.cli.report import render_report
from automemory.cli.timeline import episodes_by_day
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.prompt.citations import render
from automemory.records import Caller

_QUERIES = ("which database does billing use?", "导出图片要用什么尺寸")
_PROMPTS = ("Where did we leave off?", "Which port does staging listen on?")
_HITS_PER_QUERY = 2
# Only these are passed on: nothing of the user's OpenClaw or team may leak into the scratch home, or the other way.
_KEPT_VARIABLES = ("AUTOMEMORY_EMBEDDING", "AUTOMEMORY_LANGUAGE")


@click.command()
def demo() -> None:
    """Run the routine on bundled conversations in a scratch home, and show what it wrote.

    \b
    Example:
      automemory demo
    """
    from tempfile import mkdtemp

    environ = {name: value for name, value in os.environ.items() if name.startswith(_KEPT_VARIABLES)}
    home = Home(Path(mkdtemp(prefix="automemory-demo-")), environ)
    Memory.write_demo(home)
    with Memory.in_home(home, Caller(), tell) as memory:
        report = memory.run()
        show(f"$ automemory run\n{render_report(report, memory.settings.language)}")
        _show_files(home)
        _show_layers(memory)
        for query in _QUERIES:
            _show_search(memory, query, home.root)
    show(f"\nThe scratch home stays until you delete it. To see it in your browser:\n{_page_command(home)}")
    if not report.ok:
        sys.exit(1)


def _page_command(home: Home) -> str:
    """After `make demo`, the program is not on the PATH yet."""
    program = ["automemory"] if shutil.which("automemory") else [sys.executable, "-m", "automemory"]
    return shlex.join([*program, "--home", str(home.root), "ui"])


def _show_files(home: Home) -> None:
    show("\nFiles written:")
    for path in sorted(home.workspace("main").rglob("*.md")):
        show(f"  {path.relative_to(home.root)}")


def _show_layers(memory: Memory) -> None:
    show(f"\n$ automemory brief\n{memory.brief()}")
    show("\n$ automemory review")
    for suggestion in memory.review():
        show(f"{suggestion.id}  {suggestion.kind}  {suggestion.title}")
    show(f"\n$ automemory profile\n{memory.profile().report(memory.settings.language)}")
    show(f"\n$ automemory timeline\n{episodes_by_day(memory.timeline())}")
    for prompt in _PROMPTS:
        show(f'\n$ automemory recall "{prompt}"\n{render(memory.recall(prompt))}')


def _show_search(memory: Memory, query: str, root: Path) -> None:
    show(f'\n$ automemory search "{query}" --limit {_HITS_PER_QUERY}')
    hits = memory.search(query, _HITS_PER_QUERY)
    show_hits([hit._replace(path=os.path.relpath(hit.path, root)) for hit in hits])
