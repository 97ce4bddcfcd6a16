"""Capturing 100 MB of transcripts, as a multiple of `json.loads` on the same lines. No embedding."""

import argparse
import compileall
import json
import os
import random
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import automemory
from automemory import Memory
from automemory.records import Role
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_wrappers
from benchmarks.homes import DATA, Case, events, read_cases

USAGE = {
    "input": 9000,
    "output": 120,
    "cacheRead": 0,
    "cacheWrite": 0,
    "totalTokens": 9120,
    "cost": {"input": 0.01, "output": 0.002, "total": 0.012},
}
ROUNDS = 3
TOOL_RESULTS_PER_PROMPT = 4
# The number of lines in a tool's result is log-normal: half have about ten or fewer, and a few are very long.
LINES_MU = 2.3
LINES_SIGMA = 1.4
MAX_LINES = 2000
TIME_BETWEEN_CONVERSATIONS = timedelta(hours=6)

# Each of these opens something that a pattern then looks for the end of.
HOSTILE = (
    "<memory>",
    "password is ",
    "(untrusted x):\n```",
    "[System: ",
    "a",
    "sk-",
    "-----BEGIN ",
    "https://a:",
    "<private",
    "reference memory ",
)
SHORT_HOSTILE_CHARS = 50_000
LONG_HOSTILE_CHARS = 500_000


class Round(NamedTuple):
    """What one round measured. The times are seconds of processor time."""

    parsing: float
    capturing: float
    messages: int
    peak_megabytes: int


def conversation(cases: list[Case], chance: random.Random, filler: list[str]) -> list[Case]:
    """As in real transcripts, a user's message comes with about four tool results, a few of them long."""
    turns = []
    for turn in chance.choice(cases)["turns"]:
        turns.append(turn)
        if turn["role"] == Role.USER:
            turns += [tool_result(chance, filler) for _ in range(TOOL_RESULTS_PER_PROMPT)]
    return turns


def tool_result(chance: random.Random, filler: list[str]) -> Case:
    """A successful call whose output is made of filler lines."""
    length = min(MAX_LINES, int(chance.lognormvariate(LINES_MU, LINES_SIGMA)) + 1)
    output = "\n".join(chance.choices(filler, k=length))
    tool = chance.choice(["exec", "read"])
    return {"role": "tool", "tool": tool, "input": "./report.sh --all", "text": output, "is_error": False}


def write_transcripts(home: Path, megabytes: int) -> list[Path]:
    """Write conversations until they fill this many megabytes, and return their files."""
    cases = read_cases(sorted((DATA / "capture").glob("train-traffic*.jsonl")))
    source_code = Path(json.__file__).with_name("encoder.py").read_text()
    filler = [line for line in source_code.splitlines() if line.strip() and "rror" not in line]
    folder = home / "agents" / "main" / "sessions"
    folder.mkdir(parents=True)
    chance = random.Random(1)
    paths: list[Path] = []
    size = 0
    while size < megabytes * 1_000_000:
        path = folder / f"s{len(paths)}.jsonl"
        paths.append(path)
        start = datetime.now() - len(paths) * TIME_BETWEEN_CONVERSATIONS
        write_transcript(path, start, conversation(cases, chance, filler))
        size += path.stat().st_size
    return paths


def write_transcript(path: Path, start: datetime, turns: list[Case]) -> None:
    """Write one conversation, with the bookkeeping that the host adds to each reply."""
    with path.open("w", encoding="utf-8") as file:
        for event in events(path.stem, start, turns):
            if event.get("message", {}).get("role") == Role.ASSISTANT:
                event["message"] |= {"provider": "p", "model": "m", "usage": USAGE, "stopReason": "stop"}
            file.write(json.dumps(event, ensure_ascii=False) + "\n")


def seconds_of(work: Callable[[], object]) -> float:
    """How much processor time the work takes."""
    start = time.process_time()
    work()
    return time.process_time() - start


def parse_only(paths: list[Path]) -> None:
    """The least that any reader must do."""
    for path in paths:
        with path.open("rb") as file:
            for line in file:
                json.loads(line)


def seconds_to_clean(piece: str, length: int) -> float:
    """How long it takes to unwrap and redact a text that repeats one piece."""
    text = piece * (length // len(piece)) + "</"
    return seconds_of(lambda: redact(strip_wrappers(text)))


def hostile_patterns() -> None:
    """Ten times the text should take about ten times as long."""
    for piece in HOSTILE:
        short = seconds_to_clean(piece, SHORT_HOSTILE_CHARS)
        long = seconds_to_clean(piece, LONG_HOSTILE_CHARS)
        growth = f"{long / short:.0f}x that of {SHORT_HOSTILE_CHARS:,}"
        print(f"  {piece!r} to {LONG_HOSTILE_CHARS:,} characters: {long:.2f} s, {growth}")


def capture_afresh(home: Path) -> Round:
    """Time one round. Each needs a new process, so that it pays for its imports as a real run does."""
    paths = sorted(home.glob("agents/main/sessions/*.jsonl"))
    for written in ("automemory", "workspace"):
        shutil.rmtree(home / written, ignore_errors=True)
    parsing = seconds_of(lambda: parse_only(paths))
    with Memory(home=home) as memory:
        start = time.process_time()
        report = memory.run(["capture"])
        capturing = time.process_time() - start
        peak_kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Round(parsing, capturing, report.steps[0].counts["messages"], peak_kilobytes // 1024)


def main() -> None:
    """Print the best time of the capture step, the peak memory, and how the time grows on hostile text."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="?", default=100)
    megabytes = parser.parse_args().megabytes
    compileall.compile_dir(automemory.__path__[0], quiet=1)  # as pip does; a checkout may have no bytecode
    os.environ["AUTOMEMORY_EMBEDDING__PROVIDER"] = "none"
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        write_transcripts(Path(folder), megabytes)
        rounds = list(processes.map(capture_afresh, [Path(folder)] * ROUNDS))
    parsing = min(each.parsing for each in rounds)
    capturing = min(each.capturing for each in rounds)
    print(f"json.loads: {parsing:.2f} s")
    print(f"the whole capture step, writing {rounds[0].messages:,} messages: {capturing / parsing:.1f}x")
    print(f"peak memory: {max(each.peak_megabytes for each in rounds)} MB")
    print("hostile text:")
    hostile_patterns()


if __name__ == "__main__":
    main()
