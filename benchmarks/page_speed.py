"""The time of each screen of the page on a large home, as a multiple of that on the demo home. No model is used."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median

from starlette.testclient import TestClient

from automemory import Memory
from automemory.upkeep.diagnose.demo import write_demo
from automemory.web.app import create_app
from automemory.web.visit import SCREEN_PATHS
from benchmarks.history import messages, write_history
from benchmarks.homes import configure

MESSAGES = 60_000
ENTRIES = 5000
ROUNDS = 9
PATHS = SCREEN_PATHS | {"try": "/try?prompt=which database does billing use?"}


def prepare(home: Path, entries: int) -> TestClient:
    """Capture a home's conversations, fill it up to this many entries, and open its page."""
    configure(home, 'embedding.provider = "none"\nservice.autostart = false\n')
    with Memory(home=home) as memory:
        memory.run()
        missing = max(0, entries - len(memory.list()))
        facts = home / "facts.json"
        facts.write_text(json.dumps([{"memory": message["text"]} for message in messages(missing)]))
        memory.import_file(facts)
        memory.run()
    client = TestClient(create_app(home, "token"), base_url="http://127.0.0.1")
    client.get("/?token=token")
    return client


def seconds_for(client: TestClient, path: str) -> float:
    """The CPU time of one request, which other work on the machine hardly changes."""
    start = time.process_time()
    client.get(path).raise_for_status()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="a scratch home that has the messages already; it is changed")
    given = parser.parse_args().home
    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder, "demo"))
        demo = prepare(Path(folder, "demo"), entries=0)
        if not given:
            write_history(Path(folder, "large"), MESSAGES)
        large = prepare(given or Path(folder, "large"), ENTRIES)
        for screen, path in PATHS.items():
            rounds = [(seconds_for(demo, path), seconds_for(large, path)) for _ in range(ROUNDS)]
            on_demo, on_large = map(median, zip(*rounds, strict=True))
            print(f"{screen}: {on_large / on_demo:.1f}x ({1000 * on_demo:.0f} ms, {1000 * on_large:.0f} ms)")


if __name__ == "__main__":
    main()
