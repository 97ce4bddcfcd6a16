"""Starts and stops the service, and tells whether it runs."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from automemory.errors import AutomemoryError
from automemory.paths import state_folder
from automemory.remote.launch import is_locked, launch, note_starting, starting_pid
from automemory.remote.service_client import NotRunningError, ServiceClient

_START_SECONDS, _STOP_SECONDS = 120, 30
State = dict[str, object]


def status(home: str, *, stay: bool = False) -> State:
    client = ServiceClient(home)
    try:
        return client.stay() if stay else client.status()
    except NotRunningError:
        return {"running": False, "pid": None, "on_demand": False}


def start(home: str) -> State:
    """Returns when the service is ready to answer."""
    deadline, child = time.monotonic() + _START_SECONDS, 0
    while not (state := status(home, stay=True))["running"]:
        if not child and not is_locked(home):
            child = launch(home, "service", "run")
        elif time.monotonic() > deadline or (child and _has_ended(child) and not is_locked(home)):
            log = Path(state_folder(home), "service.log")
            last = log.read_text(errors="replace").strip().rpartition("\n")[2] if log.exists() else ""
            raise AutomemoryError(f"the service did not start. {log}: {last}")
        time.sleep(0.05)
    return state


def stop(home: str) -> bool:
    """Returns whether there was a service, running or still starting."""
    # An old process id counts only while the lock is held: it may be another program's by now.
    pid = starting_pid(home, float("inf")) if is_locked(home) else starting_pid(home)
    if not pid or _has_ended(pid):
        return False
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        time.sleep(0.05)
        while is_locked(home):
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)
    Path(state_folder(home), "service.pid").unlink(missing_ok=True)
    return True


@contextmanager
def hold_lock(home: str, on_demand: bool) -> Iterator[None]:
    """One service to a home. One that is meant to stay takes over from one that a hook started."""
    if not on_demand and status(home)["on_demand"]:
        stop(home)
    try:
        held = FileLock(os.path.join(state_folder(home), "service.lock")).acquire(timeout=1)
    except Timeout:
        raise AutomemoryError(f"a service is already running for {home}.") from None
    with held:
        note_starting(home, os.getpid())
        yield
        Path(home, "automemory", "state", "service.pid").unlink(missing_ok=True)


def _has_ended(pid: int) -> bool:
    with suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return True
    return False
