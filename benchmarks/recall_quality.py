"""Search and recall through the whole product, beside plain BM25 over the same messages."""

import argparse
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean

from automemory import Memory
from benchmarks.stores import Question, Store, answers, build, locomo_stores, own_stores

SEARCHED_HITS = 10
BASELINE_INJECTED_HITS = 3
WORD_OR_HAN_CHARACTER = r"[\u3400-\u9fff]|[A-Za-z0-9]+"


class Results:
    """What one system achieved on one group of stores, with a value for each question or unrelated prompt."""

    def __init__(self) -> None:
        self.evidence_found: list[float] = []  # the share of a question's evidence that a search found
        self.useful: list[bool] = []  # whether a recall gave any of that evidence
        self.false: list[bool] = []  # whether an unrelated prompt recalled anything

    def __str__(self) -> str:
        columns = {"R@10": self.evidence_found, "useful": self.useful, "false": self.false}
        percentages = ", ".join(f"{name} {100 * mean(values):.1f}" for name, values in columns.items() if values)
        return f"{percentages} ({len(self.useful)} questions, {len(self.false)} unrelated)"


def measure_baseline(store: Store, results: Results) -> None:
    """Measure FTS5 with its Porter stemmer, Chinese as single characters, and the best three always injected."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE turns USING fts5 (words, text UNINDEXED, tokenize = porter)")
        for _, turns in store.sessions:
            for turn in turns:
                words = " ".join(re.findall(WORD_OR_HAN_CHARACTER, turn["text"]))
                database.execute("INSERT INTO turns VALUES (?, ?)", (words, turn["text"]))
        for question in store.questions:
            found = baseline_search(database, question.text)
            injected = found[:BASELINE_INJECTED_HITS]
            results.evidence_found.append(share_of_evidence(set(found), question))
            results.useful.append(any(text in question.evidence for text in injected))
        for prompt in store.unrelated:
            results.false.append(bool(baseline_search(database, prompt)))


def baseline_search(database: sqlite3.Connection, text: str) -> list[str]:
    """The texts of the turns that best match any word of this one."""
    any_word = " OR ".join(f'"{word}"' for word in re.findall(WORD_OR_HAN_CHARACTER, text))
    rows = database.execute(
        "SELECT text FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT ?", (any_word, SEARCHED_HITS)
    )
    return [found for (found,) in rows]


def measure_automemory(store: Store, home: Path, results: Results, *, vectors: bool) -> None:
    """Measure a home that holds the store. All searches come first, since a recall makes its hits rank higher."""
    with Memory(home=home, vectors=vectors) as memory:
        for question in store.questions:
            found = {answers(hit, question) for hit in memory.search(question.text)}
            results.evidence_found.append(share_of_evidence(found, question))
        for question in store.questions:
            results.useful.append(any(answers(hit, question) for hit in memory.recall(question.text)))
        for prompt in store.unrelated:
            results.false.append(bool(memory.recall(prompt)))
    (home / "automemory" / "state" / "recalls.log").unlink()  # What was recalled would count in the next round.


def share_of_evidence(turns: set[str | None], question: Question) -> float:
    """How much of a question's evidence is among these turns."""
    evidence = set(question.evidence)
    return len(turns & evidence) / len(evidence)


def main() -> None:
    """Print a line for each group of stores and each system."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a folder of LoCoMo conversations, one to a file")
    parser.add_argument("--split", choices=["dev", "blind"], default="blind", help="of our own stores and prompts")
    arguments = parser.parse_args()
    stores = list(own_stores(arguments.split))
    if arguments.locomo:
        stores += locomo_stores(arguments.locomo, arguments.split)

    results: defaultdict[str, Results] = defaultdict(Results)
    for store in stores:
        measure_baseline(store, results[f"{store.group}, plain BM25"])
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            build(store, home)
            measure_automemory(store, home, results[f"{store.group}, no model"], vectors=False)
            measure_automemory(store, home, results[f"{store.group}, with the model"], vectors=True)
    for name, result in results.items():
        print(f"{name}: {result}")


if __name__ == "__main__":
    main()
