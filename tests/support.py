"""What the tests of every package share: a home on disk, the samples, and ways to wait."""

import json
import os
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from automemory import Memory
from automemory.embedding.models import MINILM

ROOT = Path(__file__).parent.parent
SAMPLES = Path(__file__).parent / "samples"
# A mirror may refuse the default model, so whatever a test embeds, it embeds with MiniLM.
WITH_MINILM = {"AUTOMEMORY_EMBEDDING__MODEL": MINILM}
# Dies just before its nth write, rename or flush, so that the kills land where the files change.
DYING = """
import os, signal, sys
from automemory.cli import main

steps_left = int(sys.argv.pop(1))
real_fsync = os.fsync

def step():
    global steps_left
    steps_left -= 1
    if not steps_left:
        os.kill(os.getpid(), signal.SIGKILL)

def on_audit_event(event, arguments):
    if event == "os.rename" or (event == "open" and arguments[2] & os.O_CREAT):
        step()

def fsync(file):
    step()
    real_fsync(file)

sys.addaudithook(on_audit_event)
os.fsync = fsync
main()
"""


class Home:
    """A home on disk, with a host that writes transcripts into it."""

    def __init__(self, root):
        self.root, self.workspace = root, root / "workspace"
        self.messages = root / "automemory/messages/agent/main"
        self._events = 0
        self.configure()

    def configure(self, text="", model=False):
        lines = [] if "embedding" in text else ['embedding.provider = "none"']
        if model:
            lines = [f'embedding.model = "{MINILM}"']
        lines += ["" if "service" in text else "service.autostart = false", text]
        self.write("automemory/config.toml", "\n".join(lines))

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def read(self, name):
        return (self.workspace / name).read_bytes().decode()

    def say(self, *turns, session="s1", agent="main", at=None):
        """Each turn is ("user" | "assistant", text), or ("ran" | "failed", command, output). A bare text is the user's."""
        path = self.root / "agents" / agent / "sessions" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        events = [] if path.exists() else [{"type": "session", "version": 3, "id": session}]
        for turn in turns:
            role, *texts = ("user", turn) if isinstance(turn, str) else turn
            extra = texts.pop() if isinstance(texts[-1], dict) else {}
            self._events += 1
            messages = [{"role": role, "content": [{"type": "text", "text": texts[-1]}], **extra}]
            if role in ("ran", "failed"):
                call = {
                    "type": "toolCall",
                    "id": f"c{self._events}",
                    "name": "exec",
                    "arguments": {"command": texts[0]},
                }
                result = {
                    "role": "toolResult",
                    "toolCallId": call["id"],
                    "toolName": "exec",
                    "details": {"exitCode": int(role == "failed")},
                }
                messages = [{"role": "assistant", "content": [call]}, messages[0] | result]
            stamp = (at or datetime.now(UTC)) + timedelta(milliseconds=self._events)
            events += [
                {"type": "message", "id": f"e{self._events}-{n}", "timestamp": stamp.isoformat(), "message": m}
                for n, m in enumerate(messages)
            ]
        with path.open("a", encoding="utf-8") as file:
            file.write("".join(json.dumps(event) + "\n" for event in events))
        return path

    def memory(self, agent="main", **caller):
        return Memory(agent, self.root, **caller)

    def run(self, agent="main", **options):
        with self.memory(agent) as memory:
            return memory.run(**options)

    def captured(self, *turns, **where):
        """The entries after these turns, as (kind, first line), without the shared copies of errors."""
        self.say(*turns, **where)
        assert self.run().ok
        return [
            (r.kind, r.text.partition("\n")[0])
            for r in self.memory().list()
            if (r.kind, r.scope) != ("error", "global")
        ]

    def command(self, *arguments):
        return [sys.executable, "-m", "automemory", "--home", str(self.root), *map(str, arguments)]

    def cli(self, *arguments, stdin="", code=0, env=None):
        done = subprocess.run(
            self.command(*arguments),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def markdown(self):
        return {str(path.relative_to(self.root)): path.read_bytes() for path in self.root.rglob("*.md")}

    def holding(self, text):
        """The files of ours that hold these bytes, in any letter case."""
        paths = [
            path for path in self.root.rglob("*") if path.is_file() and path.relative_to(self.root).parts[0] != "agents"
        ]
        return [
            str(path.relative_to(self.root)) for path in paths if text.lower().encode() in path.read_bytes().lower()
        ]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return result


def days_ago(count):
    return datetime.now(UTC) - timedelta(count)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def unprivileged():
    """Root ignores file modes, unless it gives that right up."""
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
