"""A line counts as injected only once the host has it."""

import json
import os
import socket
import subprocess

from automemory.remote.service_client import build_stamp, socket_path

KILN = "what is the kiln code?"


def event(home, name, **fields):
    return json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(home.root / "repo"), **fields})


def injected(home, name, **fields):
    return home.cli("hook", "claude-code", stdin=event(home, name, **fields)).stdout


def test_a_reply_that_could_not_be_written_comes_again(home):
    home.memory().store("The kiln code is 7431.")
    prompt = event(home, "UserPromptSubmit", prompt=KILN)
    reading, writing = os.pipe()
    os.close(reading)  # The host has stopped waiting.
    subprocess.run(home.command("hook", "claude-code"), input=prompt.encode(), stdout=writing, timeout=60)
    os.close(writing)
    assert "7431" in injected(home, "UserPromptSubmit", prompt=KILN)
    assert injected(home, "UserPromptSubmit", prompt=KILN) == ""


def test_an_answer_of_the_service_that_nobody_read_comes_again(home):
    home.memory().store("The kiln code is 7431.")
    home.cli("service", "start")
    request = {
        "build": build_stamp(),
        "home": os.path.realpath(home.root),
        "environ": dict(os.environ),
        "method": "recall",
        "caller": {"session": "s"},
        "arguments": {"prompt": KILN},
    }
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(socket_path(str(home.root)))
        client.sendall(json.dumps(request).encode() + b"\n")
        assert b"7431" in client.makefile("rb").read()
    assert "7431" in home.cli("recall", "--session", "s", KILN).stdout
    assert home.cli("recall", "--session", "s", KILN).stdout == ""


def test_a_line_that_was_cut_for_the_host_comes_later(home):
    home.configure("recall.limit = 40\nrecall.max_chars = 30000\nrecall.threshold = 0.0")
    memory = home.memory()
    for shelf in range(24):
        filler = " ".join(f"pot{shelf}x{number}" for number in range(60))
        memory.store(f"Kiln shelf code {shelf}: {filler}")
    ids = {entry.id for entry in memory.list()}
    replies = [injected(home, "UserPromptSubmit", prompt="kiln shelf code") for _ in range(2)]
    first, second = ({entry_id for entry_id in ids if entry_id in reply} for reply in replies)
    assert 0 < len(first) < len(ids)
    assert second == ids - first


def test_an_entry_of_the_brief_is_not_recalled_again_until_a_reset(home):
    home.memory().store("The kiln code is 7431.")
    assert "7431" in injected(home, "SessionStart", source="startup")
    assert injected(home, "UserPromptSubmit", prompt=KILN) == ""
    assert "7431" in injected(home, "SessionStart", source="compact")
