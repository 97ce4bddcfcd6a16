"""The copy of each vector that the index keeps in SQLite, to score hits with and to refill a store from."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from automemory.embedding.vectors import Vectors, unit
from automemory.errors import UnavailableError
from automemory.index.database import transaction
from automemory.index.record_store import IN_LIST

RESIZED = "the model now gives vectors of another size. Run `automemory index --rebuild`."
_STORED_TYPE = np.float16
# It gives one row, since each row hands the interpreter to a server's other threads.
_LOAD = f"""
    SELECT json_group_array(key), CAST(group_concat(data, '') AS BLOB)
    FROM vectors WHERE key {IN_LIST} AND model = ?
"""


class KeyedVectors(NamedTuple):
    """Some keys, and one vector for each."""

    keys: list[str]
    vectors: Vectors

    def nearest(self, vector: Vectors, limit: int) -> list[str]:
        """The closest keys by cosine, closest first. Every vector is compared."""
        if not self.keys:
            return []
        if self.vectors.shape[1] != len(vector):
            raise UnavailableError(RESIZED)
        cosines = unit(self.vectors) @ vector  # Rounding has changed the length of each copy a little.
        return [self.keys[position] for position in np.argsort(-cosines, kind="stable")[:limit]]


class VectorCopies:
    """The copies of one model's vectors."""

    def __init__(self, database: sqlite3.Connection, model: str) -> None:
        self._database = database
        self._model = model

    def load(self, keys: Sequence[str]) -> KeyedVectors:
        """Those of the keys that have a vector, in order, and their vectors."""
        stored_keys, data = self._database.execute(_LOAD, (json.dumps(keys), self._model)).fetchone()
        positions = {key: position for position, key in enumerate(json.loads(stored_keys))}
        found = [key for key in keys if key in positions]
        if not found:
            return KeyedVectors([], np.empty((0, 0), dtype=np.float32))
        stored = np.frombuffer(data, dtype=_STORED_TYPE).reshape(len(positions), -1)
        return KeyedVectors(found, stored[[positions[key] for key in found]].astype(np.float32))

    def save(self, keys: Sequence[str], vectors: Vectors) -> None:
        """Keep these vectors. Raises UnavailableError if they differ in size from the model's earlier ones."""
        blobs = [vector.astype(_STORED_TYPE).tobytes() for vector in vectors]
        rows = [(self._model, key, blob) for key, blob in zip(keys, blobs, strict=True)]
        query = "SELECT length(data) FROM vectors WHERE model = ? LIMIT 1"
        earlier = self._database.execute(query, (self._model,)).fetchone()
        if earlier and earlier[0] != len(blobs[0]):
            raise UnavailableError(RESIZED)
        with transaction(self._database):
            self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
