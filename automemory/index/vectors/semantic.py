"""Keeps the vector store in step with the keyword index, and searches it.

A space is one model's vectors in one store. The table `stored` lists the vectors that a space has been given, and
`embedded` lists the files whose vectors are all there. A stored vector is `doubtful` once a row that used it is gone.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

from automemory.embedding.embedders import Embedder
from automemory.embedding.vectors import Vectors
from automemory.index.connection import remembered
from automemory.index.database import transaction
from automemory.index.record_store import IN_LIST
from automemory.index.vectors.copies import KeyedVectors, VectorCopies
from automemory.index.vectors.embedded import EmbeddedChroma
from automemory.index.vectors.query import Neighbours, QueryVector
from automemory.index.vectors.spaces import Spaces
from automemory.index.vectors.stores import VectorStore
from automemory.index.vectors.yardstick import yardstick_of
from automemory.text.plain import short_hash

_T = TypeVar("_T")

_MODEL_BATCH = 32
_STORE_BATCH = 500  # for work that needs no model
_MAX_COMPARED = 20_000  # Reading this many copies takes a fraction of the time that importing chromadb does.

_FROM_FILES_BEHIND = """
    FROM files WHERE scope IN (SELECT value FROM json_each(:scopes)) AND NOT EXISTS (
        SELECT 1 FROM embedded WHERE space = :space AND scope = files.scope AND path = files.path AND hash = files.hash
    )
"""
_NOT_STORED = "NOT EXISTS (SELECT 1 FROM stored WHERE key = vector AND scope = records.scope AND space = :space)"
# A plus keeps SQLite from choosing an index just because it has that column's order.
_MISSING_IN_FILE = f"""
    SELECT vector, coalesce(searched, text), EXISTS (SELECT 1 FROM vectors WHERE key = vector AND model = :model)
    FROM records WHERE path = :path AND scope = :scope AND {_NOT_STORED}
    GROUP BY +vector ORDER BY max(epoch) DESC
"""
_STORED_KEYS = f"SELECT key FROM stored WHERE space = ? AND scope {IN_LIST} LIMIT ?"
_DOUBTFUL = "SELECT scope, key FROM stored WHERE space = ? AND doubtful ORDER BY +scope"


class Role(Enum):
    """What a model's vectors are to their owner."""

    SERVING = auto()  # They answer searches, and take the place of any other model's.
    STAND_IN = auto()  # They answer searches, unless another model's do.
    SUCCESSOR = auto()  # They are being made, while a stand-in answers.


class IndexedFile(NamedTuple):
    """A file as the keyword index has it."""

    scope: str
    path: str
    hash: str


class _Missing(NamedTuple):
    """A text whose vector the store lacks."""

    key: str
    text: str
    has_copy: bool


