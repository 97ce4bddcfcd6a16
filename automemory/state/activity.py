"""When each hook last fired, and what went wrong in hooks. `doctor` reads both."""

import os
import time
from contextlib import suppress

from automemory.paths import state_folder

_MAX_LOG_BYTES = 200_000
_MAX_MESSAGE_CHARS = 500


def note_fired(home: str, host: str, name: str) -> None:
    """Record that a hook has fired, as the time of an empty file."""
    with suppress(OSError):  # a full disk must not cost the turn its recall
        state_folder(home)
        os.makedirs(_stamps_folder(home), exist_ok=True)
        with open(_stamp_path(home, host, name), "w") as file:
            os.utime(file.fileno())


def last_fired(home: str, host: str) -> dict[str, float]:
    """When each of a host's hooks last fired, by the hook's name."""
    folder = _stamps_folder(home)
    if not os.path.isdir(folder):
        return {}
    times = {}
    for stamp in os.scandir(folder):
        if stamp.name.startswith(f"{host}."):
            name = stamp.name.partition(".")[2]
            times[name] = stamp.stat().st_mtime
    return times


def forget_firing(home: str, host: str) -> None:
    """Remove a host's times. After its hooks change, an earlier firing proves nothing."""
    for name in last_fired(home, host):
        os.unlink(_stamp_path(home, host, name))


def problem_log(home: str) -> str:
    """The path of the file that `log_problem` writes to."""
    return os.path.join(home, "automemory", "state", "hooks.log")


def log_problem(home: str, host: str, message: str) -> None:
    """Add one line to the hooks' log, if it can be written. A full log is set aside first."""
    text = " ".join(message.split())[:_MAX_MESSAGE_CHARS]
    logged_at = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    with suppress(OSError):
        state_folder(home)
        path = problem_log(home)
        if os.path.exists(path) and os.path.getsize(path) > _MAX_LOG_BYTES:
            os.replace(path, f"{path}.old")
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{logged_at} {host}: {text}\n")


def _stamps_folder(home: str) -> str:
    return os.path.join(home, "automemory", "state", "hooks")


def _stamp_path(home: str, host: str, name: str) -> str:
    return os.path.join(_stamps_folder(home), f"{host}.{name}")
