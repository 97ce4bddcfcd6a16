"""The CPU time of capturing and indexing a turn in a long conversation, as a multiple of that in a short one."""

import argparse
import json
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from automemory import Memory
from benchmarks.history import messages
from benchmarks.homes import SECONDS_PER_TURN, Case, configure, events

ROUNDS = 25
SHORT = 20
SESSION = "s"
TURN = [{"role": "user", "text": "Is the build green?"}, {"role": "assistant", "text": "It is."}]
Store = Callable[[Path, list[Case]], None]


def add_to_jsonl(home: Path, new: list[Case]) -> None:
    """Add events to a transcript file."""
    path = home / "agents" / "main" / "sessions" / f"{SESSION}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(event) + "\n" for event in new)


def add_to_database(home: Path, new: list[Case]) -> None:
    """Add events to OpenClaw's database."""
    path = home / "agents" / "main" / "agent" / "openclaw-agent.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        columns = "session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, PRIMARY KEY (session_id, seq)"
        database.execute(f"CREATE TABLE IF NOT EXISTS transcript_events ({columns})")
        (stored,) = database.execute("SELECT count(*) FROM transcript_events").fetchone()
        now_ms = int(time.time() * 1000)
        rows = [(SESSION, number, json.dumps(event), now_ms) for number, event in enumerate(new, stored)]
        database.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", rows)


class Conversation:
    """A home with one captured conversation that ends now, so that most of it lies in today's file."""

    def __init__(self, home: Path, store: Store, length: int) -> None:
        self._home = home
        self._store = store
        configure(home, 'embedding.provider = "none"\nservice.autostart = false\n')
        turns = [*messages(length), *TURN * ROUNDS]
        start = datetime.now() - timedelta(seconds=SECONDS_PER_TURN * len(turns))
        everything = list(events(SESSION, start, turns))
        self._to_come = everything[-len(TURN) * ROUNDS :]
        store(home, everything[: -len(self._to_come)])
        with Memory(home=home) as memory:
            memory.run()

    def capture_next_turn(self) -> float:
        """Add a turn, and return the seconds that it takes to capture and index it."""
        self._store(self._home, [self._to_come.pop(0) for _ in TURN])
        start = time.process_time()
        with Memory(home=self._home) as memory:
            captured, _indexed = memory.run(["capture", "index"]).steps
        assert captured.counts["messages"] == len(TURN), captured
        return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("length", type=int, nargs="?", default=5000, help="the messages in the long conversation")
    length = parser.parse_args().length
    for name, store in {"JSONL": add_to_jsonl, "OpenClaw's database": add_to_database}.items():
        with tempfile.TemporaryDirectory() as folder:
            short = Conversation(Path(folder, "short"), store, SHORT)
            long = Conversation(Path(folder, "long"), store, length)
            rounds = [(short.capture_next_turn(), long.capture_next_turn()) for _ in range(ROUNDS)]
        in_short, in_long = map(median, zip(*rounds, strict=True))
        print(f"{name}: {in_long / in_short:.2f}x ({1000 * in_long:.1f} ms after {length:,} messages)")


if __name__ == "__main__":
    main()
