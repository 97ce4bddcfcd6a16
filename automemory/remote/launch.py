"""Starts our own commands in the background, and tells whether a service is alive or starting.

Hooks import this before every turn, so it uses no heavy module.
"""

import os
import sys
import time

from automemory.paths import state_folder

START_SECONDS = 20
_STDIN, _STDOUT, _STDERR = 0, 1, 2
_OWNER_ONLY = 0o600


def command(home: str, *arguments: str) -> list[str]:
    """How another program runs us. With `-P`, a folder named `automemory` in its directory is not imported."""
    return [sys.executable, "-P", "-m", "automemory", "--home", home, *arguments]


def launch(home: str, *arguments: str) -> int:
    """Run a command of ours in the background, without waiting for it. Returns its process id."""
    log = os.path.join(state_folder(home), "service.log")
    redirections = [
        (os.POSIX_SPAWN_OPEN, _STDIN, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, _STDOUT, log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, _OWNER_ONLY),
        (os.POSIX_SPAWN_DUP2, _STDOUT, _STDERR),
    ]
    return os.posix_spawn(sys.executable, command(home, *arguments), os.environ, file_actions=redirections, setpgroup=0)


def start_on_demand(home: str) -> None:
    """Start a service that exits when idle, unless one is alive or was started a moment ago."""
    if starting_pid(home) or is_locked(home):
        return
    pid = launch(home, "service", "run", "--on-demand")
    note_starting(home, pid)


def note_starting(home: str, pid: int) -> None:
    """Record that a service is starting, so that the next hook does not start another."""
    with open(os.path.join(state_folder(home), "service.pid"), "w") as file:
        file.write(str(pid))
    with open(os.path.join(state_folder(home), "service.origin"), "w") as file:
        file.write(_identity(home))


def starting_pid(home: str, seconds: float = START_SECONDS) -> int:
    """The id of a service that was started within so many seconds, else 0."""
    try:
        with open(os.path.join(home, "automemory", "state", "service.pid")) as file:
            age = time.time() - os.fstat(file.fileno()).st_mtime
            if age >= seconds or _is_copy(home):
                return 0
            return int(file.read())
    except (OSError, ValueError):
        return 0


def is_locked(home: str) -> bool:
    """Whether a service is alive, ready or not."""
    import fcntl

    with open(os.path.join(state_folder(home), "service.lock"), "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _identity(home: str) -> str:
    """What a home keeps when it is renamed, and a copy of it does not get."""
    status = os.stat(state_folder(home))
    return f"{status.st_dev} {status.st_ino}"


def _is_copy(home: str) -> bool:
    """Whether the process id was copied from another home, whose service must be left alone."""
    try:
        with open(os.path.join(state_folder(home), "service.origin")) as file:
            return file.read() not in ("", _identity(home))
    except FileNotFoundError:
        return False
