"""What one call works with: a home, a caller with their settings and scopes, and the indexes."""

from collections.abc import Callable

from automemory.home.access import Access
from automemory.home.home import Home
from automemory.index.indexes import Indexes
from automemory.records import Caller


class Context:
    """Only the top of a flow takes a context. It passes on the parts that each step needs."""

    def __init__(
        self,
        home: Home,
        caller: Caller,
        notify: Callable[[str], None],
        *,
        dry_run: bool = False,
        vectors: bool = True,
        in_server: bool = False,
        granted_scopes: list[str] | None = None,
    ) -> None:
        """Open nothing yet.

        Without `vectors`, the call loads no model and opens no vector store. `in_server` means that this process is
        a server, which keeps the vectors up to date in the background. `granted_scopes` is for the hub, where a key
        and not the settings says what may be read.
        """
        self.home = home
        self.caller = caller
        self.notify = notify
        self.dry_run = dry_run
        self.in_server = in_server
        self.settings = home.config.settings(caller.agent)
        self.access = Access(home, self.settings, caller, granted_scopes)
        self.problems: list[str] = []  # what could not be read, although the call gave a result
        self.indexes = Indexes(home, caller.agent, notify, self.problems, dry_run=dry_run, uses_vectors=vectors)
        self._granted_scopes = granted_scopes

    def variant(self, *, home: Home | None = None, dry_run: bool = False, vectors: bool = True) -> "Context":
        """A new context for the same caller, which may do no more than this one. Whoever asks for it closes it."""
        return Context(
            home or self.home,
            self.caller,
            self.notify,
            dry_run=dry_run or self.dry_run,
            vectors=vectors and self.indexes.uses_vectors,
            in_server=self.in_server,
            granted_scopes=self._granted_scopes,
        )

    def close(self) -> None:
        """Close whatever the call has opened."""
        self.indexes.close()
