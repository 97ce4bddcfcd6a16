"""Stand-ins for the programs through which a host's model is asked."""

import json
import os
import subprocess
import sys

_START = """import json, os, pathlib, subprocess, sys, time
here = pathlib.Path(__file__).parent
call = {"arguments": sys.argv[1:], "stdin": sys.stdin.read(), "environ": dict(os.environ), "pid": os.getpid()}
with (here / "calls.jsonl").open("a") as file:
    print(json.dumps(call), file=file)
"""


def stand_in(tmp_path, monkeypatch, name, body):
    """Put a program on the PATH that writes down how it was called, and then runs the Python in `body`."""
    path = tmp_path / "programs" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable}\n{_START}{body}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")


def read_calls(tmp_path):
    path = tmp_path / "programs" / "calls.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def is_running(pid):
    """A process that has ended, and only waits to be collected, does not count."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
