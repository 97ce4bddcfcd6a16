"""Whole-process times, as multiples of a bare interpreter's in the same rounds, beside plain FTS5 and chromadb."""

import argparse
import compileall
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import automemory
from automemory import Memory
from benchmarks.history import messages, questions, write_history
from benchmarks.homes import write_session

ROUNDS = 25
SLOW_ROUNDS = 3
CAPTURE_ROUNDS = 5
VECTORS_PER_BATCH = 1000
DIMENSIONS = 384
BARE = [sys.executable, "-c", "import sqlite3, json, socket"]
PLAIN_FTS5 = """import re, sqlite3, sys
query = " OR ".join(f'"{word}"' for word in re.findall(r"\\w+", sys.argv[2]))
database = sqlite3.connect(sys.argv[1])
database.execute("SELECT text FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10", (query,)).fetchall()"""
PLAIN_CHROMA = """import chromadb, sys
from chromadb.config import Settings
client = chromadb.PersistentClient(sys.argv[1], Settings(anonymized_telemetry=False))
client.list_collections()[0].query(query_embeddings=[[0.1] * 384], n_results=10)"""

Timer = Callable[[str], float]  # takes a prompt, and returns seconds


class Install(NamedTuple):
    """An `automemory` program, and the home that only it uses."""

    program: Path
    home: Path
    label: str = ""  # follows the name of each of its times

    def command(self, *arguments: str) -> list[str]:
        """The command line that runs it on its home."""
        return [str(self.program), "--home", str(self.home), *arguments]

    def time(self, *arguments: str) -> float:
        """How long one of its commands takes."""
        return seconds(self.command(*arguments))


def seconds(command: list[str], stdin: str = "") -> float:
    """How long a process takes, from its start to its end."""
    start = time.perf_counter()
    subprocess.run(command, input=stdin, text=True, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(timers: dict[str, Timer], rounds: int = ROUNDS) -> None:
    """Print the median of each timer. They take turns, so that a busy moment slows all alike."""
    bare_times = []
    times = defaultdict(list)
    for prompt in questions()[:rounds]:
        bare_times.append(seconds(BARE))
        for name, timer in timers.items():
            times[name].append(timer(prompt))
    for name in timers:
        typical = median(times[name])
        print(f"  {name}: {typical / median(bare_times):.1f}x ({1000 * typical:.0f} ms)", flush=True)


def for_each(installs: list[Install], timers: dict[str, Callable[[Install, str], float]]) -> dict[str, Timer]:
    """Each timer once for each install."""
    bound: dict[str, Timer] = {}
    for name, timer in timers.items():
        for install in installs:
            bound[name + install.label] = partial(timer, install)
    return bound


def time_recall(install: Install, prompt: str) -> float:
    """`recall` on the command line."""
    return install.time("recall", prompt)


def time_hook(install: Install, prompt: str) -> float:
    """Claude Code's hook before a turn."""
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(install.home), "prompt": prompt}
    return seconds(install.command("hook", "claude-code"), json.dumps(event))


def time_hook_with_profile(install: Install, prompt: str) -> float:
    """One prompt through OpenClaw's hook, which gives the profile on every turn."""
    context = {"agentId": "main", "sessionKey": "agent:main:main", "sessionId": "s"}
    event = {"hook": "before_prompt_build", "event": {"prompt": prompt}, "ctx": context}
    return seconds(install.command("hook", "openclaw"), json.dumps(event))


def time_forget(install: Install, prompt: str) -> float:
    """The preview of `forget`."""
    return install.time("forget", "--query", prompt, "--dry-run")


def time_tidy(install: Install, _prompt: str) -> float:
    """The preview of `tidy`."""
    return install.time("tidy")


def time_run(install: Install, _prompt: str) -> float:
    """The routine."""
    return install.time("run")


def time_new_message(home: Path, prompt: str) -> float:
    """From writing a message to finding it, through the library."""
    word = f"zq{time.time_ns()}"
    start = time.perf_counter()
    write_session(home, word, datetime.now(), [{"role": "user", "text": f"{prompt} {word}"}])
    with Memory(home=home) as memory:
        memory.run(["capture"])
        assert any(word in hit.text for hit in memory.search(word))
    return time.perf_counter() - start


def time_plain_fts5(folder: Path, prompt: str) -> float:
    """A script that only queries SQLite."""
    return seconds([sys.executable, "-c", PLAIN_FTS5, str(folder / "plain.sqlite"), prompt])


