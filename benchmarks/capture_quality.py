"""Precision and recall of capture through the whole routine, beside plain keyword rules."""

import argparse
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz

from automemory import Memory
from automemory.records import Kind, Role
from automemory.scopes import GLOBAL
from benchmarks.homes import DATA, Case, configure, read_cases, write_session

BASELINE = {
    "error": ("错误", "失败", "报错", "error", "failed", "exception", "bug", "崩溃"),
    "correction": ("不对", "错了", "应该", "其实", "实际上", "不是"),
    "practice": ("最佳", "推荐", "建议", "最好", "优化"),
}
SETTINGS = {"with the model": "", "no model": 'embedding.provider = "none"'}
AGE_OF_FIRST_CASE = timedelta(days=2)
TIME_BETWEEN_CASES = timedelta(minutes=5)
# An entry comes from a turn if the turn holds nearly the start of the entry.
COMPARED_CHARS = 60
SAME_TEXT_SIMILARITY = 85  # out of 100


class Entry(NamedTuple):
    """Something that was kept of a case."""

    kind: str
    text: str


Found = dict[str, list[Entry]]  # by the id of the case


def captured(cases: list[Case], settings: str) -> Found:
    """What capture keeps. All cases share one home, as conversations do, so an entry can merge with another case's."""
    found: Found = {case["id"]: [] for case in cases}
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        configure(home, settings)
        for number, case in enumerate(cases):
            start = datetime.now() - AGE_OF_FIRST_CASE + number * TIME_BETWEEN_CASES
            write_session(home, case["id"], start, case["turns"])
        with Memory(home=home) as memory:
            memory.run(["capture"])
            for record in memory.list(archived=True):
                is_shared_copy = record.kind == Kind.ERROR and record.scope == GLOBAL
                if not is_shared_copy:
                    found[record.session or ""].append(Entry(record.kind, record.text))
    return found


def baseline(cases: list[Case]) -> Found:
    """What plain keyword rules keep: every turn that holds a keyword."""
    found: Found = {case["id"]: [] for case in cases}
    for case in cases:
        for turn in case["turns"]:
            for kind, keywords in BASELINE.items():
                if any(keyword in turn["text"].lower() for keyword in keywords):
                    found[case["id"]].append(Entry(kind, turn["text"]))
    return found


def score(cases: list[Case], found: Found) -> str:
    """Precision and recall over (case, label) pairs. A case is found only if one of its entries holds `keep`."""
    right_pairs = found_pairs = expected_pairs = 0
    for case in cases:
        entries = found[case["id"]]
        kinds = {entry.kind for entry in entries}
        expected = set(case["expect"])
        found_pairs += len(kinds)
        expected_pairs += len(expected)
        if any(case.get("keep", "") in entry.text for entry in entries):
            right_pairs += len(kinds & expected)
    precision = right_pairs / max(1, found_pairs)
    recall = right_pairs / expected_pairs
    return f"precision {precision:.2f}, recall {recall:.2f}"


def traffic(cases: list[Case], found: Found) -> str:
    """How many entries ordinary conversations make, and how many of those are worth keeping."""
    entries = worthy = prompts = 0
    for case in cases:
        kept = found[case["id"]]
        entries += len(kept)
        worthy += len([entry for entry in kept if is_worth_keeping(entry, case)])
        prompts += len([turn for turn in case["turns"] if turn["role"] == Role.USER])
    return f"{worthy} of {entries} entries worth keeping, {100 * entries / prompts:.0f} per 100 user messages"


def is_worth_keeping(entry: Entry, case: Case) -> bool:
    """Whether an entry comes from a turn that is labelled with its kind."""
    start = entry.text.partition("\n")[0][:COMPARED_CHARS]
    labelled = [turn for turn in case["turns"] if entry.kind in turn.get("labels", [])]
    return any(fuzz.partial_ratio(start, turn["text"]) > SAME_TEXT_SIMILARITY for turn in labelled)


def main() -> None:
    """Print the figures of the baseline, and of capture with and without the model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=DATA / "capture" / "blind.jsonl")
    cases = read_cases([parser.parse_args().cases])
    conversations = read_cases([DATA / "capture" / "blind-traffic.jsonl"])
    results = {"keyword baseline": (baseline(cases), baseline(conversations))}
    for name, settings in SETTINGS.items():
        results[name] = (captured(cases, settings), captured(conversations, settings))
    for name, (in_cases, in_conversations) in results.items():
        print(name)
        for language in ("en", "zh"):
            of_language = [case for case in cases if case["lang"] == language]
            print(f"  {language}: {score(of_language, in_cases)}")
        print(f"  traffic: {traffic(conversations, in_conversations)}")


if __name__ == "__main__":
    main()
