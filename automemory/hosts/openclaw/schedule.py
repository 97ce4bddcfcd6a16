"""Has OpenClaw run the routine: through a cron job or, up to the March release, through HEARTBEAT.md."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.home import Home
from automemory.hosts.openclaw.program import command_action, run_openclaw
from automemory.hosts.plan import Action
from automemory.markdown import blocks
from automemory.markdown.scope_entries import template
from automemory.remote.launch import command

_JOB_NAME = "automemory-routine"
_HEARTBEAT_FILE = "HEARTBEAT.md"
_VERSION = re.compile(r"(?P<year>20\d\d)\.(?P<month>\d+)\.")
_LAST_WITH_HEARTBEAT_FILE = (2026, 3)
_SHOWN_OUTPUT_CHARS = 80


def uses_heartbeat_file(root: Path) -> bool:
    """Whether the installed OpenClaw is the March release or an older one."""
    output = run_openclaw(root, "--version")
    version = _VERSION.search(output)
    if not version:
        raise AutomemoryError(f"cannot tell OpenClaw's version from {output[:_SHOWN_OUTPUT_CHARS]!r}.")
    release = (int(version["year"]), int(version["month"]))
    return release <= _LAST_WITH_HEARTBEAT_FILE


def add_heartbeat_blocks(home: Home) -> Iterator[Action]:
    """Yield a step for each agent whose HEARTBEAT.md lacks our current block."""
    for agent in _agents(home):
        path = home.workspace(agent) / _HEARTBEAT_FILE
        line = shlex.join(command(str(home.root), "run", agent))
        language = home.config.settings(agent).language
        block = template(language, _HEARTBEAT_FILE).format(command=line)
        add_block = partial(blocks.with_block, content=block)
        text = files.read_text(path)
        if add_block(text) != text:
            yield Action(f"add our block to {path}", partial(files.rewrite, path, add_block))


def remove_heartbeat_blocks(home: Home) -> Iterator[Action]:
    """Yield a step for each agent whose HEARTBEAT.md holds our block."""
    for agent in _agents(home):
        path = home.workspace(agent) / _HEARTBEAT_FILE
        text = files.read_text(path)
        if blocks.without_block(text) != text:
            yield Action(f"remove our block from {path}", partial(files.rewrite, path, blocks.without_block))


def add_cron_job(home: Home) -> Action:
    """The step that adds the hourly job. Its declaration key makes adding it again change nothing."""
    argv = json.dumps(command(str(home.root), "run", "--all"), ensure_ascii=False)
    agent = _agents(home)[0]
    options = ["--name", _JOB_NAME, "--every", "1h", "--agent", agent, "--command-argv", argv, "--no-deliver"]
    return command_action(home.root, "cron", "add", *options, "--declaration-key", _JOB_NAME, "--json")


def remove_cron_job(root: Path) -> Action:
    """The step that removes the hourly job, if there is one."""
    return Action(f"remove the cron job {_JOB_NAME}", partial(_remove_jobs, root))


def _remove_jobs(root: Path) -> None:
    output = run_openclaw(root, "cron", "list", "--all", "--json")
    try:
        start = output.index("{")  # other text can stand before and after the JSON
        listing, _ = json.JSONDecoder().raw_decode(output[start:])
        jobs = listing["jobs"]
    except (ValueError, KeyError):
        message = f"cannot read the list of cron jobs. Remove {_JOB_NAME} with `openclaw cron rm`."
        raise AutomemoryError(message) from None
    for job in jobs:
        if job.get("name") == _JOB_NAME:
            run_openclaw(root, "cron", "rm", job["id"])


def _agents(home: Home) -> list[str]:
    return list(home.openclaw_config.agents) or ["main"]
