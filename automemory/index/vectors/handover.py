"""Lets MiniLM, the default model of release 1, answer searches until the configured model can.

Its vectors stay and are kept current, while the configured model fills a spare space. When that is complete, the two
change places and MiniLM's vectors are dropped. A search reads one space, so it never compares two models' vectors.
"""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from automemory.embedding.embedders import Embedder, installed_stand_in, unload_stand_in
from automemory.errors import UnavailableError
from automemory.index.vectors.semantic import Role, SemanticIndex
from automemory.index.vectors.spaces import Spaces
from automemory.index.vectors.stores import VectorStore
from automemory.settings import Embedding


class Handover(NamedTuple):
    """The index that answers searches, and the one that is to follow it, if any."""

    serving: SemanticIndex
    successor: SemanticIndex | None = None
    obstacle: str = ""  # why the configured model cannot be used, if MiniLM stands in for that reason

    def waiting(self, scopes: Sequence[str]) -> int:
        """How many vectors are still to be made."""
        count = self.serving.waiting(scopes)
        if self.successor:
            count += self.successor.waiting(self._with_served(scopes))
        return count

    def update(self, scopes: Sequence[str], seconds: float | None, progress: Callable[[int], None]) -> "Handover":
        """Give each index up to `seconds` to embed what it lacks. Returns how things stand after that."""
        self.serving.update(scopes, seconds, progress)
        if self.successor is None:
            if not self.obstacle:
                self.serving.drop_spare()
            return self
        all_scopes = self._with_served(scopes)
        self.successor.update(all_scopes, seconds, progress)
        if self.successor.behind(all_scopes):
            return self
        self.successor.take_over()
        unload_stand_in()
        return Handover(self.successor.in_service())

    def verify(self, scopes: Sequence[str]) -> None:
        """Have the next update refill what a server has lost."""
        self.serving.verify(scopes)
        if self.successor:
            self.successor.verify(self._with_served(scopes))

    def reset(self) -> "Handover":
        """Drop the vectors, so that the next update embeds everything again, with the newest model alone."""
        handover = self
        if self.successor:
            handover = Handover(self.successor.in_service())
        handover.serving.reset()
        return handover

    def _with_served(self, scopes: Sequence[str]) -> list[str]:
        """Agents share a space, so the successor needs the scopes of the others too."""
        return list(dict.fromkeys([*scopes, *self.serving.scopes()]))


def open_handover(
    database: sqlite3.Connection,
    store: VectorStore,
    *,
    owner: str,
    settings: Embedding,
    base: Path,
    open_configured: Callable[[], Embedder],
) -> Handover:
    """Decide which model answers now. Raises UnavailableError if none can."""
    spaces = Spaces(database, store, owner)
    stand_in = installed_stand_in(settings, base)
    if stand_in is None:
        return Handover(SemanticIndex(database, open_configured(), store, owner))

    old_index = SemanticIndex(database, stand_in, store, owner, Role.STAND_IN)
    try:
        configured = open_configured()
    except UnavailableError as error:
        is_new_with_defaults = spaces.serving_model() is None and not settings.model
        if old_index.is_serving() or is_new_with_defaults:
            return Handover(old_index, obstacle=str(error))
        raise
    if old_index.is_serving() and configured.fingerprint != stand_in.fingerprint:
        return Handover(old_index, SemanticIndex(database, configured, store, owner, Role.SUCCESSOR))
    return Handover(SemanticIndex(database, configured, store, owner))
