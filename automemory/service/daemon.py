"""The service's life: start, schedule, watch, and stop or restart."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, describe
from automemory.home.files import create_private
from automemory.home.home import Home
from automemory.paths import state_folder
from automemory.remote.launch import command, note_starting
from automemory.remote.service_client import Method, build_stamp, socket_path
from automemory.service.control import State, hold_lock
from automemory.service.jobs import Jobs
from automemory.service.requests import bind
from automemory.service.schedule import Schedule
from automemory.service.watcher import Watcher

_TICK_SECONDS = 0.1
_RELOAD_SECONDS = 0.5
_THREAD_SWITCH_SECONDS = 0.001  # A recall must not queue behind a background thread.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more than a recall makes, nearly all of which are freed when it ends
_SECONDS_PER_MINUTE = 60
_MAX_LOG_BYTES = 1_000_000

_log = logging.getLogger("automemory")


class _Ending(StrEnum):
    """What the process does once the service has shut down."""

    EXIT = "exit"
    RESTART = "restart"


class _Version(NamedTuple):
    """The program and the settings. When either changes, the service restarts."""

    build: str
    config: bytes


def serve(root: Path, on_demand: bool) -> None:
    """Serve until told to stop or, if started `on_demand`, until idle. After an upgrade, become the new version."""
    _start_logging(Path(state_folder(root), "service.log"))
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    service = _Service(root, exits_when_idle=on_demand)
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, lambda *_: service.stop())
    with hold_lock(str(root), on_demand):
        ending = service.run()
    if ending == _Ending.RESTART:
        _restart(str(root), service.exits_when_idle)


def _start_logging(log: Path) -> None:
    """Log to stderr, and to the file too unless that is where stderr goes. launchd discards a job's output."""
    create_private(log)
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if not os.path.samestat(os.fstat(sys.stderr.fileno()), log.stat()):
        handlers.append(logging.FileHandler(log, encoding="utf-8"))
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=handlers)
    _log.setLevel(logging.INFO)


def _restart(home: str, on_demand: bool) -> None:
    arguments = ["service", "run"]
    if on_demand:
        arguments.append("--on-demand")
    note_starting(home, os.getpid())
    os.execv(sys.executable, command(home, *arguments))


class _Service:
    def __init__(self, root: Path, exits_when_idle: bool) -> None:
        self.exits_when_idle = exits_when_idle
        self._root = root
        self._socket = Path(socket_path(str(root)))
        self._started_version = _current_version(root)
        self._home = Home(root, os.environ)
        self._state_folder = self._home.data_folder / "state"
        self._stopping = False
        self._last_request_at = time.monotonic()
        self._last_problem = ""

    def stop(self) -> None:
        self._stopping = True

    def run(self) -> _Ending:
        """Start each part, serve, and stop the parts in the reverse order."""
        with ExitStack() as cleanup:
            jobs = Jobs(self._root)
            cleanup.callback(jobs.close)
            watcher = Watcher()
            cleanup.callback(watcher.stop)
            jobs.warm_up(self._home.agents())
            gc.freeze()  # The libraries and the models stay, so no later collection needs to go through them.

            server = cleanup.enter_context(bind(self._socket, jobs, self._note_request))
            threading.Thread(target=server.serve_forever, args=(_TICK_SECONDS,), daemon=True).start()
            cleanup.callback(server.shutdown)
            cleanup.callback(self._socket.unlink, missing_ok=True)

            schedule = Schedule(jobs)
            schedule.start()
            cleanup.callback(schedule.stop)
            _log.info("The service is ready.")
            return self._loop(jobs, watcher, schedule)

    def _loop(self, jobs: Jobs, watcher: Watcher, schedule: Schedule) -> _Ending:
        idle_limit = self._home.config.settings("main").service.idle_minutes * _SECONDS_PER_MINUTE
        reloaded_at = 0.0
        while not self._stopping:
            if time.monotonic() - reloaded_at > _RELOAD_SECONDS:
                reloaded_at = time.monotonic()
                if not self._state_folder.exists():  # The home was deleted.
                    return _Ending.EXIT
                settings_work = self._reload(watcher, schedule)
                if settings_work and self._is_outdated():  # With broken settings, a restart would only fail.
                    _log.info("The settings or the program changed. Restarting.")
                    return _Ending.RESTART
                jobs.start_due_retries()
            if watcher.take_settled_edits():
                for agent in self._home.agents():
                    jobs.index(agent)
            idle_seconds = time.monotonic() - self._last_request_at
            if self.exits_when_idle and idle_seconds > idle_limit and not jobs.busy:
                return _Ending.EXIT
            time.sleep(_TICK_SECONDS)
        return _Ending.EXIT

    def _reload(self, watcher: Watcher, schedule: Schedule) -> bool:
        """Take up new agents and folders. Returns whether that worked, and logs the reason once if it did not."""
        try:
            _current_version(self._root)  # This raises if config.toml cannot be read.
            self._home = self._home.reloaded()
            watcher.follow(self._home)
            schedule.add_new_agents(self._home)
            _empty_if_too_large(self._state_folder / "service.log")
        except (OSError, AutomemoryError) as error:
            problem = describe(error)
            if problem != self._last_problem:
                _log.error("%s", problem)
            self._last_problem = problem
            return False
        return True

    def _is_outdated(self) -> bool:
        return self._started_version != _current_version(self._root) or not self._socket.exists()

    def _note_request(self, method: str) -> State:
        if method == Method.STAY:
            self.exits_when_idle = False
        if method != Method.STATUS:  # Polling the status must not keep the service alive.
            self._last_request_at = time.monotonic()
        return {"running": True, "pid": os.getpid(), "on_demand": self.exits_when_idle}


def _current_version(root: Path) -> _Version:
    config_path = root / "automemory" / "config.toml"
    if not config_path.exists():
        return _Version(build_stamp(), b"")
    return _Version(build_stamp(), config_path.read_bytes())


def _empty_if_too_large(log: Path) -> None:
    if log.exists() and log.stat().st_size > _MAX_LOG_BYTES:
        os.truncate(log, 0)
