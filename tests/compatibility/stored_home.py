"""The user's folder that release 1 wrote, and the ways to run automemory in it.

The scripts beside this file run it against release 1 too, so it needs neither pytest nor anything internal.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

SAMPLE = Path(__file__).parent.parent / "samples" / "release-1-connected"
STORED_OWNER = "/home/owner"
STORED_PYTHON = "/opt/automemory/bin/python"
PROJECT_FOLDER = "/srv/kiln"  # only named, never opened: a project's id is a checksum of its path
TRANSCRIPTS = {
    "openclaw": ".openclaw/agents/main/sessions/glazes.jsonl",
    "openclaw, earlier": ".openclaw/agents/main/sessions/clay.jsonl",
    "claude-code": ".claude/projects/kiln/sensors.jsonl",
    "codex": ".codex/sessions/timers.jsonl",
}
TRANSCRIPT_MTIME = 1_797_000_000  # cursors hold it, and git does not
HOOK_FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
PATIENCE_SECONDS = 60
POLL_SECONDS = 0.05


def read_json(path):
    return json.loads(path.read_bytes())


def default_home():
    return Path.home() / ".openclaw"


def unpack(owner):
    """Copies the stored folder to `owner`, as if release 1 had been installed there with this Python."""
    stored = SAMPLE / "owner"
    for source in filter(Path.is_file, stored.rglob("*")):
        content = source.read_bytes()
        content = content.replace(STORED_OWNER.encode(), bytes(owner))
        content = content.replace(STORED_PYTHON.encode(), sys.executable.encode())
        target = owner / source.relative_to(stored)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    date_transcripts(owner)


def date_transcripts(owner, mtime=TRANSCRIPT_MTIME):
    for name in TRANSCRIPTS.values():
        os.utime(owner / name, (mtime, mtime))


def path_with_openclaw(folder):
    """A PATH on which `openclaw` is the stand-in."""
    stand_in = shlex.join([sys.executable, str(Path(__file__).with_name("openclaw_stand_in.py"))])
    folder.mkdir()
    program = folder / "openclaw"
    program.write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
    program.chmod(0o700)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def isolate(owner):
    """For the scripts: nothing of the real user's folder or settings is seen from here on."""
    path = path_with_openclaw(owner.parent / "bin")
    os.environ.clear()
    os.environ.update(HOME=str(owner), PATH=path, TZ="UTC")
    time.tzset()


def command_line(*arguments):
    return [sys.executable, "-P", "-m", "automemory", *map(str, arguments)]


def output_of(command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def automemory(*arguments, stdin=""):
    return output_of(command_line(*arguments), stdin)


def hook_event(host, name, **fields):
    """What Claude Code or Codex sends to a hook."""
    transcript = Path.home() / TRANSCRIPTS[host]
    event = {"hook_event_name": name, "session_id": "new", "cwd": PROJECT_FOLDER, "transcript_path": str(transcript)}
    return json.dumps(event | fields)


@contextmanager
def running_hub():
    """Serves the default home on loopback, and gives the URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command_line("hub", "serve", "--port", port)) as hub:
        try:
            _wait_for(hub, url)
            yield url
        finally:
            hub.terminate()


def _wait_for(hub, url):
    deadline = time.monotonic() + PATIENCE_SECONDS
    with httpx.Client(trust_env=False) as client:
        while hub.poll() is None and time.monotonic() < deadline:
            try:
                client.get(f"{url}/health")
                return
            except httpx.TransportError:
                time.sleep(POLL_SECONDS)
    raise AssertionError("the hub did not start")
