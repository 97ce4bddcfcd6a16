"""Starts and stops the service, and tells whether it runs."""

import math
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

State = dict[str, object]  # "running", "pid" and "on_demand", as `service status --json` prints them

_START_SECONDS = 120
_STOP_SECONDS = 30
_POLL_SECONDS = 0.05
_LOCK_WAIT_SECONDS = 1  # `is_locked` takes the lock for a moment


def status(home: str, *, stay: bool = False) -> State:
    """What the service says of itself. With `stay`, one that a hook started will not exit when idle."""
    client = ServiceClient(home)
    try:
        if stay:
            return client.stay()
        return client.status()
    except NotRunningError:
        return {"running": False, "pid": None, "on_demand": False}


def is_starting(home: str) -> bool:
    """Whether a service that does not answer is on its way, as after an upgrade or a change of settings."""
    pid = _service_pid(home)
    return bool(pid) and not _has_ended(pid)


def start(home: str) -> State:
    """Start the service unless it runs, and return when it is ready to answer."""
    deadline = time.monotonic() + _START_SECONDS
    child_pid = None
    while True:
        state = status(home, stay=True)
        if state["running"]:
            return state
        if child_pid is None and not is_locked(home):
            child_pid = launch(home, "service", "run")
        elif time.monotonic() > deadline or _failed_to_start(home, child_pid):
            log = Path(state_folder(home), "service.log")
            raise AutomemoryError(f"the service did not start. {log}: {_last_line(log)}")
        time.sleep(_POLL_SECONDS)


def stop(home: str) -> bool:
    """Stop the service. Returns whether there was one, running or still starting."""
    pid = _service_pid(home)
    if not pid or _has_ended(pid):
        return False
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        time.sleep(_POLL_SECONDS)
        while is_locked(home):
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            time.sleep(_POLL_SECONDS)
    Path(state_folder(home), "service.pid").unlink(missing_ok=True)
    return True


@contextmanager
def hold_lock(home: str, on_demand: bool) -> Iterator[None]:
    """Be the home's only service. One that is meant to stay takes over from one that a hook started."""
    if not on_demand and status(home)["on_demand"]:
        stop(home)
    lock = FileLock(os.path.join(state_folder(home), "service.lock"))
    try:
        held = lock.acquire(timeout=_LOCK_WAIT_SECONDS)
    except Timeout:
        raise AutomemoryError(f"a service is already running for {home}.") from None
    with held:
        note_starting(home, os.getpid())
        yield
        # `state_folder` would create the folder again, and the service may be ending because the home was deleted.
        Path(home, "automemory", "state", "service.pid").unlink(missing_ok=True)


def _service_pid(home: str) -> int:
    """An old process id counts only while the lock is held: it may be another program's by now."""
    if is_locked(home):
        return starting_pid(home, math.inf)
    return starting_pid(home)


def _failed_to_start(home: str, child_pid: int | None) -> bool:
    """A child that ended has not failed if another service won the lock."""
    return child_pid is not None and _has_ended(child_pid) and not is_locked(home)


def _has_ended(pid: int) -> bool:
    with suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)  # A child of ours seems alive until it is reaped.
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return True
    return False


def _last_line(path: Path) -> str:
    if not path.exists():
        return ""
    text = path.read_text(errors="replace").strip()
    return text.rpartition("\n")[2]
