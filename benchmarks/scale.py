"""Recall and `list` on a very large home, with the service running."""

import argparse
import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import automemory
from benchmarks.homes import configure
from benchmarks.large_home import FACTS, fill_with_vectors, write_large_home
from benchmarks.speed import Install, compare, peak_megabytes, time_hook_with_profile, time_recall

# A child's peak counts the memory of its parent, so a small process starts the command.
PEAK_OF = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(f"  peak memory of list: {os.wait4(child.pid, 0)[2].ru_maxrss // 1024} MB")"""


def time_recall_after_append(install: Install, prompt: str) -> float:
    """`recall` just after a line was added by hand to the file that holds every entry."""
    with (install.home / FACTS).open("a") as file:
        file.write("A line that was added by hand.\n")
    return time_recall(install, prompt)


def measure(install: Install) -> None:
    """Print each figure. The appends have rounds of their own, so that they slow no other recall."""
    subprocess.run([sys.executable, "-c", PEAK_OF, *install.command("list")], check=True)
    install.time("service", "start")
    try:
        install.time("run")
        compare({"recall": partial(time_recall, install), "hook": partial(time_hook_with_profile, install)})
        compare({"recall after an append": partial(time_recall_after_append, install)})
        print(f"  the service's peak memory: {peak_megabytes(install)} MB")
    finally:
        install.time("service", "stop")


def main() -> None:
    """Make the home, unless it was kept, and measure on it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=600_000)
    parser.add_argument("--entries", type=int, default=5000)
    parser.add_argument("--vectors", action="store_true", help="use the default model, with made-up stored vectors")
    parser.add_argument("--keep", type=Path, metavar="HOME", help="a folder that keeps the home, which is slow to make")
    given = parser.parse_args()
    compileall.compile_dir(automemory.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(sys.executable).with_name("automemory"), given.keep or Path(folder, "home"))
        if not install.home.exists():
            write_large_home(install.home, given.messages, given.entries)
        configure(install.home, 'embedding.provider = "none"\n')
        install.time("index")
        if given.vectors:
            configure(install.home, "")
            fill_with_vectors(install.home)
            install.time("index")
        measure(install)


if __name__ == "__main__":
    main()
