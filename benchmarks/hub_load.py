"""Twenty clients fill a hub on loopback and search it, beside the same searches called in-process."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path

from automemory.hub.keys import Keys
from automemory.hub.teams import Teams
from automemory.scopes import ScopeKind
from benchmarks.history import messages, questions
from benchmarks.homes import configure

CLIENTS, BATCH = 20, 100


def post(port: int, key: str, route: str, bodies: list[dict]) -> int:
    """Returns how many requests failed."""
    failed = 0
    with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        for body in bodies:
            connection.request(
                "POST",
                route,
                json.dumps(body).encode(),
                {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            )
            failed += json.load(connection.getresponse())["code"] != 0
    return failed


def load(port: int, keys: list[str], route: str, bodies: list[dict]) -> tuple[float, int]:
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        failed = sum(clients.map(lambda at: post(port, keys[at], route, bodies[at::CLIENTS]), range(CLIENTS)))
    return len(bodies) / (time.perf_counter() - start), failed


def imports(count: int) -> list[dict]:
    now = datetime.now().astimezone()
    rows = [
        {"role": turn["role"], "content": turn["text"], "ts": (now - timedelta(minutes=count - at)).isoformat()}
        for at, turn in enumerate(messages(count))
    ]
    return [{"session_id": f"s{start}", "messages": rows[start : start + BATCH]} for start in range(0, count, BATCH)]


def in_process(teams: Teams, asked: list[str]) -> float:
    with teams.memory("load", "a0", ScopeKind.AGENT) as memory:
        memory.search(asked[0])
        start = time.perf_counter()
        for query in asked:
            memory.search(query, 5)
        return len(asked) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=int, nargs="?", default=60000)
    parser.add_argument("--no-model", action="store_true", help="keywords only; embedding takes ten minutes")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        home, asked, teams = Path(folder), questions() * 5, Teams(Path(folder))
        configure(home, 'embedding.provider = "none"' if given.no_model else "")
        keys = [Keys(home).add("load", f"a{number}")[0] for number in range(CLIENTS)]
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        server = subprocess.Popen(
            [sys.executable, "-m", "automemory", "--home", folder, "hub", "serve", "--port", str(port)],
            stderr=subprocess.DEVNULL,
        )
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            rate, failed = load(port, keys, "/api/v1/chat-memory/import", imports(given.messages))
            with teams.memory("load", "a0") as memory:
                logged = sum(kinds["log"] for kinds in memory.stats().values())
                print(
                    f"imported {rate * BATCH:.0f} a second; {failed} errors; {logged:,} of {given.messages:,} logged",
                    flush=True,
                )
                while not given.no_model and memory._context.indexes.stored_keywords.unembedded(
                    memory._context.access.readable()
                ):
                    time.sleep(5)
            rate, failed = load(port, keys, "/v2/conversation/search", [{"query": query} for query in asked])
        finally:
            server.terminate()
            server.wait()
        direct = in_process(teams, asked)
    print(f"{rate:.1f} searches a second, {100 * rate / direct:.0f}% of {direct:.1f} in-process; {failed} errors")


if __name__ == "__main__":
    main()
