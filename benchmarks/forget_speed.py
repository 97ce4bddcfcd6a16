"""How long `forget --query` takes on a very large home, beside another install's. The homes have keywords only."""

import argparse
import compileall
import resource
import shutil
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

import automemory
from benchmarks.history import TURNS_PER_DAY
from benchmarks.homes import configure, write_session
from benchmarks.large_home import write_large_home
from benchmarks.speed import Install

MESSAGES_PER_ENTRY = 120  # which makes 5,000 entries at 600,000 messages
CHUNK_BYTES = 1 << 24


class Cost(NamedTuple):
    """What one command took, in seconds."""

    elapsed: float
    cpu: float


def prepare(install: Install, count: int) -> None:
    """Write a home and index it. A kept home is only brought up to date."""
    if not install.home.exists():
        write_large_home(install.home, count, count // MESSAGES_PER_ENTRY)
        configure(install.home, 'embedding.provider = "none"\n')
        if install.label:  # Release 1 has no episodes, and reads messages only in the daily logs.
            messages = install.home / "automemory/messages"
            shutil.copytree(messages / "agent/main", install.home / "workspace/memory", dirs_exist_ok=True)
            shutil.rmtree(messages)
    install.time("index")
    install.time("run")


def plant(install: Install, name: str, count: int) -> None:
    """Have a name told twice: as a fact in the middle of the history, and in passing today."""
    long_ago = datetime.now() - timedelta(days=count // TURNS_PER_DAY // 2)
    fact = f"Remember that my address is 14 {name} Lane."
    write_session(install.home, f"old-{time.time_ns()}", long_ago, [{"role": "user", "text": fact}])
    request = f"Send the parcel to {name} Lane please."
    write_session(install.home, f"new-{time.time_ns()}", datetime.now(), [{"role": "user", "text": request}])
    install.time("run")


def cost_of_forgetting(install: Install, name: str) -> Cost:
    """Forget the name, and make sure that it was in the index before and is in no file of ours afterwards."""
    if "index.sqlite" not in {path.name for path in holding(install.home, name)}:
        raise SystemExit(f"{install.home}: {name} was never indexed.")
    cpu_before = children_cpu()
    elapsed = install.time("forget", "--query", f"{name} Lane", "--yes")
    cost = Cost(elapsed, children_cpu() - cpu_before)
    if left := holding(install.home, name):
        raise SystemExit(f"{name} is still in {', '.join(map(str, left))}.")
    return cost


def children_cpu() -> float:
    """The CPU time of all the processes that have ended so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def holding(home: Path, name: str) -> list[Path]:
    """The files that hold the name in any letter case, the host's transcripts aside."""
    paths = [path for folder in ("automemory", "workspace") for path in (home / folder).rglob("*")]
    return [path for path in paths if path.is_file() and holds(path, name.lower().encode())]


def holds(path: Path, wanted: bytes) -> bool:
    """Whether any run of a file's bytes is the wanted one, once it is in lower case."""
    window = b""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            window = window[-len(wanted) :] + chunk.lower()
            if wanted in window:
                return True
    return False


def measure(installs: list[Install], count: int, rounds: int) -> None:
    """Print the median cost for each install. They take turns, so that a busy moment slows all alike."""
    costs: dict[Install, list[Cost]] = {install: [] for install in installs}
    for _ in range(rounds):
        name = f"Quill{time.time_ns() % 1_000_000}x"
        for install in installs:
            plant(install, name, count)
            costs[install].append(cost_of_forgetting(install, name))
    print(f"{count:,} messages, {count // MESSAGES_PER_ENTRY:,} entries, keywords only, no service")
    medians = [Cost(*map(median, zip(*costs[install], strict=True))) for install in installs]
    for install, cost in zip(installs, medians, strict=True):
        print(f"  forget --query{install.label}: {cost.elapsed:.2f} s, {cost.cpu:.2f} s of CPU")
    if len(medians) > 1:
        ours, other = medians
        print(f"  share of the other's time: {ours.elapsed / other.elapsed:.2f}, of its CPU {ours.cpu / other.cpu:.2f}")


def main() -> None:
    """Measure one size of history."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=60_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the homes, which are slow to make")
    parser.add_argument("--beside", type=Path, metavar="PROGRAM", help="another install's automemory, to time as well")
    given = parser.parse_args()
    compileall.compile_dir(automemory.__path__[0], quiet=1)  # as pip does; a checkout may have no bytecode
    with tempfile.TemporaryDirectory() as temporary:
        folder = given.keep or Path(temporary)
        installs = [Install(Path(sys.executable).with_name("automemory"), folder / str(given.messages))]
        if given.beside:
            installs.append(Install(given.beside, folder / f"{given.messages}-beside", label=" (beside)"))
        for install in installs:
            prepare(install, given.messages)
        measure(installs, given.messages, given.rounds)


if __name__ == "__main__":
    main()
