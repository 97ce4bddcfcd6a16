"""The list of commands. Each is in the module of its name."""

import click

from automemory.cli.activity import activity
from automemory.cli.archive import archive
from automemory.cli.brief import brief
from automemory.cli.capture import capture
from automemory.cli.code import code
from automemory.cli.demo import demo
from automemory.cli.digest import digest
from automemory.cli.doctor import doctor
from automemory.cli.export import export
from automemory.cli.forget import forget
from automemory.cli.get import get
from automemory.cli.hook import hook
from automemory.cli.hub import hub
from automemory.cli.import_ import import_file
from automemory.cli.index import index
from automemory.cli.init import init
from automemory.cli.injected import injected
from automemory.cli.install import install
from automemory.cli.kb import kb
from automemory.cli.list_ import list_records
from automemory.cli.mcp import mcp
from automemory.cli.migrate import migrate
from automemory.cli.pin import pin
from automemory.cli.profile import profile
from automemory.cli.recall import recall
from automemory.cli.resolve import resolve
from automemory.cli.review import review
from automemory.cli.run import run
from automemory.cli.search import search
from automemory.cli.service import service
from automemory.cli.stats import stats
from automemory.cli.store import store
from automemory.cli.team import team
from automemory.cli.tidy import tidy
from automemory.cli.timeline import timeline
from automemory.cli.ui import ui
from automemory.cli.undo import undo
from automemory.cli.uninstall import uninstall
from automemory.cli.unpin import unpin
from automemory.cli.update import update
from automemory.cli.why import why
from automemory.paths import find_home

# docs/commands.md lists the commands in this order.
_STARTING = (init, demo, ui, doctor)
_ROUTINE = (run, archive, brief, capture, index, digest)
_READING = (search, recall, timeline, profile, list_records, get, stats, activity, why, injected, code, team)
_CHANGING = (review, store, update, resolve, pin, unpin, forget, tidy, undo)
_OTHER_SOURCES = (export, import_file, migrate, kb)
_CONNECTING = (install, uninstall, hook, mcp)
_SERVING = (service, hub)


@click.group(
    commands=[*_STARTING, *_ROUTINE, *_READING, *_CHANGING, *_OTHER_SOURCES, *_CONNECTING, *_SERVING],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--home", metavar="DIR", help="The home. By default $AUTOMEMORY_HOME, else OpenClaw's state folder.")
@click.version_option(package_name="automemory")
@click.pass_context
def cli(context: click.Context, home: str | None) -> None:
    """Long-term memory for AI agents, kept in Markdown files that you own.

    \b
    Example:
      automemory init
      automemory run --all
      automemory search "which database did we choose?"
    """
    context.obj = find_home(home)
