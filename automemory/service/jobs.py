"""What the service does in the background: captures, the routine, embedding, and whatever waits on a server."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from automemory.background.indexer import BackgroundIndexer
from automemory.background.worker import Worker
from automemory.context import Context
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import Caller
from automemory.routine.steps import background_steps

_FIRST_WAIT_SECONDS, _MAX_WAIT_SECONDS = 2, 300


class Jobs:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Three threads, so that neither a backlog of embedding nor a slow server holds up a capture.
        self._keeper, self._capturing, self._sending = BackgroundIndexer(), Worker(), Worker()
        self._retries: dict[str, tuple[float, float, Mapping[str, str]]] = {}  # when, the wait before it, and with what
        self._calls: set[int] = set()

    @property
    def busy(self) -> bool:
        return bool(self._calls) or self._capturing.busy or self._sending.busy or self._keeper.worker.busy

    @contextmanager
    def serving(self) -> Iterator[None]:
        self._calls.add(threading.get_ident())
        try:
            yield
        finally:
            self._calls.discard(threading.get_ident())

    def warm(self, agents: list[str]) -> None:
        for agent in agents:
            with closing(self._context(agent, os.environ)) as context:
                self._keeper.warm(context)

    def capture(self, agent: str, environ: Mapping[str, str]) -> None:
        self.run(agent, ["capture"], environ)

    def run(self, agent: str, steps: Sequence[str], environ: Mapping[str, str] = os.environ) -> None:
        self._capturing.submit(f"{' '.join(steps)} {agent}", partial(self._run, agent, steps, environ))

    def index(self, agent: str, environ: Mapping[str, str] = os.environ) -> None:
        self._keeper.index_soon(agent, partial(self._context, agent, environ))

    def follow_up(self, agent: str, environ: Mapping[str, str]) -> None:
        self.index(agent, environ)
        self._sending.submit(f"send {agent}", partial(self._send, agent, environ))

    def retry_due(self) -> None:
        for agent, (when, wait, environ) in list(self._retries.items()):
            if when <= time.monotonic():
                self._retries[agent] = (float("inf"), wait, environ)
                self._sending.submit(f"send {agent}", partial(self._send, agent, environ))

    def close(self) -> None:
        self._capturing.stop(10)
        self._sending.stop(1)
        self._keeper.close()

    def _run(self, agent: str, steps: Sequence[str], environ: Mapping[str, str]) -> None:
        with Memory.from_context(self._context(agent, environ)) as memory:
            for step in memory.run(steps).steps:
                self._keeper.report(agent, step)
        self.follow_up(agent, environ)

    def _send(self, agent: str, environ: Mapping[str, str]) -> None:
        with closing(self._context(agent, environ)) as context:
            steps = (
                context.indexes.rebuilding_if_damaged(partial(background_steps, context))
                if context.access.enabled
                else []
            )
        for step in steps:
            self._keeper.report(agent, step)
        _, wait, _ = self._retries.pop(agent, (0, _FIRST_WAIT_SECONDS / 2, environ))
        if any(step.counts.get("waiting") for step in steps):
            wait = min(_MAX_WAIT_SECONDS, wait * 2)
            self._retries[agent] = (time.monotonic() + wait, wait, environ)

    def _context(self, agent: str, environ: Mapping[str, str]) -> Context:
        return Context(Home(self.root, environ), Caller(agent), logging.getLogger("automemory").info, in_server=True)
