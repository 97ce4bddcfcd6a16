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
from automemory.records import Record
from benchmarks.stores import (
    Question,
    Store,
    answers,
    build,
    locomo_stores,
    own_stores,
    prefeval_stores,
    project_stores,
    read_project_stores,
    unrelated,
)

SEARCHED_HITS = 10
OTHER_CHATS = 4  # in each of PrefEval's homes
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
            results.evidence_found.append(share_of_evidence(evidence_in(found, question), question))
            results.useful.append(bool(evidence_in(injected, question)))
        for prompt in store.unrelated:
            results.false.append(bool(baseline_search(database, prompt)))


def evidence_in(texts: list[str], question: Question) -> set[str | None]:
    return {piece for piece in question.evidence if any(piece in text for text in texts)}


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
            hits = memory.recall(question.text)
            if store.group == "projects":
                results.useful.append(is_whole_answer(hits, question))
            else:
                results.useful.append(any(answers(hit, question) for hit in hits))
        for prompt in store.unrelated:
            results.false.append(bool(memory.recall(prompt)))
    # What was recalled would count in the next round.
    (home / "automemory" / "state" / "recalls.log").unlink(missing_ok=True)


def is_whole_answer(hits: list[Record], question: Question) -> bool:
    """Whether the hits hold every piece of the answer, and nothing outdated."""
    text = "\n".join(hit.text for hit in hits)
    return all(piece in text for piece in question.evidence) and not any(piece in text for piece in question.outdated)


def share_of_evidence(turns: set[str | None], question: Question) -> float:
    """How much of a question's evidence is among these turns."""
    evidence = set(question.evidence)
    return len(turns & evidence) / len(evidence)


def chosen_stores(arguments: argparse.Namespace) -> list[Store]:
    stores = [*own_stores(arguments.split), *project_stores(arguments.split)]
    if arguments.projects:
        stores += read_project_stores(arguments.projects)
    if arguments.locomo:
        stores += locomo_stores(arguments.locomo, arguments.split)
    if arguments.prefeval:
        talk = next(store.sessions for store in stores if store.group == "everyday en")
        chat = [prompt for prompt in unrelated(arguments.split) if prompt.isascii()]
        stores += prefeval_stores(arguments.prefeval, talk[:OTHER_CHATS], chat)
    return [store for store in stores if store.group.startswith(tuple(arguments.only))]


def main() -> None:
    """Print a line for each group of stores and each system."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a folder of LoCoMo conversations, one to a file")
    parser.add_argument("--prefeval", type=Path, help="a file of PrefEval's preferences and questions, by topic")
    parser.add_argument("--projects", type=Path, help="a further file of projects' histories")
    parser.add_argument("--split", choices=["dev", "blind"], default="blind", help="of our own stores and prompts")
    parser.add_argument("--only", nargs="+", default=[""], help="the groups to measure, such as LoCoMo")
    parser.add_argument("--settings", default="", help="lines for config.toml, such as another model")
    arguments = parser.parse_args()

    results: defaultdict[str, Results] = defaultdict(Results)
    for store in chosen_stores(arguments):
        measure_baseline(store, results[f"{store.group}, plain BM25"])
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            build(store, home, arguments.settings)
            measure_automemory(store, home, results[f"{store.group}, no model"], vectors=False)
            measure_automemory(store, home, results[f"{store.group}, with the model"], vectors=True)
    for name, result in results.items():
        print(f"{name}: {result}")


if __name__ == "__main__":
    main()
