"""Byte-pair encoding with the vocabulary left on disk.

Reading the default model's `tokenizer.json` takes longer than all the rest of a search, and a query needs a few dozen
of its half a million lines. So they are copied to SQLite once, and looked up there.
"""

import heapq
import json
import sqlite3
import threading
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

_TABLES_FILE = "byte-pairs-v1.sqlite"
_SCHEMA = """
    CREATE TABLE about (splitter TEXT, takes_whole_words INTEGER);
    CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INTEGER) WITHOUT ROWID;
    CREATE TABLE merges (first INTEGER, second INTEGER, rank INTEGER, merged INTEGER, PRIMARY KEY (first, second))
        WITHOUT ROWID;
"""
_UNSUPPORTED_OPTIONS = ("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback")
_CACHED_MERGES = 50_000
_GONE = -1  # in place of a piece that was merged into the one before it, and after the last piece


class BytePairs:
    """A vocabulary, and the ranked pairs of its pieces that merge into longer ones."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True, check_same_thread=False)
        self._lock = threading.Lock()
        self._merge_of = lru_cache(_CACHED_MERGES)(self._look_up_merge)
        about = self._row("SELECT splitter, takes_whole_words FROM about")
        # The splitter is the tokenizer without its merges. It gives a token for each letter, and says of which word.
        self.splitter: str = about[0] if about else ""
        self._takes_whole_words = bool(about and about[1])

    def encode(self, word: str, letters: list[int]) -> list[int]:
        """The ids of a word's pieces, given those of its letters."""
        if len(letters) == 1:
            return letters
        if self._takes_whole_words and (whole := self._row("SELECT id FROM pieces WHERE piece = ?", word)):
            return list(whole)
        return self._merge_all(letters)

    def _merge_all(self, letters: list[int]) -> list[int]:
        """Merge the pair with the lowest rank, the leftmost first, until none is left. A piece stays at its start."""
        pieces = [*letters, _GONE]
        after = list(range(1, len(pieces) + 1))
        before = list(range(-1, len(pieces) - 1))
        candidates: list[tuple[int, int, int]] = []

        def offer(start: int) -> None:
            if merge := self._merge_of(pieces[start], pieces[after[start]]):
                rank, merged = merge
                heapq.heappush(candidates, (rank, start, merged))

        for start in range(len(letters) - 1):
            offer(start)
        while candidates:
            rank, start, merged = heapq.heappop(candidates)
            second = after[start]
            if self._merge_of(pieces[start], pieces[second]) != (rank, merged):
                continue  # One of the two has been merged with another piece since.
            pieces[start], pieces[second] = merged, _GONE
            after[start] = after[second]
            before[after[start]] = start
            offer(start)
            if start:
                offer(before[start])
        return [piece for piece in pieces if piece != _GONE]

    def _look_up_merge(self, first: int, second: int) -> Any:
        return self._row("SELECT rank, merged FROM merges WHERE first = ? AND second = ?", first, second)

    def _row(self, query: str, *values: object) -> Any:
        with self._lock:
            return self._database.execute(query, values).fetchone()


def load_byte_pairs(tokenizer: Path) -> BytePairs | None:
    """The tables of a `tokenizer.json`, which are written if they are missing. None for another kind of tokenizer."""
    path = tokenizer.with_name(_TABLES_FILE)
    if not path.exists():
        try:
            write_tables(tokenizer)
        except (OSError, sqlite3.OperationalError):  # The folder is read-only or full. The tables only save time.
            return None
    pairs = BytePairs(path)
    return pairs if pairs.splitter else None


def write_tables(tokenizer: Path) -> None:
    """Write the tables beside a `tokenizer.json`, all or nothing."""
    path = tokenizer.with_name(_TABLES_FILE)
    staged = path.with_suffix(".partial")
    with FileLock(path.with_suffix(".lock")):
        if path.exists():  # Another process wrote them while this one waited.
            return
        staged.unlink(missing_ok=True)
        with closing(sqlite3.connect(staged)) as database, database:
            database.executescript(_SCHEMA)
            _fill(database, json.loads(tokenizer.read_bytes()))
        staged.rename(path)


def _fill(database: sqlite3.Connection, tokenizer: Any) -> None:
    """For another kind of tokenizer the tables stay empty, so that it is examined only once."""
    model = tokenizer["model"]
    if model.get("type") != "BPE" or any(map(model.get, _UNSUPPORTED_OPTIONS)):
        return
    ids = model["vocab"]
    pairs = [pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"]]
    merges = [(ids[first], ids[second], rank, ids[first + second]) for rank, (first, second) in enumerate(pairs)]
    database.executemany("INSERT INTO pieces VALUES (?, ?)", sorted(ids.items()))
    database.executemany("REPLACE INTO merges VALUES (?, ?, ?, ?)", sorted(merges))

    letters = {piece: number for piece, number in ids.items() if len(piece) == 1}
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}  # These would be numbered anew.
    without_merges = {"type": "BPE", "vocab": letters | added, "merges": []}
    splitter = {**tokenizer, "model": without_merges, "truncation": None, "padding": None}
    database.execute("INSERT INTO about VALUES (?, ?)", (json.dumps(splitter), bool(model.get("ignore_merges"))))
