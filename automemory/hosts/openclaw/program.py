"""Runs the `openclaw` program, through which all of OpenClaw's settings are changed."""

import json
import os
import shlex
import subprocess
from functools import partial
from pathlib import Path

from automemory.errors import AutomemoryError
from automemory.hosts.plan import Action
from automemory.paths import openclaw_state_folder

_TIMEOUT_SECONDS = 180
_SHOWN_OUTPUT_CHARS = 400


def run_openclaw(root: Path, *arguments: str) -> str:
    """Run one command on the state in a home, and return its output."""
    environ = {**os.environ, **state_variables(root)}
    shown = f"`openclaw {' '.join(arguments[:2])}`"
    try:
        done = subprocess.run(
            ["openclaw", *arguments],
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        raise AutomemoryError("`openclaw` is not on the PATH. Install OpenClaw first.") from None
    except subprocess.TimeoutExpired:
        raise AutomemoryError(f"{shown} did not finish in {_TIMEOUT_SECONDS} seconds.") from None
    if done.returncode == 0:
        return done.stdout

    output = done.stderr or done.stdout
    said = " ".join(output.split())[-_SHOWN_OUTPUT_CHARS:]
    if arguments[0] == "cron":
        advice = "Cron needs a running gateway: start it and run this again."
        if "pairing required" in output:
            advice = "OpenClaw wants your approval first: see `openclaw devices list`, approve, and run this again."
        raise AutomemoryError(f"{shown} failed. {advice} It said: {said}")
    raise AutomemoryError(f"{shown} failed. It said: {said}")


def state_variables(root: Path) -> dict[str, str]:
    """The variables that point the program at a home, unless it would look there anyway."""
    if str(root) == openclaw_state_folder():
        return {}
    return {"OPENCLAW_STATE_DIR": str(root)}


def command_action(root: Path, *arguments: str) -> Action:
    """The step that runs one command. It is shown as a user would type it."""
    return Action(shlex.join(["openclaw", *arguments]), partial(run_openclaw, root, *arguments))


def set_action(root: Path, key: str, value: object) -> Action:
    """The step that sets a key of `openclaw.json`."""
    return command_action(root, "config", "set", key, json.dumps(value, ensure_ascii=False), "--strict-json")


def unset_action(root: Path, key: str) -> Action:
    """The step that removes a key from `openclaw.json`."""
    return command_action(root, "config", "unset", key)
