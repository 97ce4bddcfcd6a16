"""Twenty clients fill a hub on loopback and search it, beside the same searches called in-process."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from automemory.hub.keys import Keys
from automemory.hub.teams import Teams
from automemory.scopes import ScopeKind
from benchmarks.history import messages, questions
from benchmarks.homes import Case, configure

LOOPBACK = "127.0.0.1"
TEAM = "load"
FIRST_AGENT = "a0"
CLIENTS = 20
MESSAGES_PER_IMPORT = 100
TIMES_EACH_QUESTION = 5
HITS_PER_SEARCH = 5
REQUEST_TIMEOUT_SECONDS = 300
START_POLL_SECONDS = 0.2
EMBEDDING_POLL_SECONDS = 5


class Load(NamedTuple):
    """How the hub bore a number of requests."""

    per_second: float
    failed: int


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
def running_hub(home: Path) -> Iterator[int]:
    """Serve a home on a free port, and give that port once the hub listens."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "automemory", "--home", str(home), "hub", "serve", "--port", str(port)]
    server = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection((LOOPBACK, port)):
                break
            time.sleep(START_POLL_SECONDS)
        yield port
    finally:
        server.terminate()
        server.wait()


def count_logged(teams: Teams) -> int:
    """How many messages the hub holds."""
    with teams.memory(TEAM, FIRST_AGENT) as memory:
        return sum(kinds["log"] for kinds in memory.stats().values())


def wait_for_vectors(teams: Teams) -> None:
    """Return when the hub has embedded everything."""
    with teams.memory(TEAM, FIRST_AGENT) as memory:
        context = memory._context
        while context.indexes.stored_keywords.unembedded(context.access.readable()):
            time.sleep(EMBEDDING_POLL_SECONDS)


def searches_per_second(teams: Teams, queries: list[str]) -> float:
    """The rate of the same searches with no server between."""
    with teams.memory(TEAM, FIRST_AGENT, ScopeKind.AGENT) as memory:
        memory.search(queries[0])  # This loads the index and the model.
        start = time.perf_counter()
        for query in queries:
            memory.search(query, HITS_PER_SEARCH)
        return len(queries) / (time.perf_counter() - start)


def measure(home: Path, count: int, *, with_model: bool) -> None:
    """Print the rates of importing and of searching."""
    configure(home, "" if with_model else 'embedding.provider = "none"')
    teams = Teams(home)
    keys = [Keys(home).add(TEAM, f"a{number}")[0] for number in range(CLIENTS)]
    queries = questions() * TIMES_EACH_QUESTION
    with running_hub(home) as port:
        imported = load(port, keys, "/api/v1/chat-memory/import", imports(count))
        rate = imported.per_second * MESSAGES_PER_IMPORT
        logged = count_logged(teams)
        print(f"imported {rate:.0f} a second; {imported.failed} errors; {logged:,} of {count:,} logged", flush=True)
        if with_model:
            wait_for_vectors(teams)
        searched = load(port, keys, "/v2/conversation/search", [{"query": query} for query in queries])
    direct = searches_per_second(teams, queries)
    share = f"{searched.per_second / direct:.0%} of {direct:.1f} in-process"
    print(f"{searched.per_second:.1f} searches a second, {share}; {searched.failed} errors")


def main() -> None:
    """Measure a hub in a temporary home."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=int, nargs="?", default=60000)
    parser.add_argument("--no-model", action="store_true", help="keywords only; embedding takes ten minutes")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), given.messages, with_model=not given.no_model)


if __name__ == "__main__":
    main()
