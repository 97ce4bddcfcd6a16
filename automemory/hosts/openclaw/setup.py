"""Connects OpenClaw through its own commands, and disconnects it again."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.home import Home
from automemory.hosts.plan import Action, back_up
from automemory.hosts.tool_specs import tool_specs
from automemory.markdown import blocks
from automemory.markdown.scope_entries import template
from automemory.paths import bundled, openclaw_state_folder
from automemory.remote.launch import command

ENTRY = "plugins.entries.automemory"
_JOB = "automemory-routine"
_LAST_WITH_HEARTBEAT_FILE = (2026, 3)
_COMMAND_SECONDS = 180


def plugin_folder(home: Home) -> Path:
    """A copy in the home: the host refuses a plugin's files if they are links, as installers may make them."""
    return home.data_folder / "openclaw-plugin"


def plugin_is_current(home: Home) -> bool:
    shipped = Path(bundled("hooks", "openclaw")).iterdir()
    return all(files.read_bytes(plugin_folder(home) / path.name) == path.read_bytes() for path in shipped)


def uses_heartbeat_file(home: Home) -> bool:
    output = _openclaw(home, "--version")
    if not (version := re.search(r"(20\d\d)\.(\d+)\.", output)):
        raise AutomemoryError(f"cannot tell OpenClaw's version from {output[:80]!r}.")
    return (int(version[1]), int(version[2])) <= _LAST_WITH_HEARTBEAT_FILE


def install_plan(home: Home) -> list[Action]:
    march, folder, host = uses_heartbeat_file(home), plugin_folder(home), home.openclaw_config
    copy = partial(
        shutil.copytree, bundled("hooks", "openclaw"), folder, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    actions = [] if plugin_is_current(home) else [Action(f"copy the plugin to {folder}", copy)]
    wanted: dict[str, object] = {}
    for key, ours in _list_items(home):
        present = _listed(home, key)
        # An empty allow list allows everything, and tools need naming only under a profile.
        needed = (
            key == "plugins.load.paths"
            or present
            or (key == "tools.alsoAllow" and host.value("tools.profile") and not host.value("tools.allow"))
        )
        wanted |= {key: [*present, *(item for item in ours if item not in present)]} if needed else {}
    wanted |= {f"{ENTRY}.config.command": command(str(home.root)), f"{ENTRY}.enabled": True}
    wanted |= {} if march else {f"{ENTRY}.hooks.allowConversationAccess": True}
    wanted |= (
        {f"{ENTRY}.config.teamTools": True}
        if any(home.config.settings(agent).team.address for agent in home.agents())
        else {}
    )
    settings = [_set(home, key, value) for key, value in wanted.items() if host.value(key) != value]
    actions += [*(back_up(host.path) if settings and not host.value(ENTRY) else []), *settings]
    return actions + (list(_heartbeat_actions(home, adding=True)) if march else [_add_job(home)])


def uninstall_plan(home: Home) -> list[Action]:
    folder = plugin_folder(home)
    if not (home.openclaw_config.value(ENTRY) or folder.exists()):
        return []
    actions = [_command(home, "config", "unset", ENTRY)] if home.openclaw_config.value(ENTRY) else []
    for key, ours in reversed(_list_items(home)):
        if (kept := [item for item in _listed(home, key) if item not in ours]) != _listed(home, key):
            actions.append(_set(home, key, kept) if kept else _command(home, "config", "unset", key))
    actions += _heartbeat_actions(home, adding=False)
    actions += [] if uses_heartbeat_file(home) else [Action(f"remove the cron job {_JOB}", partial(_remove_job, home))]
    return [*actions, Action(f"remove {folder}", partial(shutil.rmtree, folder, ignore_errors=True))]


def _list_items(home: Home) -> list[tuple[str, list[str]]]:
    """What we add to each of the host's lists."""
    tools = [spec["name"] for spec in tool_specs()]
    return [
        ("plugins.load.paths", [str(plugin_folder(home))]),
        ("plugins.allow", ["automemory"]),
        ("tools.alsoAllow", tools),
    ]


def _listed(home: Home, key: str) -> list[object]:
    value = home.openclaw_config.value(key)
    return value if isinstance(value, list) else []


def _heartbeat_actions(home: Home, adding: bool) -> Iterator[Action]:
    for agent in home.openclaw_config.agents or ["main"]:
        path = home.workspace(agent) / "HEARTBEAT.md"
        line = shlex.join(command(str(home.root), "run", agent))
        block = template(home.config.settings(agent).language, "HEARTBEAT.md").format(command=line)
        edit = partial(blocks.with_block, content=block) if adding else blocks.without_block
        if edit(files.read_text(path)) != files.read_text(path):
            yield Action(
                f"{'add our block to' if adding else 'remove our block from'} {path}",
                partial(files.rewrite, path, edit),
            )


def _add_job(home: Home) -> Action:
    """The key makes adding it again change nothing."""
    argv = json.dumps(command(str(home.root), "run", "--all"), ensure_ascii=False)
    agent = next(iter(home.openclaw_config.agents), "main")
    options = ["--name", _JOB, "--every", "1h", "--agent", agent, "--command-argv", argv, "--no-deliver"]
    return _command(home, "cron", "add", *options, "--declaration-key", _JOB, "--json")


def _remove_job(home: Home) -> None:
    output = _openclaw(home, "cron", "list", "--all", "--json")
    try:
        jobs = json.JSONDecoder().raw_decode(output[output.index("{") :])[0]["jobs"]
    except (ValueError, KeyError):
        raise AutomemoryError(f"cannot read the list of cron jobs. Remove {_JOB} with `openclaw cron rm`.") from None
    for job in jobs:
        if job.get("name") == _JOB:
            _openclaw(home, "cron", "rm", job["id"])


def _set(home: Home, key: str, value: object) -> Action:
    return _command(home, "config", "set", key, json.dumps(value, ensure_ascii=False), "--strict-json")


def _command(home: Home, *arguments: str) -> Action:
    return Action(shlex.join(["openclaw", *arguments]), partial(_openclaw, home, *arguments))


def _openclaw(home: Home, *arguments: str) -> str:
    environ = {
        **os.environ,
        **({} if str(home.root) == openclaw_state_folder() else {"OPENCLAW_STATE_DIR": str(home.root)}),
    }
    shown = f"`openclaw {' '.join(arguments[:2])}`"
    try:
        done = subprocess.run(
            ["openclaw", *arguments],
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_COMMAND_SECONDS,
        )
    except FileNotFoundError:
        raise AutomemoryError("`openclaw` is not on the PATH. Install OpenClaw first.") from None
    except subprocess.TimeoutExpired:
        raise AutomemoryError(f"{shown} did not finish in {_COMMAND_SECONDS} seconds.") from None
    if done.returncode:
        advice = "Cron needs a running gateway: start it and run this again. " if arguments[0] == "cron" else ""
        raise AutomemoryError(
            f"{shown} failed. {advice}It said: {' '.join((done.stderr or done.stdout).split())[-400:]}"
        )
    return done.stdout
