"""A server's background thread. A job that is asked for again while it waits is done once."""

import logging
import threading
from collections.abc import Callable, Hashable

from automemory.errors import describe


class Worker:
    def __init__(self) -> None:
        self._jobs: dict[Hashable, Callable[[], object]] = {}
        self._changed = threading.Condition()
        self._working = self._stopping = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._working or bool(self._jobs)

    def submit(self, name: Hashable, job: Callable[[], object]) -> None:
        with self._changed:
            self._jobs.setdefault(name, job)
            self._changed.notify()

    def stop(self, seconds: float) -> None:
        """Waits for the job in hand. The others are dropped: the next start finds their work still undone."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(seconds)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._working = False
                self._changed.wait_for(lambda: self._jobs or self._stopping)
                if self._stopping:
                    return
                self._working = True
                name = next(iter(self._jobs))
                job = self._jobs.pop(name)
            try:
                job()
            except Exception as error:  # one failed job must not end the server
                logging.getLogger("automemory").error("%s failed: %s", name, describe(error))
