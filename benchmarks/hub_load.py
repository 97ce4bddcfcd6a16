"""Twenty clients fill a hub on loopback and search it, beside another install's hub in the same rounds. Needs Linux."""

import argparse
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import NamedTuple

from automemory.hub.keys import Keys
from benchmarks.history import messages, questions
from benchmarks.homes import Case, configure

LOOPBACK = "127.0.0.1"
TEAM = "load"
SEARCH = "/v2/conversation/search"
CLIENTS = 20
MESSAGES_PER_IMPORT = 100
ROUNDS = 3
REQUEST_TIMEOUT_SECONDS = 600
START_POLL_SECONDS = 0.2
IDLE_POLL_SECONDS = 3
IDLE_CPU_SECONDS = 0.05
CPU_FIELDS = slice(11, 13)  # of /proc/PID/stat, after the program's name
# The index of every release answers this.
COUNTS = """
    SELECT total(kind = 'log'), total(NOT EXISTS (SELECT 1 FROM stored WHERE key = vector AND scope = records.scope))
    FROM records
"""


class Load(NamedTuple):
    """How the hub bore a number of requests."""

    per_second: float
    failed: int


class Hub(NamedTuple):
    """A running hub."""

    label: str
    home: Path
    port: int
    pid: int
    keys: list[str]

    def cpu_seconds(self) -> float:
        """How much processor time it has used."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[CPU_FIELDS])) / os.sysconf("SC_CLK_TCK")

    def wait_until_idle(self) -> None:
        """Return when it has finished its background work."""
        while True:
            before = self.cpu_seconds()
            time.sleep(IDLE_POLL_SECONDS)
            if self.cpu_seconds() - before < IDLE_CPU_SECONDS:
                return


class Round(NamedTuple):
    """One hub's answers to all the questions."""

    load: Load
    cpu_seconds_each: float


def post(port: int, key: str, route: str, bodies: list[Case]) -> int:
    """Send one client's requests over one connection, and return how many failed."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    failed = 0
    with closing(HTTPConnection(LOOPBACK, port, timeout=REQUEST_TIMEOUT_SECONDS)) as connection:
        for body in bodies:
            connection.request("POST", route, json.dumps(body).encode(), headers)
            answer = json.load(connection.getresponse())
            if answer["code"] != 0:
                failed += 1
    return failed


def load(port: int, keys: list[str], route: str, bodies: list[Case]) -> Load:
    """Share the requests among the clients, which all send at once."""

    def send_share(client: int) -> int:
        return post(port, keys[client], route, bodies[client::CLIENTS])

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        failed = sum(clients.map(send_share, range(CLIENTS)))
    elapsed = time.perf_counter() - start
    return Load(len(bodies) / elapsed, failed)


def imports(count: int) -> list[Case]:
    """The requests that import this many messages, which are a minute apart."""
    now = datetime.now().astimezone()
    rows = []
    for number, turn in enumerate(messages(count)):
        said = now - timedelta(minutes=count - number)
        rows.append({"role": turn["role"], "content": turn["text"], "ts": said.isoformat()})
    starts = range(0, count, MESSAGES_PER_IMPORT)
    return [{"session_id": f"s{start}", "messages": rows[start : start + MESSAGES_PER_IMPORT]} for start in starts]


@contextmanager
def running_hub(label: str, program: Path | None, home: Path) -> Iterator[Hub]:
    """Serve a home on a free port, with this checkout or with another install's program."""
    keys = [Keys(home).add(TEAM, f"a{number}")[0] for number in range(CLIENTS)]
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    command = [str(program)] if program else [sys.executable, "-m", "automemory"]
    environment = os.environ | {"PYTHONPATH": ""} if program else None
    arguments = ["--home", str(home), "hub", "serve", "--port", str(port)]
    server = subprocess.Popen([*command, *arguments], stderr=subprocess.DEVNULL, env=environment)
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection((LOOPBACK, port)):
                break
            time.sleep(START_POLL_SECONDS)
        yield Hub(label, home, port, server.pid, keys)
    finally:
        server.terminate()
        server.wait()


def fill(hub: Hub, count: int) -> None:
    """Import the messages unless the home was kept from an earlier run, and wait until they are embedded."""
    mark = hub.home / "imported"
    if not mark.exists():
        imported = load(hub.port, hub.keys, "/api/v1/chat-memory/import", imports(count))
        rate = imported.per_second * MESSAGES_PER_IMPORT
        print(f"{hub.label}: imported {rate:.0f} a second; {imported.failed} errors", flush=True)
        mark.touch()
    load(hub.port, hub.keys, SEARCH, [{"query": "warm"}] * CLIENTS)
    hub.wait_until_idle()
    with closing(sqlite3.connect(hub.home / f"automemory/teams/{TEAM}/automemory/index/index.sqlite")) as index:
        logged, unembedded = index.execute(COUNTS).fetchone()
    print(f"{hub.label}: {logged:,.0f} of {count:,} logged; {unembedded:,.0f} records have no vector", flush=True)


def search_round(hub: Hub, queries: list[str]) -> Round:
    """Have the clients share the queries."""
    before = hub.cpu_seconds()
    searched = load(hub.port, hub.keys, SEARCH, [{"query": query} for query in queries])
    return Round(searched, (hub.cpu_seconds() - before) / len(queries))


def compare(hubs: list[Hub]) -> None:
    """Print each hub's median of the rounds. No hub gets the same query twice."""
    queries = list(dict.fromkeys(questions(step=1)))
    rounds: dict[str, list[Round]] = {hub.label: [] for hub in hubs}
    for number in range(ROUNDS):
        for hub in hubs:
            for any_hub in hubs:
                any_hub.wait_until_idle()
            rounds[hub.label].append(search_round(hub, queries[number::ROUNDS]))
    rates = []
    for label, of_hub in rounds.items():
        rates.append(median(one.load.per_second for one in of_hub))
        milliseconds = 1000 * median(one.cpu_seconds_each for one in of_hub)
        failed = sum(one.load.failed for one in of_hub)
        cost = f"{milliseconds:.0f} ms of processor time each, on {milliseconds * rates[-1] / 1000:.1f} cores"
        print(f"{label}: {rates[-1]:.1f} searches a second; {cost}; {failed} errors in {len(queries)}")
    if len(rates) > 1:
        print(f"{rates[0] / rates[1]:.2f} times as many searches a second")


def measure(folder: Path, count: int, beside: Path | None, *, with_model: bool) -> None:
    """Fill a hub of each install, each with its default model, and search them in turn."""
    name = str(count) if with_model else f"{count}-no-model"
    installs = [("this", None, folder / name)]
    if beside:
        installs.append(("beside", beside, folder / f"{name}-beside"))
    with ExitStack() as running:
        hubs = []
        for label, program, home in installs:
            configure(home, "" if with_model else 'embedding.provider = "none"')
            hubs.append(running.enter_context(running_hub(label, program, home)))
            fill(hubs[-1], count)
        compare(hubs)


def main() -> None:
    """Measure a hub in a temporary home, or in one that is kept."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=int, nargs="?", default=60000)
    parser.add_argument("--no-model", action="store_true", help="keywords only; embedding takes ten minutes")
    parser.add_argument("--beside", type=Path, metavar="PROGRAM", help="another install's automemory, to time as well")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the homes here, and use them again")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(given.keep or Path(folder), given.messages, given.beside, with_model=not given.no_model)


if __name__ == "__main__":
    main()
