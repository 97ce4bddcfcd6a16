"""Embeds in the background what a server's calls leave waiting."""

from collections.abc import Callable
from functools import partial

from automemory.background.problem_log import ProblemLog
from automemory.background.worker import Worker
from automemory.routine.index import IndexOutcome

IndexSlice = Callable[[], IndexOutcome]


class BackgroundIndexer:
    """Indexes in short slices. Between two of them, other jobs and newer passages get their turn."""

    def __init__(self, worker: Worker, problem_log: ProblemLog) -> None:
        self._worker = worker
        self._problem_log = problem_log

    def index_soon(self, name: str, index_slice: IndexSlice) -> None:
        """Call `index_slice` on the worker until nothing more can be embedded for `name`, an agent or a team."""
        self._worker.submit(f"index {name}", partial(self._index, name, index_slice))

    def _index(self, name: str, index_slice: IndexSlice) -> None:
        outcome = index_slice()
        self._problem_log.report(name, outcome.step)
        if outcome.can_continue:
            self.index_soon(name, index_slice)
