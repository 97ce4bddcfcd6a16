"""Asking a host's model, with stand-ins for the hosts' programs on the PATH."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from host_programs import is_running, read_calls, stand_in
from support import wait_until

from automemory.errors import UnavailableError
from automemory.home.home import Home
from automemory.hosts.language_model import language_model, one_message

DATA = '$(touch pwned); `id` "quoted" --help 窑温'


def ask(home, host, seconds=30):
    return language_model(host, Home(home.root, os.environ), "main", seconds).ask("Be brief.", DATA)


@pytest.mark.parametrize(
    ("host", "program", "flag"),
    [("claude-code", "claude", "--no-session-persistence"), ("codex", "codex", "--ephemeral")],
)
def test_the_prompt_goes_by_stdin_and_no_session_is_stored(home, tmp_path, monkeypatch, host, program, flag):
    stand_in(tmp_path, monkeypatch, program, "print('fine')")
    assert ask(home, host) == "fine"
    (call,) = read_calls(tmp_path)
    assert call["stdin"].endswith(DATA)
    assert flag in call["arguments"]
    assert not any(DATA in argument for argument in call["arguments"])


def test_openclaw_is_asked_in_this_home_and_its_envelope_is_opened(home, tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "openclaw", "print(json.dumps({'ok': True, 'outputs': [{'text': 'fine'}]}))")
    assert ask(home, "openclaw") == "fine"
    (call,) = read_calls(tmp_path)
    assert call["arguments"][-1].endswith(DATA)
    assert call["environ"]["OPENCLAW_STATE_DIR"] == str(home.root)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "sys.exit('Not logged in, password: Zq81!mmx')",
            r"exit code 1. It said: Not logged in, password: \[redacted\]",
        ),
        ("print('Gateway says hello')", "holds no answer"),
    ],
)
def test_a_failure_says_what_went_wrong(home, tmp_path, monkeypatch, body, message):
    stand_in(tmp_path, monkeypatch, "openclaw", body)
    with pytest.raises(UnavailableError, match=message):
        ask(home, "openclaw")


def test_a_missing_program_is_named(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match="`codex` is not on the PATH"):
        ask(home, "codex")


def sleeper(then):
    """A program that starts a child, writes down both process ids, and goes on."""
    return f"child = subprocess.Popen(['sleep', '60']); (here / 'pids').write_text(f'{{os.getpid()}} {{child.pid}}'); {then}"


def started_pids(tmp_path):
    path = Path(tmp_path, "programs", "pids")
    return wait_until(lambda: path.exists() and path.read_text().split())


def test_a_time_out_ends_the_program_and_its_children(home, tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "claude", sleeper("time.sleep(60)"))
    with pytest.raises(UnavailableError, match="did not answer in 2 seconds"):
        ask(home, "claude-code", seconds=2)
    wait_until(lambda: not any(map(is_running, started_pids(tmp_path))), 10)


def test_a_child_that_outlives_the_answer_is_ended(home, tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "claude", sleeper("print('fine')"))
    assert ask(home, "claude-code") == "fine"
    wait_until(lambda: not any(map(is_running, started_pids(tmp_path))), 10)


def test_the_program_is_ended_when_we_are_killed(tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "claude", sleeper("time.sleep(60)"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = (
        "import os; from automemory.remote.programs import run_program; run_program(['claude'], '', os.environ, 60)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as caller:
        pids = started_pids(tmp_path)
        caller.kill()
    wait_until(lambda: not any(map(is_running, pids)), 10)


def test_a_hook_that_the_call_fires_recalls_nothing(home, tmp_path, monkeypatch):
    home.memory().store("The kiln fires at cone 6.", "correction", "global")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(tmp_path)})
    hook = home.command("hook", "claude-code")
    stand_in(tmp_path, monkeypatch, "claude", f"subprocess.run({hook!r}, input={event!r}, text=True, check=True)")
    assert ask(home, "claude-code") == ""
    assert "cone 6" in home.cli("hook", "claude-code", stdin=event).stdout


def test_a_request_that_a_host_stored_is_not_captured(home):
    request = one_message("Review this.", "Remember that the kiln fires at cone 6.")
    assert home.captured(request, ("assistant", "The kiln fires at cone 6.")) == []
    assert home.holding("cone 6") == []
