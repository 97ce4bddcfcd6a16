"""The client of the local service. Hooks import this before every turn, so it uses only `json` and `socket`."""

import json
import os
import socket
import sys
import time
import zlib

from automemory.errors import AutomemoryError, UnavailableError, UsageError
from automemory.paths import PACKAGE, state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

PROTOCOL = 1
START_SECONDS = 20
_MAX_SOCKET_PATH = 100


class NotRunningError(UnavailableError):
    """No service can take this request, so the caller does the work itself."""


class TooSlowError(NotRunningError):
    """The service took the request, and the deadline passed."""


def socket_path(home: str) -> str:
    """In the home if the path fits a socket address, else in a private folder under /tmp."""
    real = os.path.realpath(home)
    path = os.path.join(real, "automemory", "state", "service.sock")
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
        return path
    return f"/tmp/automemory-{os.getuid()}/{zlib.crc32(os.fsencode(real)):08x}.sock"


def build_stamp() -> str:
    """Changes when the package is installed anew."""
    return f"{PROTOCOL} {os.stat(os.path.join(PACKAGE, '__init__.py')).st_mtime_ns}"


def ask(
    home: str,
    method: str,
    caller: "Mapping[str, object] | None" = None,
    arguments: "Mapping[str, object] | None" = None,
    notify: "Callable[[str], None] | None" = None,
    seconds: float | None = None,
    problems: list[str] | None = None,
) -> "Any":
    """Have the service call a method. It sends notices as they come, then the result, each as a line of JSON."""
    request = {
        "build": build_stamp(),
        "home": os.path.realpath(home),
        "environ": dict(os.environ),
        "method": method,
        "caller": caller or {},
        "arguments": arguments or {},
    }
    try:
        with _connect(socket_path(home), seconds) as connection, connection.makefile("rb") as lines:
            connection.sendall(json.dumps(request).encode() + b"\n")
            for reply in map(json.loads, lines):
                if "result" in reply:
                    if problems is not None:
                        problems += reply["problems"]
                    return reply["result"]
                if "error" in reply:
                    raise (UsageError if reply["exit_code"] == UsageError.exit_code else AutomemoryError)(
                        reply["error"]
                    )
                if "deadline" in reply and seconds:
                    connection.settimeout(reply["deadline"])
                if "notice" in reply and notify:
                    notify(reply["notice"])
    except TimeoutError:
        if notify:
            notify("The service did not answer in time.")
        raise TooSlowError("the service did not answer in time.") from None
    except (OSError, ValueError):
        pass
    raise NotRunningError("")


def launch(home: str, *arguments: str) -> int:
    """Run a command of ours in the background, without waiting for it. Returns its process id."""
    log = os.path.join(state_folder(home), "service.log")
    redirections = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600),
        (os.POSIX_SPAWN_DUP2, 1, 2),
    ]
    return os.posix_spawn(sys.executable, command(home, *arguments), os.environ, file_actions=redirections, setpgroup=0)


def start_on_demand(home: str) -> None:
    """Start a service that exits when idle, unless one was started a moment ago."""
    if not starting_pid(home) and not is_locked(home):
        note_starting(home, launch(home, "service", "run", "--on-demand"))


def note_starting(home: str, pid: int) -> None:
    with open(os.path.join(state_folder(home), "service.pid"), "w") as file:
        file.write(str(pid))


def starting_pid(home: str, seconds: float = START_SECONDS) -> int:
    """The id of a service that was started within so many seconds, else 0."""
    try:
        with open(os.path.join(home, "automemory", "state", "service.pid")) as file:
            return int(file.read()) if time.time() - os.fstat(file.fileno()).st_mtime < seconds else 0
    except (OSError, ValueError):
        return 0


def command(home: str, *arguments: str) -> list[str]:
    """How another program runs us. With `-P`, a folder named `automemory` in its directory is not imported."""
    return [sys.executable, "-P", "-m", "automemory", "--home", home, *arguments]


def _connect(path: str, seconds: float | None) -> socket.socket:
    if os.stat(path).st_uid != os.getuid():  # the request holds our environment
        raise PermissionError(path)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(seconds)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def is_locked(home: str) -> bool:
    """Whether a service is alive, ready or not."""
    import fcntl

    with open(os.path.join(state_folder(home), "service.lock"), "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
