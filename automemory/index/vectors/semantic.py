"""Keeps the vector store in step with the keyword index, and searches it."""

import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from automemory.embedding.embedders import Embedder, Vectors, unit
from automemory.errors import UnavailableError
from automemory.index.database import transaction
from automemory.index.vectors.stores import VectorStore
from automemory.remote.deadline import Background
from automemory.text.plain import short_hash

_BATCH = 32
_FEW = 10  # the mean of a few vectors says little, so it is shrunk
_SEARCH_SECONDS = 60
_REFILL_BATCH = 500
_RESIZED = "the model now gives vectors of another size. Run `automemory index --rebuild`."
_BEHIND = """
    FROM files WHERE scope IN (SELECT value FROM json_each(:scopes)) AND NOT EXISTS (
        SELECT 1 FROM embedded WHERE space = :space AND scope = files.scope AND path = files.path AND hash = files.hash
    )
"""
_NOT_STORED = "NOT EXISTS (SELECT 1 FROM stored WHERE key = vector AND scope = records.scope AND space = :space)"


class QueryVector:
    """Embeds a query and asks the store on a thread, while the caller searches by keywords."""

    def __init__(
        self, find: Callable[[], tuple[Vectors, list[str]]], stored: Callable[[list[str]], tuple[list[str], Vectors]]
    ) -> None:
        self._found, self._stored = Background(find, "the vector search"), stored

    def nearest(self) -> list[str]:
        return self._found.result(_SEARCH_SECONDS)[1]

    def cosines(self, keys: list[str]) -> dict[str, tuple[float, float]]:
        """Each one's cosine, plain and with what they all have in common taken away, which orders them better."""
        query, (found, vectors) = self._found.result(_SEARCH_SECONDS)[0], self._stored(keys)
        if not found:
            return {}
        if vectors.shape[1] != len(query):
            raise UnavailableError(_RESIZED)
        common = vectors.sum(axis=0) / (len(found) + _FEW)
        centred = unit(vectors - common) @ unit(query - common)
        return dict(zip(found, zip((vectors @ query).tolist(), centred.tolist(), strict=True), strict=True))


