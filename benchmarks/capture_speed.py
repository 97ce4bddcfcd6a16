"""Reading and classifying 100 MB of transcripts, as a multiple of `json.loads` on the same lines. No embedding."""

import argparse
import json
import os
import random
import resource
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from automemory import Memory
from automemory.capture.judge.classifier import Classifier
from automemory.routine.capture import judged
from automemory.routine.sources import sources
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


def conversation(cases: list[Case], chance: random.Random, filler: list[str]) -> list[Case]:
    """As in real transcripts, a user's message comes with about four tool results, a few of them long."""
    turns = []
    for turn in chance.choice(cases)["turns"]:
        turns.append(turn)
        for _ in range(4 if turn["role"] == "user" else 0):
            output = "\n".join(chance.choices(filler, k=min(2000, int(chance.lognormvariate(2.3, 1.4)) + 1)))
            turns.append(
                {
                    "role": "tool",
                    "tool": chance.choice(["exec", "read"]),
                    "input": "./report.sh --all",
                    "text": output,
                    "is_error": False,
                }
            )
    return turns


def write_transcripts(home: Path, megabytes: int) -> list[Path]:
    cases = read_cases(sorted((DATA / "capture").glob("train-traffic*.jsonl")))
    filler = [
        line
        for line in Path(json.__file__).with_name("encoder.py").read_text().splitlines()
        if line.strip() and "rror" not in line
    ]
    folder, chance, size = home / "agents" / "main" / "sessions", random.Random(1), 0
    folder.mkdir(parents=True)
    paths: list[Path] = []
    while size < megabytes * 1_000_000:
        paths.append(folder / f"s{len(paths)}.jsonl")
        start = datetime.now() - timedelta(hours=6 * len(paths))
        with paths[-1].open("w", encoding="utf-8") as file:
            for event in events(paths[-1].stem, start, conversation(cases, chance, filler)):
                if event.get("message", {}).get("role") == "assistant":
                    event["message"] |= {"provider": "p", "model": "m", "usage": USAGE, "stopReason": "stop"}
                file.write(json.dumps(event, ensure_ascii=False) + "\n")
        size += paths[-1].stat().st_size
    return paths


def hostile_patterns() -> None:
    """Ten times the text should take about ten times as long."""
    for piece in HOSTILE:
        times = []
        for length in (50_000, 500_000):
            start = time.perf_counter()
            redact(strip_wrappers(piece * (length // len(piece)) + "</"))
            times.append(time.perf_counter() - start)
        print(f"  {piece!r} to 500,000 characters: {times[1]:.2f} s, {times[1] / times[0]:.0f}x that of 50,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="?", default=100)
    os.environ["AUTOMEMORY_EMBEDDING__PROVIDER"] = "none"
    with tempfile.TemporaryDirectory() as folder, Memory(home=folder) as memory:
        paths, times = write_transcripts(Path(folder), parser.parse_args().megabytes), [time.perf_counter()]
        for path in paths:
            with path.open("rb") as file:
                for line in file:
                    json.loads(line)
        times.append(time.perf_counter())
        for source in sources(memory._context, print, print):
            for _ in judged(memory._context, source.conversation.read("", print), Classifier(), lambda _: False):
                pass
        times.append(time.perf_counter())
        logged = memory.run(["capture"]).steps[0].counts["messages"]
        times.append(time.perf_counter())
    loads = times[1] - times[0]
    print(f"json.loads: {loads:.2f} s\nread and classify: {(times[2] - times[1]) / loads:.1f}x")
    print(f"the whole capture step, writing {logged:,} messages: {(times[3] - times[2]) / loads:.1f}x")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB\nhostile text:")
    hostile_patterns()


if __name__ == "__main__":
    main()
