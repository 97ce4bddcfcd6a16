"""The time of one `search` with vectors and no service, on a small home. Each program uses its own default model."""

import argparse
import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import automemory
from benchmarks.history import questions, write_history
from benchmarks.homes import configure


class Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


class Program(NamedTuple):
    """An `automemory` program, and the home that only it uses."""

    name: str
    command: list[str]
    home: Path

    def run(self, *arguments: str) -> str:
        """Run one of its commands, and return what it said on stderr."""
        environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [*self.command, "--home", str(self.home), *arguments]
        checkout = Path(automemory.__file__).parent.parent
        return subprocess.run(command, env=environ, cwd=checkout, check=True, capture_output=True, text=True).stderr

    def prepare(self, messages: int) -> None:
        """Have a history captured and embedded. A home that was kept is only brought up to date."""
        if not self.home.exists():
            write_history(self.home, messages)
            configure(self.home, "service.autostart = false")
        for command in ("run", "index", "run"):
            self.run(command)
        self.run("search", "a first search, which fills the disk's cache")

    def time_search(self, query: str) -> Timing:
        cpu_before = cpu_seconds_of_children()
        start = time.perf_counter()
        notices = self.run("search", query)
        timing = Timing(time.perf_counter() - start, cpu_seconds_of_children() - cpu_before)
        if notices:  # A search that fell back to keywords would be fast for the wrong reason.
            sys.exit(f"{self.name}: {notices}")
        return timing


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(programs: list[Program], rounds: int) -> None:
    """Print each program's medians. They take turns, so that a busy moment slows all alike."""
    timings_by_round = [[program.time_search(query) for program in programs] for query in questions()[:rounds]]
    medians = []
    for program, timings in zip(programs, zip(*timings_by_round, strict=True), strict=True):
        typical = Timing(*map(median, zip(*timings, strict=True)))
        print(f"{program.name}: {typical.wall_seconds:.2f} s, and {typical.cpu_seconds:.2f} s of CPU")
        medians.append(typical)
    ours, *others = medians
    for other in others:
        wall_share = ours.wall_seconds / other.wall_seconds
        print(f"share of its time: {wall_share:.2f}, and {ours.cpu_seconds / other.cpu_seconds:.2f} of its CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="PATH", help="the `automemory` program of another release")
    parser.add_argument("--messages", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the homes here, and use them again")
    options = parser.parse_args()
    compileall.compile_dir(Path(automemory.__file__).parent, quiet=1)  # as installing a wheel does
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(options.keep or temporary).absolute()
        programs = [Program("this release", [sys.executable, "-m", "automemory"], folder / "this")]
        if options.beside:
            programs.append(Program(str(options.beside), [str(options.beside.absolute())], folder / "beside"))
        for program in programs:
            program.prepare(options.messages)
        measure(programs, options.rounds)


if __name__ == "__main__":
    main()