def time_plain_chroma(folder: Path, _prompt: str) -> float:
    """A script that only queries chromadb, with a ready vector."""
    return seconds([sys.executable, "-c", PLAIN_CHROMA, str(folder / "plain-chroma")])


def write_plain_fts5(folder: Path, count: int) -> None:
    """Put the history's messages in a bare full-text table."""
    with closing(sqlite3.connect(folder / "plain.sqlite")) as database, database:
        database.execute("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = porter)")
        database.executemany("INSERT INTO t VALUES (?)", [(turn["text"],) for turn in messages(count)])


def write_plain_chroma(folder: Path, count: int) -> None:
    """Put a random vector for each message in a bare collection."""
    import chromadb
    import numpy as np
    from chromadb.config import Settings

    client = chromadb.PersistentClient(folder / "plain-chroma", Settings(anonymized_telemetry=False))
    collection = client.create_collection("plain", embedding_function=None)
    chance = np.random.default_rng(1)
    for start in range(0, count, VECTORS_PER_BATCH):
        ids = [str(number) for number in range(start, start + VECTORS_PER_BATCH)]
        collection.add(ids, chance.normal(size=(VECTORS_PER_BATCH, DIMENSIONS)))
    client.close()


def prepare(install: Install, count: int) -> None:
    """Have a history captured and embedded. A home that was kept is only brought up to date."""
    if not install.home.exists():
        write_history(install.home, count)
        if not install.label:
            write_plain_fts5(install.home, count)
            write_plain_chroma(install.home, count)
    install.time("store", "Never send an email without asking me first.")  # so that there is a profile
    for command in ("run", "index", "run"):
        install.time(command)


def measure_without_service(installs: list[Install]) -> None:
    """Print the times of commands that each load what they need."""
    home = installs[0].home
    compare(for_each(installs, {"recall": time_recall}) | {"plain FTS5": partial(time_plain_fts5, home)})
    chroma: dict[str, Timer] = {"plain chromadb, no embedding": partial(time_plain_chroma, home)}
    compare(chroma | for_each(installs, {"forget, preview": time_forget, "tidy": time_tidy}), SLOW_ROUNDS)


def measure_with_service(installs: list[Install]) -> None:
    """Print the times of commands that a service answers, and each service's peak memory."""
    with ExitStack() as services:
        for install in installs:
            install.time("service", "start")
            services.callback(install.time, "service", "stop")
            install.time("run")
        compare(
            for_each(
                installs,
                {
                    "recall": time_recall,
                    "hook": time_hook,
                    "hook with the profile": time_hook_with_profile,
                    "run with nothing new": time_run,
                },
            )
        )
        compare({"capture a message and find it": partial(time_new_message, installs[0].home)}, CAPTURE_ROUNDS)
        for install in installs:
            print(f"  the service's peak memory{install.label}: {peak_megabytes(install)} MB")


def peak_megabytes(install: Install) -> int:
    """The most memory that the running service has held, as Linux reports it."""
    status = json.loads(subprocess.check_output(install.command("service", "status", "--json")))
    lines = Path(f"/proc/{status['pid']}/status").read_text().splitlines()
    peak = next(line for line in lines if line.startswith("VmHWM"))
    kilobytes = int(peak.split()[1])
    return kilobytes // 1024


def measure(folder: Path, count: int, beside: Path | None) -> None:
    """Print every time for a history of this many messages."""
    installs = [Install(Path(sys.executable).with_name("automemory"), folder / str(count))]
    if beside:
        installs.append(Install(beside, folder / f"{count}-beside", label=" (beside)"))
    for install in installs:
        prepare(install, count)
    print(f"{count:,} messages, no service")
    measure_without_service(installs)
    print(f"{count:,} messages, service running")
    measure_with_service(installs)


def main() -> None:
    """Measure each size of history."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[6000, 60000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the homes, which are slow to embed")
    parser.add_argument("--beside", type=Path, metavar="PROGRAM", help="another install's automemory, to time as well")
    given = parser.parse_args()
    compileall.compile_dir(automemory.__path__[0], quiet=1)  # as pip does; a checkout may have no bytecode
    with tempfile.TemporaryDirectory() as folder:
        for count in given.sizes:
            measure(given.keep or Path(folder), count, given.beside)


if __name__ == "__main__":
    main()
