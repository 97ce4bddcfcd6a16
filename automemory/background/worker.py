"""A server's background thread."""

import logging
import threading
from collections.abc import Callable

from automemory.errors import describe

Job = Callable[[], object]

_log = logging.getLogger("automemory")


class Worker:
    """Does jobs one at a time, in the order in which they were submitted."""

    def __init__(self) -> None:
        self._waiting: dict[str, Job] = {}
        self._changed = threading.Condition()
        self._working = False
        self._stopping = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Whether a job is running or waiting."""
        return self._working or bool(self._waiting)

    def submit(self, name: str, job: Job) -> None:
        """Queue a job, unless one of this name is already waiting."""
        with self._changed:
            self._waiting.setdefault(name, job)
            self._changed.notify()

    def stop(self, seconds: float) -> None:
        """Wait for the job in hand. The others are dropped: the next start finds their work still undone."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(seconds)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._working = False
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    return
                self._working = True
                name = next(iter(self._waiting))
                job = self._waiting.pop(name)
            try:
                job()
            except Exception as error:  # One failed job must not end the server.
                _log.error("%s failed: %s", name, describe(error))
