"""What one call works with: a home, a caller's settings and scopes, and the indexes, opened when first needed."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TypeVar

from automemory.errors import AutomemoryError, describe
from automemory.home.access import Access
from automemory.home.home import Home
from automemory.index import database
from automemory.index.keywords import KeywordIndex
from automemory.index.refresh import refresh
from automemory.records import Caller

if TYPE_CHECKING:
    from automemory.embedding.embedders import Embedder
    from automemory.index.vectors.semantic import SemanticIndex
    from automemory.index.vectors.shared_store import Lease

_T = TypeVar("_T")


class Context:
    def __init__(self, home: Home, caller: Caller, notify: Callable[[str], None], served: bool = False) -> None:
        """`served` means that this process is a server, whose worker keeps the vectors up to date."""
        self.home, self.caller, self.notify, self.served = home, caller, notify, served
        self.settings = home.config.settings(caller.agent)
        self.access = Access(home, self.settings, caller)
        self.problems: list[str] = []  # what could not be read, although the call gave a result
        self.dry_run = False
        self.vectors = True  # whether this process may load the model and open the vector store
        self._path = home.own / "index" / "index.sqlite"
        self._index: KeywordIndex | None = None
        self._embedders: dict[bool, Embedder] = {}
        self._lease: Lease | None = None

    @property
    def index(self) -> KeywordIndex:
        if self._index is None:
            self._index = KeywordIndex(self._copy() if self.dry_run else self._open())
        return self._index

    def fresh_index(self, scopes: list[str], seconds: float | None = None) -> KeywordIndex:
        """The keyword index, in step with the files of these scopes."""
        result = refresh(self.index, self.home, scopes, seconds)
        self.problems += [problem for problem in result.problems if problem not in self.problems]
        if result.unfinished:
            self.notify("Older files are not indexed yet; `automemory index` finishes that.")
        return self.index

    def embedder(self, patient: bool) -> "Embedder":
        """Only a `patient` caller waits for a download, or for retries."""
        from automemory.embedding.embedders import make_embedder

        if patient not in self._embedders:
            announce = self.notify if patient and not self.dry_run else None
            seconds = None if patient else self.settings.recall.deadline_seconds / 2
            self._embedders[patient] = make_embedder(self.settings.embedding, self.home.own, announce, seconds)
        return self._embedders[patient]

    @property
    def lease(self) -> "Lease":
        from automemory.index.vectors.shared_store import Lease

        self._lease = self._lease or Lease(self.home.root, self.settings.vectors)
        return self._lease

    def semantic(self, patient: bool) -> "SemanticIndex":
        """Raises UnavailableError."""
        from automemory.index.vectors.semantic import SemanticIndex

        own = self.home.config.agents.get(self.caller.agent, {}).keys() & {"embedding", "vectors"}
        return SemanticIndex(
            self.index.database, self.embedder(patient), self.lease.store(), self.caller.agent if own else ""
        )

    def mending(self, work: Callable[[], _T]) -> _T:
        """Do one piece of work. If the index turns out damaged, set it aside and do the work again on a new one."""
        try:
            try:
                return work()
            except sqlite3.Error as error:
                if not database.is_damage(error):
                    raise
                self._close_index()
                database.set_aside(self._path)
                self.notify(f"The index was damaged ({error}). It is being rebuilt from the Markdown.")
                return work()
        except sqlite3.Error as error:
            raise AutomemoryError(f"{self._path}: {error}") from error
        except OSError as error:
            raise AutomemoryError(describe(error)) from error
        finally:
            self._close_index()

    def _close_index(self) -> None:
        if self._index:
            self._index.database.close()
        self._index = None

    def close(self) -> None:
        self._close_index()
        if self._lease:
            self._lease.release()
        self._lease = None

    def _open(self) -> sqlite3.Connection:
        try:
            connection = database.connect(self._path)
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error) and (database.is_damage(error) or database.is_busy(error)):
                raise
            self.notify(f"{self._path} cannot be opened ({describe(error)}), so this call builds an index in memory.")
            return database.connect(None)
        with suppress(OSError):  # only saves time
            self.home.config.remember_checked()
        return connection

    def _copy(self) -> sqlite3.Connection:
        copy = database.connect(None)
        if self._path.exists():
            with suppress(sqlite3.Error), closing(database.connect(self._path)) as stored:
                stored.backup(copy)
        return copy
