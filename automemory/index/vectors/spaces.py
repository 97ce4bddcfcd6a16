"""Records which space each owner searches, and clears the spaces that nobody has any more.

An owner is an agent with a model or store of its own, or "" for all the others. While its model changes, it also has a
spare space: first the one that is being filled, then the one that is about to be dropped.
"""

import sqlite3

from automemory.index.database import transaction
from automemory.index.vectors.stores import VectorStore


class Spaces:
    """One owner's rows in the table `spaces`."""

    def __init__(self, database: sqlite3.Connection, store: VectorStore, owner: str) -> None:
        self._database = database
        self._store = store
        self._owner = owner
        self._spare = f"{owner}/spare"  # No agent has a slash in its name.

    def serving_model(self) -> str | None:
        """The model whose vectors the owner searches, if it has any."""
        row = self._database.execute("SELECT model FROM spaces WHERE owner = ?", (self._owner,)).fetchone()
        return row[0] if row else None

    def adopt(self, space: str, model: str, *, as_spare: bool) -> None:
        """Make this the owner's space, or its spare one. Drops what an earlier model or store left there."""
        holder = self._spare if as_spare else self._owner
        previous = self._space_of(holder)
        if previous == space:
            return
        with transaction(self._database):
            self._database.execute("DELETE FROM spaces WHERE owner = ?", (holder,))
            self._clear_if_unused(previous)
            self._clear_if_unused(space)  # A store may still hold it from an index that was deleted.
            self._database.execute("INSERT INTO spaces VALUES (?, ?, ?)", (holder, space, model))
            self._drop_unused_copies()

    def promote(self, space: str) -> None:
        """Swap the owner's two spaces in one step, if this is still the spare one."""
        with transaction(self._database):
            if self._space_of(self._spare) != space:
                return
            renamed = "SELECT iif(owner = ?1, ?2, ?1), space, model FROM spaces WHERE owner IN (?1, ?2)"
            rows = self._database.execute(renamed, (self._owner, self._spare)).fetchall()
            self._database.executemany("REPLACE INTO spaces VALUES (?, ?, ?)", rows)

    def drop_spare(self) -> None:
        """Drop the owner's spare space, if it has one."""
        spare = self._space_of(self._spare)
        if spare is None:
            return
        with transaction(self._database):
            self._database.execute("DELETE FROM spaces WHERE owner = ?", (self._spare,))
            self._clear_if_unused(spare)
            self._drop_unused_copies()

    def forget_contents(self, space: str) -> None:
        """Forget what a space has been given, so that the next update fills it again."""
        for table in ("stored", "embedded"):
            self._database.execute(f"DELETE FROM {table} WHERE space = ?", (space,))
        # No space has an empty name, so the next update clears the store's. The row still names the serving model.
        self._database.execute("UPDATE spaces SET space = '' WHERE space = ?", (space,))

    def _space_of(self, holder: str) -> str | None:
        row = self._database.execute("SELECT space FROM spaces WHERE owner = ?", (holder,)).fetchone()
        return row[0] if row else None

    def _clear_if_unused(self, space: str | None) -> None:
        is_used = self._database.execute("SELECT 1 FROM spaces WHERE space = ?", (space,)).fetchone()
        if space and not is_used:
            self._store.clear(space)
            self.forget_contents(space)

    def _drop_unused_copies(self) -> None:
        self._database.execute("DELETE FROM vectors WHERE model NOT IN (SELECT model FROM spaces)")
