"""The keyword index and the vector index of one call, each opened when it is first needed."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.home.home import Home
from automemory.index import damage, database
from automemory.index.keywords import KeywordIndex
from automemory.index.refresh import Refreshed, refresh, refresh_entries
from automemory.index.shared_keywords import SharedKeywords

if TYPE_CHECKING:
    from automemory.embedding.embedders import Embedder
    from automemory.index.vectors.handover import Handover
    from automemory.index.vectors.semantic import SemanticIndex
    from automemory.index.vectors.shared_store import SharedStore

_T = TypeVar("_T")

# The model may use this much of a recall's deadline. The rest is for the search itself.
_MODEL_SHARE_OF_DEADLINE = 0.5


class Indexes:
    """Opens the indexes of a home as one agent sees them."""

    def __init__(
        self,
        home: Home,
        agent: str,
        notify: Callable[[str], None],
        problems: list[str],
        *,
        dry_run: bool = False,
        uses_vectors: bool = True,
    ) -> None:
        """Files that cannot be read are added to `problems`. A `dry_run` works on a copy in memory."""
        self.uses_vectors = uses_vectors  # whether this process may load the model and open the vector store
        self.looks_once = False  # whether the files are compared with the index only once, and not for each call
        self.checks_archives = True  # whether that includes the archived logs
        self._home = home
        self._agent = agent
        self._settings = home.config.settings(agent)
        self._notify = notify
        self._problems = problems
        self._dry_run = dry_run
        self._path = home.data_folder / "index" / "index.sqlite"
        self._keywords: KeywordIndex | None = None
        # With `looks_once`: the problems of the scopes that are in step, wholly or in their entries.
        self._in_step: dict[frozenset[str], list[str]] = {}
        self._entries_in_step: dict[frozenset[str], list[str]] = {}
        self._embedders: dict[bool, Embedder] = {}  # by `may_wait`
        self._shared_store: SharedStore | None = None
        self._shared_keywords: SharedKeywords | None = None
        self._asked_at: float | None = None

    def share_keywords(self, shared: SharedKeywords, asked_at: float | None) -> None:
        """Use a server's connections, and its looks at the files since `asked_at`. A call that writes gives None."""
        self._shared_keywords = shared
        self._asked_at = asked_at

    @property
    def stored_keywords(self) -> KeywordIndex:
        """The keyword index as it is, which may be behind the files."""
        if self._keywords is None:
            connection = self._copy_database() if self._dry_run else self._open_database()
            self._keywords = KeywordIndex(connection)
        return self._keywords

    def keywords(self, scopes: list[str], seconds: float | None = None) -> KeywordIndex:
        """The keyword index, brought in step with the files of these scopes for at most `seconds`."""
        key = frozenset(scopes)
        if key in self._in_step:
            self._note_problems(self._in_step[key])
            return self.stored_keywords
        result = self._refresh(scopes, seconds)
        self._note_problems(result.problems)
        if result.unfinished:
            self._notify("Older files are not indexed yet; `automemory index` finishes that.")
        elif self.looks_once:
            self._in_step[key] = self._entries_in_step[key] = result.problems
        return self.stored_keywords

    def live_keywords(self, scopes: list[str]) -> KeywordIndex:
        """The keyword index, brought in step with all files of these scopes but the archived logs."""
        self._note_problems(refresh(self.stored_keywords, self._home, scopes, archives=False).problems)
        return self.stored_keywords

    def entry_keywords(self, scopes: list[str]) -> KeywordIndex:
        """The keyword index, with only the entries of these scopes brought in step, which is quicker."""
        key = frozenset(scopes)
        problems = self._entries_in_step.get(key)
        if problems is None:
            problems = refresh_entries(self.stored_keywords, self._home, scopes, archives=self.checks_archives)
        if self.looks_once:
            self._entries_in_step[key] = problems
        self._note_problems(problems)
        return self.stored_keywords

    def live_entry_keywords(self, scopes: list[str]) -> KeywordIndex:
        """As `entry_keywords`, for a caller that has no use for entries that lie among the archived logs."""
        self._note_problems(refresh_entries(self.stored_keywords, self._home, scopes, archives=False))
        return self.stored_keywords

    def embedder(self, may_wait: bool) -> "Embedder":
        """The configured model, or MiniLM if that is installed and the default is not. Raises UnavailableError.

        Only a caller that `may_wait` sits through a download, or through retries.
        """
        from automemory.embedding.embedders import installed_stand_in

        settings = self._settings.embedding
        try:
            return self._configured_embedder(may_wait)
        except UnavailableError:
            stand_in = installed_stand_in(settings, self._home.data_folder)
            if settings.model or stand_in is None:
                raise
            return stand_in

    @property
    def shared_store(self) -> "SharedStore":
        """This call's share in the vector store, which a process opens only once."""
        if self._shared_store is None:
            from automemory.index.vectors.shared_store import SharedStore

            self._shared_store = SharedStore(self._home.root, self._settings.vectors)
        return self._shared_store

    def vectors(self, may_wait: bool) -> "SemanticIndex":
        """The vector index that answers searches. Raises UnavailableError if no model or no store can be used now."""
        return self.handover(may_wait).serving

    def handover(self, may_wait: bool) -> "Handover":
        """That index together with its successor, if the model is changing. Raises UnavailableError."""
        from automemory.index.vectors.handover import open_handover
        from automemory.index.vectors.together import AgentsTogether

        store = self.shared_store.store()
        if self._home.is_team and self._settings.vectors.store != "qdrant":  # Qdrant searches all scopes at once.
            store = AgentsTogether(store)
        agent_table = self._home.config.agents.get(self._agent, {})
        has_own_vectors = "embedding" in agent_table or "vectors" in agent_table
        return open_handover(
            self.stored_keywords.database,
            store,
            owner=self._agent if has_own_vectors else "",
            settings=self._settings.embedding,
            base=self._home.data_folder,
            open_configured=partial(self._configured_embedder, may_wait),
        )

    def rebuilding_if_damaged(self, work: Callable[[], _T]) -> _T:
        """Do one piece of work. If the index turns out damaged, set it aside and do the work again on a new one."""
        try:
            return self._with_one_rebuild(work)
        except sqlite3.Error as error:
            raise AutomemoryError(f"{self._path}: {error}") from error
        except OSError as error:
            raise AutomemoryError(describe(error)) from error
        finally:
            if not self.looks_once:
                self._close_keywords()

    def close(self) -> None:
        """Close the database, and give up this call's share in the vector store."""
        self._close_keywords()
        if self._shared_store:
            self._shared_store.release()
        self._shared_store = None

    def _refresh(self, scopes: list[str], seconds: float | None) -> Refreshed:
        index = self.stored_keywords
        look = partial(refresh, index, self._home, scopes, seconds, archives=self.checks_archives)
        if self._shared_keywords is None or self._asked_at is None:
            return look()
        files = (frozenset(scopes), self.checks_archives)
        return self._shared_keywords.look_once(index.database, files, self._asked_at, look)

    def _note_problems(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._problems:
                self._problems.append(problem)

    def _with_one_rebuild(self, work: Callable[[], _T]) -> _T:
        try:
            return work()
        except sqlite3.Error as error:
            if not self._is_due_to_damage(error):
                raise
            self._close_keywords()
            if self._shared_keywords:
                self._shared_keywords.close()
            damage.set_aside(self._path)
            self._notify(f"The index was damaged ({error}). It is being rebuilt from the Markdown.")
            return work()

    def _is_due_to_damage(self, error: sqlite3.Error) -> bool:
        if damage.is_ambiguous(error):
            return damage.is_damaged(self.stored_keywords.database)
        return damage.is_damage(error)

    def _configured_embedder(self, may_wait: bool) -> "Embedder":
        if may_wait not in self._embedders:
            self._embedders[may_wait] = self._make_embedder(may_wait)
        return self._embedders[may_wait]

    def _make_embedder(self, may_wait: bool) -> "Embedder":
        from automemory.embedding.embedders import make_embedder

        settings = self._settings.embedding
        folder = self._home.data_folder
        if not may_wait:
            seconds = self._settings.recall.deadline_seconds * _MODEL_SHARE_OF_DEADLINE
            return make_embedder(settings, folder, None, seconds)
        announce_download = None if self._dry_run else self._notify
        return make_embedder(settings, folder, announce_download, None)

    def _close_keywords(self) -> None:
        if self._keywords and self._shared_keywords:
            self._shared_keywords.give_back(self._keywords.database)
        elif self._keywords:
            self._keywords.database.close()
        self._keywords = None
        self._in_step.clear()
        self._entries_in_step.clear()

    def _open_database(self) -> sqlite3.Connection:
        connect = self._shared_keywords.borrow if self._shared_keywords else database.connect
        try:
            connection = connect(self._path)
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error) and (damage.is_damage(error) or damage.is_busy(error)):
                raise
            self._notify(f"{self._path} cannot be opened ({describe(error)}), so this call builds an index in memory.")
            return database.connect(None)
        with suppress(OSError):  # Remembering the check only saves time.
            self._home.config.remember_checked()
        return connection

    def _copy_database(self) -> sqlite3.Connection:
        copy = database.connect(None)
        if self._path.exists():
            with suppress(sqlite3.Error), closing(database.connect(self._path)) as stored:
                stored.backup(copy)
        return copy
