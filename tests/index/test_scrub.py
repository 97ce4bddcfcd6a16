import random
import re
import subprocess
from contextlib import closing

import pytest

from automemory.index.database import connect, transaction
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.index.removal import index_removal
from automemory.index.rows import rows_of
from automemory.index.scrub import scrub
from automemory.index.weeks import index_changed_weeks
from automemory.markdown.edits import render
from automemory.records import Passage, Record

SCOPE = "agent:main"
FACTS = "workspace/memory/facts.md"


def words_on_disk(path):
    """Another process reads the files, since closing one here would drop SQLite's locks on it."""
    data = subprocess.check_output(["cat", *path.parent.iterdir()])
    return {word.decode() for word in re.findall(rb"w\d{6}q", data)}


def test_no_copy_of_a_row_is_left_where_it_stood_before_its_page_was_rearranged(tmp_path):
    chance = random.Random(3)
    path = tmp_path / "index/index.sqlite"
    texts = {f"w{number:06}q": "x" * chance.choice([5, 40, 90, 300, 5000]) for number in range(3000)}
    records = [Record(word, "note", SCOPE, word, f"{word} {text}", "notes.md", 1) for word, text in texts.items()]
    rows = rows_of([Passage(record, record.text) for record in records])
    with closing(connect(path)) as database, closing(connect(path)) as other:
        index = KeywordIndex(database)
        for _ in range(5):
            with transaction(database):
                index.put(SCOPE, "notes.md", FileState("", ""), rows)
            kept, rows = rows, [row for row in rows if chance.random() < 0.6]
        database.executescript("INSERT INTO words (words) VALUES ('optimize'); PRAGMA wal_checkpoint(TRUNCATE)")
        assert words_on_disk(path) - {row.id for row in kept}, "deleting alone should leave some behind"
        assert len([*KeywordIndex(other).listed([SCOPE], ["note"])]) == len(kept)

        scrub(database, path)

        assert other.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert {row.text for row in KeywordIndex(other).listed([SCOPE], ["note"])} == {row.text for row in kept}
        other.execute("UPDATE records SET line = 2")  # It would write back any page that it still had.
    assert words_on_disk(path) <= {row.id for row in kept}


def entry(number, text):
    return render(f"FACT-20260301-{number:08x}", "fact", {"logged": "2026-03-01"}, {"Summary": text})


def all_rows(index):
    return sorted((row.content for row in index.listed([SCOPE], ["fact", "note", "error", "learning"])), key=str)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_removing_entries_gives_the_rows_that_reading_the_file_again_would(home, line_end):
    chance = random.Random(5)
    oddities = ["```\n", "A loose note.\n", "## 2026-03-02 A lesson\nTheirs.\n", entry(1, "A twin."), "<!--\n"]
    shortcuts = 0
    with home.memory() as memory:
        indexes = memory._context.indexes
        for _ in range(40):
            parts = [entry(number, f"Crate {number}.") for number in range(6)]
            if chance.random() < 0.6:
                parts.insert(chance.randrange(7), chance.choice(oddities))
            before = "\n".join(["# Facts\n", *parts]).replace("\n", line_end)
            path = home.write(FACTS, before)
            index = indexes.keywords([SCOPE])
            kept = [part for part in parts if chance.random() < 0.7]
            home.write(FACTS, "\n".join(["# Facts\n", *kept]).replace("\n", line_end))
            shortcuts += index_removal(index, SCOPE, str(path), before)
            rows, states = all_rows(indexes.keywords([SCOPE])), index.files(SCOPE)
            index.put(SCOPE, str(path), None, [])
            assert (all_rows(indexes.keywords([SCOPE])), index.files(SCOPE)) == (rows, states)
    assert shortcuts > 10


def test_changing_some_weeks_gives_the_rows_that_reading_the_file_again_would(home):
    chance = random.Random(6)

    def some_lines():
        lines = [f"- Fact: crate {chance.randrange(60)}\n" for _ in range(chance.randrange(4))]
        return "".join(lines) + (chance.choice(["```\n", "A loose note.\n", "- \n"]) if chance.random() < 0.05 else "")

    def digests(weeks):
        sections = [f"### Week ending 2026-03-{day:02}\n{lines}" for day, lines in weeks.items()]
        return "\n".join(["# Weekly digest\n\n<!-- automemory:1 -->\n", *sections])

    shortcuts = 0
    with home.memory() as memory:
        indexes, folder = memory._context.indexes, memory._context.home.folders(SCOPE)[0]
        for _ in range(60):
            weeks = {day: some_lines() for day in (29, 22, 15, 8, 1)}
            path = home.write("workspace/memory/weekly-digests.md", digests(weeks))
            index = indexes.keywords([SCOPE])
            path.write_text(digests(weeks | {day: some_lines() for day in chance.sample(sorted(weeks), 2)}))
            shortcuts += index_changed_weeks(index, folder, str(path), digests(weeks))
            rows, states = all_rows(indexes.keywords([SCOPE])), index.files(SCOPE)
            index.put(SCOPE, str(path), None, [])
            assert (all_rows(indexes.keywords([SCOPE])), index.files(SCOPE)) == (rows, states)
    assert shortcuts > 10
