"""Writes a very large home straight into Markdown, which is far quicker than capturing it."""

import os
from contextlib import closing
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np

from automemory.embedding.embedders import unit
from automemory.home.home import Home
from automemory.index.indexes import Indexes
from automemory.index.vectors.copies import VectorCopies
from automemory.markdown import edits, logs
from automemory.markdown.episodes import render_episode
from automemory.text.dates import iso, now
from automemory.text.plain import short_hash
from benchmarks.history import TURNS_PER_DAY, messages
from benchmarks.homes import SECONDS_PER_TURN

SCOPE = "agent:main"
FACTS = "workspace/memory/facts.md"
DAYS_BEFORE_ARCHIVE = 30
VECTORS_PER_BATCH = 10_000
DIRECTIONS = 24  # Real vectors vary along few directions, and a store takes far longer over pure noise.


def write_large_home(root: Path, message_count: int, entry_count: int) -> None:
    """Write one conversation and one episode a day up to the present, and all the entries into one file."""
    folder = Home(root, os.environ).folders(SCOPE)[0]
    turns = messages(message_count)
    for days_ago in range(message_count // TURNS_PER_DAY, 0, -1):
        start = now().replace(hour=9) - timedelta(days=days_ago)
        lines = [
            _log_line(turn["role"], turn["text"], start, start + timedelta(seconds=SECONDS_PER_TURN * position))
            for position, turn in enumerate(islice(turns, TURNS_PER_DAY))
        ]
        day = start.date()
        archived = days_ago > DAYS_BEFORE_ARCHIVE
        episode = render_episode(lines[0].key, start, [lines[0].text, f"Result: {lines[-1].text}"])
        _write(folder.message_file(day, archived), logs.title(day) + logs.render_block(lines))
        _write(folder.log_file(day, archived), logs.title(day) + episode)
    said = (turn["text"] for turn in messages(2 * entry_count) if turn["role"] == "user")
    _write(root / FACTS, "# Facts\n\n" + "\n".join(_entry(text, age) for age, text in enumerate(said)))


def fill_with_vectors(root: Path) -> None:
    """Give each message and episode a made-up vector, since embedding them takes hours. The model does the rest."""
    with closing(Indexes(Home(root, os.environ), "main", print, problems=[])) as indexes:
        database = indexes.stored_keywords.database
        embedder = indexes.embedder(may_wait=True)
        copies = VectorCopies(database, short_hash(embedder.fingerprint))
        samples = embedder.embed([turn["text"] for turn in messages(DIRECTIONS)])
        query = "SELECT vector FROM records WHERE kind IN ('log', 'note') AND vector NOT IN (SELECT key FROM vectors)"
        keys = [key for (key,) in database.execute(query)]
        chance = np.random.default_rng(1)
        for start in range(0, len(keys), VECTORS_PER_BATCH):
            batch = keys[start : start + VECTORS_PER_BATCH]
            shares = chance.dirichlet(np.full(DIRECTIONS, 0.2), size=len(batch))
            copies.save(batch, unit(shares.astype(np.float32) @ samples))


def _log_line(role: str, text: str, start: datetime, time: datetime) -> logs.LogLine:
    return logs.LogLine(0, key=short_hash(text), time=time, session=f"s{start:%Y%m%d}", role=role, sender="", text=text)


def _entry(text: str, days_ago: int) -> str:
    time = now() - timedelta(days=days_ago)
    key = short_hash(text)
    fields = {"logged": iso(time), "source": "user (main)", "count": "1", "keys": key}
    return edits.render(edits.new_id(SCOPE, "fact", key, time), "fact", fields, {"Summary": text})


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