class SemanticIndex:
    def __init__(self, database: sqlite3.Connection, embedder: Embedder, store: VectorStore, owner: str) -> None:
        """`owner` is the agent, if it has a model or store of its own. Then only its own changes drop its vectors."""
        self._database, self._embedder, self._store, self._owner = database, embedder, store, owner
        self._model = short_hash(embedder.fingerprint)
        self._space = short_hash(embedder.fingerprint, store.identity)

    def waiting(self, scopes: Sequence[str]) -> int:
        """How many passages have no vector in the store yet."""
        behind = f"(path, scope) IN (SELECT path, scope {_BEHIND})"
        query = f"SELECT count(DISTINCT vector) FROM records WHERE {behind} AND {_NOT_STORED}"
        count: int = self._database.execute(query, self._values(scopes)).fetchone()[0]
        return count

    def behind(self, scopes: Sequence[str]) -> list[tuple[str, str, str]]:
        """The scope, path and hash of each file that is not fully embedded, undated notes and the newest first."""
        query = f"SELECT scope, path, hash {_BEHIND} ORDER BY newest DESC NULLS FIRST"
        return self._database.execute(query, self._values(scopes)).fetchall()

    def update(self, scopes: Sequence[str], seconds: float | None, progress: Callable[[int], None]) -> None:
        """Embed what is missing, newest first, until done or out of time. `progress` gets each batch's size."""
        self._adopt_space()
        self._remove_unused()
        query = f"""
            SELECT vector, coalesce(searched, text),
                EXISTS (SELECT 1 FROM vectors WHERE key = vector AND model = :model)
            FROM records WHERE path = :path AND scope = :scope AND {_NOT_STORED}
            GROUP BY +vector ORDER BY max(epoch) DESC
        """
        deadline = None
        for scope, path, digest in self.behind(scopes):
            missing = self._database.execute(query, {**self._values(scopes), "path": path, "scope": scope}).fetchall()
            for known, group in groupby(missing, key=lambda row: row[2]):
                rows, size = list(group), _REFILL_BATCH if known else _BATCH
                for start in range(0, len(rows), size):
                    if seconds == 0 or (deadline and time.monotonic() > deadline):
                        return
                    keys, texts, _ = zip(*rows[start : start + size], strict=True)
                    self._add(scope, keys, self.vectors(keys)[1] if known else self._embedder.embed(texts))
                    progress(0 if known else len(keys))
                    if seconds and not deadline:  # loading the model is not charged to the budget
                        deadline = time.monotonic() + seconds
            self._database.execute("REPLACE INTO embedded VALUES (?, ?, ?, ?)", (self._space, scope, path, digest))

    def verify(self, scopes: Sequence[str]) -> bool:
        """Whether a server still holds what we gave it. If not, the next update refills it."""
        query = "SELECT scope, count(*) FROM stored WHERE space = ? GROUP BY scope"
        counts = self._database.execute(query, (self._space,)).fetchall()
        if all(self._store.count(self._space, scope) >= count for scope, count in counts if scope in scopes):
            return True
        with transaction(self._database):
            self._forget_space(self._space)
        return False

    def reset(self) -> None:
        with transaction(self._database):
            self._forget_space(self._space)
            self._database.execute("DELETE FROM vectors WHERE model = ?", (self._model,))

    def meaning(self, query: str, scopes: Sequence[str], limit: int) -> QueryVector:
        def find() -> tuple[Vectors, list[str]]:
            vector = self._embedder.embed([query], query=True)[0]
            return vector, self._store.nearest(self._space, scopes, vector, limit)

        return QueryVector(find, self.vectors)

    def vectors(self, keys: Sequence[str]) -> tuple[list[str], Vectors]:
        """Those of the keys that have a vector, in order, and their vectors."""
        query = "SELECT key, data FROM vectors WHERE key IN (SELECT value FROM json_each(?)) AND model = ?"
        data = dict(self._database.execute(query, (json.dumps(keys), self._model)))
        found = [key for key in keys if key in data]
        flat = np.frombuffer(b"".join(data[key] for key in found), dtype=np.float16)
        return found, flat.astype(np.float32).reshape(len(found), -1 if found else 0)

    def _add(self, scope: str, keys: Sequence[str], vectors: Vectors) -> None:
        """The copy is saved first: after a crash or a failure of the store, nothing is embedded twice."""
        rows = [
            (self._model, key, vector.astype(np.float16).tobytes()) for key, vector in zip(keys, vectors, strict=True)
        ]
        known = self._database.execute(
            "SELECT length(data) FROM vectors WHERE model = ? LIMIT 1", (self._model,)
        ).fetchone()
        if known and known[0] != len(rows[0][2]):
            raise UnavailableError(_RESIZED)
        with transaction(self._database):
            self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
        self._store.upsert(self._space, scope, keys, vectors)
        with transaction(self._database):
            unused = "NOT EXISTS (SELECT 1 FROM records WHERE vector = ?1 AND scope = ?2)"  # removed while we embedded
            self._database.executemany(
                f"REPLACE INTO stored VALUES (?1, ?2, ?3, {unused})", [(key, scope, self._space) for key in keys]
            )

    def _remove_unused(self) -> None:
        """A passage that only moved is still in use, and keeps its vector."""
        query = "SELECT scope, key FROM stored WHERE space = ? AND doubtful ORDER BY +scope"
        if not self._database.execute(query, (self._space,)).fetchone():
            return
        with transaction(self._database):
            used = "EXISTS (SELECT 1 FROM records WHERE vector = key AND scope = stored.scope)"
            self._database.execute(
                f"UPDATE stored SET doubtful = 0 WHERE space = ? AND doubtful AND {used}", (self._space,)
            )
            for scope, rows in groupby(
                self._database.execute(query, (self._space,)).fetchall(), key=lambda row: row[0]
            ):
                keys = [key for _, key in rows]
                for start in range(0, len(keys), _REFILL_BATCH):
                    self._store.remove(self._space, scope, keys[start : start + _REFILL_BATCH])
                orphan = "DELETE FROM vectors WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM records WHERE vector = ?1)"
                self._database.executemany(orphan, [(key,) for key in keys])
            self._database.execute("DELETE FROM stored WHERE space = ? AND doubtful", (self._space,))

    def _adopt_space(self) -> None:
        """After a change of model or store, drop what the old one left."""
        spaces = dict(self._database.execute("SELECT owner, space FROM spaces"))
        old = spaces.pop(self._owner, None)
        if old == self._space:
            return
        unused = [space for space in (old, self._space) if space and space not in spaces.values()]
        with transaction(self._database):
            for space in unused:
                self._store.clear(space)
                self._forget_space(space)
            self._database.execute("REPLACE INTO spaces VALUES (?, ?, ?)", (self._owner, self._space, self._model))
            self._database.execute("DELETE FROM vectors WHERE model NOT IN (SELECT model FROM spaces)")

    def _forget_space(self, space: str) -> None:
        for table in ("stored", "embedded", "spaces"):
            self._database.execute(f"DELETE FROM {table} WHERE space = ?", (space,))

    def _values(self, scopes: Sequence[str]) -> dict[str, str]:
        return {"scopes": json.dumps(scopes), "space": self._space, "model": self._model}
