"""The service's life: start, schedule, watch, and stop or restart."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.remote.launch import command, note_starting
from automemory.remote.service_client import build_stamp, socket_path
from automemory.service.control import hold_lock
from automemory.service.jobs import Jobs
from automemory.service.requests import bind
from automemory.service.watcher import Watcher
from automemory.text.dates import now

_TICK_SECONDS, _LOOK_SECONDS = 0.1, 0.5
_MAX_LOG_BYTES = 1_000_000
_ROUTINE = ("archive", "capture", "digest")  # the keeper indexes, in slices; nobody would read a brief
_log = logging.getLogger("automemory")


def serve(root: Path, on_demand: bool) -> None:
    """Returns when told to stop or, if started `on_demand`, when idle. After an upgrade it becomes the new version."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    _log.setLevel(logging.INFO)
    sys.setswitchinterval(0.001)  # a recall must not queue behind a background thread
    service = _Service(root, on_demand)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: service.stop())
    with hold_lock(str(root), on_demand):
        restart = service.run()
    if restart:
        note_starting(str(root), os.getpid())
        os.execv(sys.executable, command(str(root), "service", "run", *["--on-demand"] * service.on_demand))


class _Service:
    def __init__(self, root: Path, on_demand: bool) -> None:
        self._root, self.on_demand = root, on_demand
        self._stamp = self._current_stamp()
        self._home = Home(root, os.environ)
        self._stopping = False
        self._asked = time.monotonic()
        self._trouble = ""

    def stop(self) -> None:
        self._stopping = True

    def run(self) -> bool:
        """Returns whether to start again."""
        with ExitStack() as stack:
            jobs, watcher, path = Jobs(self._root), Watcher(), socket_path(str(self._root))
            stack.callback(jobs.close)
            stack.callback(watcher.stop)
            jobs.warm(self._home.agents())
            server = stack.enter_context(bind(path, jobs, self._control))
            threading.Thread(target=server.serve_forever, args=(_TICK_SECONDS,), daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(Path(path).unlink, missing_ok=True)
            scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})
            scheduler.start()
            stack.callback(scheduler.shutdown, wait=False)
            _log.info("The service is ready.")
            return self._loop(jobs, watcher, partial(self._schedule, scheduler, jobs), Path(path))

    def _loop(self, jobs: Jobs, watcher: Watcher, schedule: Callable[[], None], socket: Path) -> bool:
        looked, idle_seconds = 0.0, self._home.config.settings("main").service.idle_minutes * 60
        while not self._stopping:
            if time.monotonic() - looked > _LOOK_SECONDS:
                looked = time.monotonic()
                if not (self._home.data_folder / "state").exists():
                    return False
                if self._look(watcher, schedule) and (self._stamp != self._current_stamp() or not socket.exists()):
                    _log.info("The settings or the program changed. Restarting.")
                    return True
                jobs.retry_due()
            for agent in self._home.agents() if watcher.settled() else ():
                jobs.index(agent)
            if self.on_demand and time.monotonic() - self._asked > idle_seconds and not jobs.busy:
                return False
            time.sleep(_TICK_SECONDS)
        return False

    def _look(self, watcher: Watcher, schedule: Callable[[], None]) -> bool:
        """Take up new agents and folders. False while the settings are broken: a restart would only fail."""
        try:
            self._current_stamp()
            self._home = self._home.reloaded()
            watcher.follow(self._home)
            schedule()
            if (
                log := self._home.data_folder / "state" / "service.log"
            ).exists() and log.stat().st_size > _MAX_LOG_BYTES:
                os.truncate(log, 0)
        except (OSError, AutomemoryError) as error:
            if self._trouble != describe(error):
                _log.error("%s", describe(error))
            self._trouble = describe(error)
            return False
        return True

    def _schedule(self, scheduler: BackgroundScheduler, jobs: Jobs) -> None:
        """The first run is at once, which makes up for any that were missed."""
        for agent in self._home.agents():
            if not scheduler.get_job(agent):
                minutes = self._home.config.settings(agent).service.interval_minutes
                scheduler.add_job(
                    jobs.run, "interval", (agent, _ROUTINE), id=agent, minutes=minutes, next_run_time=datetime.now(UTC)
                )
                scheduler.add_job(
                    jobs.run, "cron", (agent, ["digest"]), day_of_week="sun", hour=23, timezone=now().tzinfo
                )

    def _control(self, method: str) -> dict[str, object]:
        self.on_demand = self.on_demand and method != "stay"
        self._asked = self._asked if method == "status" else time.monotonic()
        return {"running": True, "pid": os.getpid(), "on_demand": self.on_demand}

    def _current_stamp(self) -> tuple[str, bytes]:
        config = self._root / "automemory" / "config.toml"
        return build_stamp(), config.read_bytes() if config.exists() else b""