class _Budget:
    """The time that an update may take. None is no limit."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._deadline: float | None = None

    def start(self) -> None:
        """Start the clock, unless it is running."""
        if self._seconds and self._deadline is None:
            self._deadline = time.monotonic() + self._seconds

    def is_spent(self) -> bool:
        if self._seconds == 0:
            return True
        return self._deadline is not None and time.monotonic() > self._deadline


class SemanticIndex:
    """The vectors of one model in one store."""

    def __init__(
        self,
        database: sqlite3.Connection,
        embedder: Embedder,
        store: VectorStore,
        owner: str,
        role: Role = Role.SERVING,
    ) -> None:
        """`owner` is the agent, if it has a model or store of its own. Then only its own changes drop its vectors."""
        self._database = database
        self._embedder = embedder
        self._store = store
        self._owner = owner
        self._role = role
        self._spaces = Spaces(database, store, owner)
        self._model = short_hash(embedder.fingerprint)
        self._space = short_hash(embedder.fingerprint, store.identity)
        self._copies = VectorCopies(database, self._model)

    def meaning(
        self, query: str, scopes: Sequence[str], limit: int, *, calibrate: bool = False, in_server: bool = True
    ) -> QueryVector:
        """Start to search these scopes for the `limit` vectors that are closest to a query.

        With `calibrate`, the model's yardstick is made if this home has none yet. Only a caller `in_server` makes
        enough searches to repay opening a small store.
        """
        copies = None if in_server else self._copies_of_closed_store(scopes)

        def search() -> Neighbours:
            vector = self._embedder.embed([query], query=True)[0]
            if copies is not None:
                return Neighbours(vector, copies.nearest(vector, limit))
            return Neighbours(vector, self._store.nearest(self._space, scopes, vector, limit))

        find_yardstick = partial(yardstick_of, self._embedder, self._copies, may_embed=calibrate)
        yardstick = remembered(self._database, (yardstick_of, self._model, calibrate), find_yardstick)
        return QueryVector(search, self._copies, yardstick)

    def is_serving(self) -> bool:
        """Whether this is the model whose vectors the owner searches."""
        return self._spaces.serving_model() == self._model

    def scopes(self) -> list[str]:
        """The scopes that have vectors in this space."""
        rows = self._database.execute("SELECT DISTINCT scope FROM embedded WHERE space = ?", (self._space,))
        return [scope for (scope,) in rows]

    def waiting(self, scopes: Sequence[str]) -> int:
        """How many passages have no vector in the store yet."""
        in_file_behind = f"(path, scope) IN (SELECT path, scope {_FROM_FILES_BEHIND})"
        query = f"SELECT count(DISTINCT vector) FROM records WHERE {in_file_behind} AND {_NOT_STORED}"
        count: int = self._database.execute(query, {"scopes": json.dumps(scopes), "space": self._space}).fetchone()[0]
        return count

    def behind(self, scopes: Sequence[str]) -> list[IndexedFile]:
        """The files that are not fully embedded, undated notes and the newest first."""
        query = f"SELECT scope, path, hash {_FROM_FILES_BEHIND} ORDER BY newest DESC NULLS FIRST"
        rows = self._database.execute(query, {"scopes": json.dumps(scopes), "space": self._space})
        return list(map(IndexedFile._make, rows))

    def update(self, scopes: Sequence[str], seconds: float | None, progress: Callable[[int], None]) -> None:
        """Embed what is missing, newest first, until done or out of time. `progress` gets each batch's size."""
        if self._role is Role.STAND_IN and self._spaces.serving_model() not in (None, self._model):
            return  # Its successor took over since it was chosen.
        self._spaces.adopt(self._space, self._model, as_spare=self._role is Role.SUCCESSOR)
        self._remove_unused()
        budget = _Budget(seconds)
        for file in self.behind(scopes):
            for batch in self._missing_batches(file):
                if budget.is_spent():
                    return
                embedded = self._fill(file.scope, batch)
                progress(embedded)
                budget.start()  # Loading the model for the first batch is not charged to the budget.
            values = (self._space, file.scope, file.path, file.hash)
            self._database.execute("REPLACE INTO embedded VALUES (?, ?, ?, ?)", values)

    def take_over(self) -> None:
        """Let this successor answer searches, and only then drop the old vectors."""
        self._spaces.promote(self._space)
        self.drop_spare()

    def in_service(self) -> "SemanticIndex":
        """The same vectors, in the role of those that answer searches."""
        return SemanticIndex(self._database, self._embedder, self._store, self._owner)

    def drop_spare(self) -> None:
        """Drop what a change of model left, whether it was finished or called off."""
        self._spaces.drop_spare()

    def verify(self, scopes: Sequence[str]) -> bool:
        """Whether a server still holds what we gave it. If not, the next update refills it."""
        query = "SELECT scope, count(*) FROM stored WHERE space = ? GROUP BY scope"
        for scope, given in self._database.execute(query, (self._space,)).fetchall():
            if scope in scopes and self._store.count(self._space, scope) < given:
                with transaction(self._database):
                    self._spaces.forget_contents(self._space)
                return False
        return True

    def reset(self) -> None:
        """Drop this model's vectors, so that the next update embeds everything again."""
        with transaction(self._database):
            self._spaces.forget_contents(self._space)
            self._database.execute("DELETE FROM vectors WHERE model = ?", (self._model,))

    def _copies_of_closed_store(self, scopes: Sequence[str]) -> KeyedVectors | None:
        """What the embedded store holds for these scopes, if reading that is quicker than opening the store."""
        if not isinstance(self._store, EmbeddedChroma) or self._store.is_open:
            return None
        rows = self._database.execute(_STORED_KEYS, (self._space, json.dumps(scopes), _MAX_COMPARED + 1))
        keys = [key for (key,) in rows]
        return self._copies.load(keys) if len(keys) <= _MAX_COMPARED else None

    def _missing_batches(self, file: IndexedFile) -> Iterator[list[_Missing]]:
        """In each batch, either every text has a copy of its vector or none has."""
        values = {"space": self._space, "model": self._model, "scope": file.scope, "path": file.path}
        missing = list(map(_Missing._make, self._database.execute(_MISSING_IN_FILE, values)))
        missing.sort(key=lambda item: not item.has_copy)  # Each batch costs the store a write, however small it is.
        for has_copy, group in groupby(missing, key=lambda item: item.has_copy):
            size = _STORE_BATCH if has_copy else _MODEL_BATCH
            yield from _batches(list(group), size)

    def _fill(self, scope: str, batch: list[_Missing]) -> int:
        """Put a batch into the store. Returns how many texts had to be embedded for that."""
        keys = [item.key for item in batch]
        if batch[0].has_copy:
            self._add(scope, keys, self._copies.load(keys).vectors)
            return 0
        texts = [item.text for item in batch]
        self._add(scope, keys, self._embedder.embed(texts))
        return len(texts)

    def _add(self, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        """The copy is saved first: after a crash or a failure of the store, nothing is embedded twice."""
        self._copies.save(keys, vectors)
        self._store.upsert(self._space, scope, keys, vectors)
        # A passage may have been removed while we embedded it. Its vector is then doubtful from the start.
        is_unused = "NOT EXISTS (SELECT 1 FROM records WHERE vector = ?1 AND scope = ?2)"
        rows = [(key, scope, self._space) for key in keys]
        with transaction(self._database):
            self._database.executemany(f"REPLACE INTO stored VALUES (?1, ?2, ?3, {is_unused})", rows)

    def _remove_unused(self) -> None:
        """Settle the doubtful vectors. A passage that only moved is still in use, and keeps its vector."""
        space = (self._space,)
        if not self._database.execute(_DOUBTFUL, space).fetchone():
            return
        with transaction(self._database):
            is_used = "EXISTS (SELECT 1 FROM records WHERE vector = key AND scope = stored.scope)"
            self._database.execute(f"UPDATE stored SET doubtful = 0 WHERE space = ? AND doubtful AND {is_used}", space)
            unused_by_scope: dict[str, list[str]] = {}
            for scope, key in self._database.execute(_DOUBTFUL, space):
                unused_by_scope.setdefault(scope, []).append(key)
            for scope, keys in unused_by_scope.items():
                self._remove(scope, keys)
            self._database.execute("DELETE FROM stored WHERE space = ? AND doubtful", space)

    def _remove(self, scope: str, keys: list[str]) -> None:
        for batch in _batches(keys, _STORE_BATCH):
            self._store.remove(self._space, scope, batch)
        # A copy stays as long as another scope has the same text.
        delete_copy = "DELETE FROM vectors WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM records WHERE vector = ?1)"
        self._database.executemany(delete_copy, [(key,) for key in keys])


def _batches(items: list[_T], size: int) -> Iterator[list[_T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]
