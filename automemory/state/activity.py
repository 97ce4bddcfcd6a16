"""When each hook last fired, and what went wrong in hooks. `doctor` reads both."""

import os
import time
from contextlib import suppress

from automemory.paths import state_folder

_MAX_LOG_BYTES = 200_000


def note_fired(home: str, host: str, name: str) -> None:
    with suppress(OSError):  # a full disk must not cost the turn its recall
        folder = os.path.join(state_folder(home), "hooks")
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, f"{host}.{name}"), "w") as file:
            os.utime(file.fileno())


def last_fired(home: str, host: str) -> dict[str, float]:
    folder = os.path.join(home, "automemory", "state", "hooks")
    stamps = list(os.scandir(folder)) if os.path.isdir(folder) else []
    return {
        stamp.name.partition(".")[2]: stamp.stat().st_mtime for stamp in stamps if stamp.name.startswith(f"{host}.")
    }


def forget_firing(home: str, host: str) -> None:
    """After the hooks change, an earlier firing proves nothing."""
    for name in last_fired(home, host):
        os.unlink(os.path.join(home, "automemory", "state", "hooks", f"{host}.{name}"))


def trouble_log(home: str) -> str:
    return os.path.join(home, "automemory", "state", "hooks.log")


def log_problem(home: str, host: str, message: str) -> None:
    with suppress(OSError):
        state_folder(home)
        path = trouble_log(home)
        if os.path.exists(path) and os.path.getsize(path) > _MAX_LOG_BYTES:
            os.replace(path, f"{path}.old")
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {host}: {' '.join(message.split())[:500]}\n")
