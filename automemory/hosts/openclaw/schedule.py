"""Has OpenClaw run the routine: through a cron job or, where a job cannot run a program, through HEARTBEAT.md."""

import json
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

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


class _Job(NamedTuple):
    id: str
    argv: list[str] | None
    created: int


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


def add_cron_job(home: Home, takes_declaration_key: bool) -> Action:
    """The step that adds the hourly job. Taking it again leaves one job."""
    argv = command(str(home.root), "run", "--all")
    options = ["--name", _JOB_NAME, "--every", "1h", "--agent", _agents(home)[0]]
    options += ["--command-argv", json.dumps(argv, ensure_ascii=False), "--no-deliver"]
    if takes_declaration_key:
        options += ["--declaration-key", _JOB_NAME]
    adding = command_action(home.root, "cron", "add", *options, "--json")
    return Action(adding.description, partial(_ensure_job, home.root, argv, adding))


def remove_cron_job(root: Path) -> Action:
    """The step that removes the hourly job, if there is one."""
    return Action(f"remove the cron job {_JOB_NAME}", partial(_remove_jobs, root))


def _ensure_job(root: Path, argv: list[str], adding: Action) -> None:
    """Add the job, and keep only the oldest that runs this command.

    Looking first would not do: some releases grant their command line only the rights that its first call needs.
    """
    adding.do()
    jobs = sorted(_our_jobs(root), key=lambda job: (job.argv != argv, job.created))
    for job in jobs[1:]:
        run_openclaw(root, "cron", "rm", job.id)


def _remove_jobs(root: Path) -> None:
    for job in _our_jobs(root):
        run_openclaw(root, "cron", "rm", job.id)


def _our_jobs(root: Path) -> list[_Job]:
    output = run_openclaw(root, "cron", "list", "--all", "--json")
    try:
        start = output.index("{")  # other text can stand before and after the JSON
        listing, _ = json.JSONDecoder().raw_decode(output[start:])
        jobs = listing["jobs"]
    except (ValueError, KeyError):
        message = f"cannot read the list of cron jobs. Remove {_JOB_NAME} with `openclaw cron rm`."
        raise AutomemoryError(message) from None
    ours = [job for job in jobs if job.get("name") == _JOB_NAME]
    return [_Job(job["id"], job.get("payload", {}).get("argv"), job.get("createdAtMs", 0)) for job in ours]


def _agents(home: Home) -> list[str]:
    return list(home.openclaw_config.agents) or ["main"]
