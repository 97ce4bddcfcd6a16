"""What the service does in the background: captures, the routine, embedding, and whatever waits on a server."""

import logging
import math
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from automemory.background.indexer import BackgroundIndexer
from automemory.background.open_keywords import OpenKeywords
from automemory.background.open_stores import OpenStores
from automemory.background.problem_log import ProblemLog
from automemory.background.worker import Worker
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import Caller, StepName

if TYPE_CHECKING:
    from automemory.memory import IndexOutcome

Environ = Mapping[str, str]  # Variables override settings, so a job runs with those of the client that caused it.

_FIRST_RETRY_SECONDS = 2
_MAX_RETRY_SECONDS = 300

# How long a shutdown waits for the job in hand.
_CAPTURE_STOP_SECONDS = 10
_SEND_STOP_SECONDS = 1
_INDEX_STOP_SECONDS = 15

_log = logging.getLogger("automemory")


class _Retry(NamedTuple):
    """The next attempt at what an agent could not send."""

    due_at: float
    wait_seconds: float
    environ: Environ


class Jobs:
    """The service's work for one home. A job is only queued: no method but `warm_up` and `close` waits."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.keywords = OpenKeywords()
        # Three threads, so that neither a backlog of embedding nor a slow server holds up a capture.
        self._indexing = Worker()
        self._capturing = Worker()
        self._sending = Worker()
        self._stores = OpenStores()
        self._problem_log = ProblemLog()
        self._indexer = BackgroundIndexer(self._indexing, self._problem_log)
        self._retries: dict[str, _Retry] = {}
        self._serving_threads: set[int] = set()

    @property
    def busy(self) -> bool:
        """Whether a request is being answered, or a job is running or waiting."""
        return bool(self._serving_threads) or self._capturing.busy or self._sending.busy or self._indexing.busy

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Count as busy while this thread answers a request."""
        self._serving_threads.add(threading.get_ident())
        try:
            yield
        finally:
            self._serving_threads.discard(threading.get_ident())

    def warm_up(self, agents: list[str]) -> None:
        """Load the models and open the vector stores of these agents."""
        for agent in agents:
            with self._memory(agent, os.environ) as memory:
                memory.keep_store_open(self._stores)
                memory.warm_up()

    def capture(self, agent: str, environ: Environ) -> None:
        """Capture what is new in an agent's transcripts, and follow up."""
        self.run(agent, [StepName.CAPTURE.value], environ)

    def run(self, agent: str, steps: Sequence[str], environ: Environ = os.environ) -> None:
        """Run some steps of the routine, and follow up."""
        name = " ".join([*steps, agent])
        self._capturing.submit(name, partial(self._run, agent, steps, environ))

    def index(self, agent: str, environ: Environ = os.environ) -> None:
        """Index what changed, and embed all that is waiting."""
        self._indexer.index_soon(agent, partial(self._index_slice, agent, environ))

    def follow_up(self, agent: str, environ: Environ) -> None:
        """Do what a run in the service leaves for later: embedding, sending, distilling and reviewing."""
        self.index(agent, environ)
        self._send_soon(agent, environ)

    def start_due_retries(self) -> None:
        """Send again for each agent whose wait is over."""
        for agent, retry in list(self._retries.items()):
            if retry.due_at <= time.monotonic():
                # The entry stays, so that another failure can double its wait.
                self._retries[agent] = retry._replace(due_at=math.inf)
                self._send_soon(agent, retry.environ)

    def close(self) -> None:
        """Stop the threads, and close the indexes."""
        self._capturing.stop(_CAPTURE_STOP_SECONDS)
        self._sending.stop(_SEND_STOP_SECONDS)
        self._indexing.stop(_INDEX_STOP_SECONDS)
        self._stores.close()
        self.keywords.close()

    def _run(self, agent: str, steps: Sequence[str], environ: Environ) -> None:
        with self._memory(agent, environ) as memory:
            for step in memory.run(steps).steps:
                self._problem_log.report(agent, step)
        self.follow_up(agent, environ)

    def _index_slice(self, agent: str, environ: Environ) -> "IndexOutcome":
        with self._memory(agent, environ) as memory:
            memory.keep_store_open(self._stores)
            return memory.index_slice()

    def _send_soon(self, agent: str, environ: Environ) -> None:
        self._sending.submit(f"send {agent}", partial(self._send, agent, environ))

    def _send(self, agent: str, environ: Environ) -> None:
        with self._memory(agent, environ) as memory:
            steps = memory.run_background_steps()
        for step in steps:
            self._problem_log.report(agent, step)
        last_retry = self._retries.pop(agent, None)
        if any(step.counts.get("waiting") for step in steps):
            wait = _next_wait(last_retry)
            self._retries[agent] = _Retry(time.monotonic() + wait, wait, environ)

    def _memory(self, agent: str, environ: Environ) -> Memory:
        return Memory.in_home(Home(self.root, environ), Caller(agent), _log.info, in_server=True)


def _next_wait(last_retry: _Retry | None) -> float:
    if last_retry is None:
        return _FIRST_RETRY_SECONDS
    return min(_MAX_RETRY_SECONDS, 2 * last_retry.wait_seconds)
