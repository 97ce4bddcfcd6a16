"""Indexes in the background, as `automemory index` would, so that no request waits for it."""

import threading
from collections import Counter
from functools import partial
from pathlib import Path

from automemory.background.worker import Worker
from automemory.errors import AutomemoryError, describe
from automemory.memory import Memory
from automemory.records import StepName


class Indexing:
    """The page's indexing jobs, each named for the knowledge base that it is for."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._worker: Worker | None = None  # Most visits index nothing, and need no thread.
        self._guard = threading.Lock()
        self._asked = Counter[str]()
        self._done: dict[str, int] = {}  # how often each base had been asked for when its last finished job began
        self._problems: dict[str, list[str]] = {}

    def start(self, base: str, agent: str) -> None:
        """Index what this agent reads."""
        with self._guard:
            self._asked[base] += 1
            self._worker = self._worker or Worker()
            self._worker.submit(f"index {base} for {agent}", partial(self._index, base, agent))

    def is_running(self, base: str) -> bool:
        """Whether a job for this base is running or waiting."""
        return self._asked[base] > self._done.get(base, 0)

    def problems(self, base: str) -> list[str]:
        """What the last job for this base could not do."""
        return self._problems.get(base, [])

    def _index(self, base: str, agent: str) -> None:
        asked = self._asked[base]
        try:
            self._problems[base] = self._index_in_rounds(agent)
        except AutomemoryError as error:
            self._problems[base] = [describe(error)]
        finally:
            self._done[base] = asked

    def _index_in_rounds(self, agent: str) -> list[str]:
        """Each round gives up the vector store, so a service that has started meanwhile can take it and the work."""
        while True:
            with Memory(agent, self._root) as memory:
                [step] = memory.run([StepName.INDEX.value]).steps
            if not (step.counts.get("waiting") and step.counts.get("embedded")):
                return [*step.problems, *step.warnings]
