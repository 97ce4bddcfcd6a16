"""Keeps a server's vector stores open, and embeds in the background what its calls leave waiting."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from automemory.background.worker import Worker
from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.index.vectors.shared_store import SharedStore
from automemory.records import Step
from automemory.routine.index import index

_SLICE_SECONDS = 1.0  # between slices, other jobs and newer passages get their turn


class BackgroundIndexer:
    def __init__(self) -> None:
        self.worker = Worker()
        self._leases: dict[tuple[object, ...], SharedStore] = {}
        self._guard = threading.Lock()
        self._told: dict[str, tuple[str, ...]] = {}

    def hold(self, context: Context) -> None:
        """Without this, the store would be closed after each call."""
        vectors = context.settings.vectors
        key = (context.home.root, vectors.store, vectors.url, vectors.api_key)
        with self._guard:
            if key not in self._leases:
                self._leases[key] = SharedStore(context.home.root, vectors)

    def warm(self, context: Context) -> None:
        """Load what is on this machine, so that the first answer is as quick as the others."""
        self.hold(context)
        if context.settings.embedding.provider == "local":
            with suppress(AutomemoryError):
                context.indexes.rebuilding_if_damaged(
                    lambda: (
                        context.indexes.vectors(may_wait=False).meaning("warm", context.access.readable(), 1).nearest()
                    )
                )

    def index_soon(self, name: str, new_context: Callable[[], Context]) -> None:
        self.worker.submit(f"index {name}", partial(self._slice, name, new_context))

    def report(self, name: str, step: Step) -> None:
        """A trouble is logged when it appears, and not again while it lasts."""
        troubles = (*step.warnings, *step.problems)
        for trouble in set(troubles) - set(self._told.get(f"{name} {step.name}", ())):
            logging.getLogger("automemory").warning("%s, %s: %s", name, step.name, trouble)
        self._told[f"{name} {step.name}"] = troubles

    def close(self) -> None:
        self.worker.stop(15)
        for lease in self._leases.values():
            lease.release()

    def _slice(self, name: str, new_context: Callable[[], Context]) -> None:
        with closing(new_context()) as context:
            self.hold(context)
            step = context.indexes.rebuilding_if_damaged(lambda: index(context, _SLICE_SECONDS))
        self.report(name, step)
        if step.counts.get("waiting") and not any("keywords only" in warning for warning in step.warnings):
            self.index_soon(name, new_context)
