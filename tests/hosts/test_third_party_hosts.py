"""The host that docs/hosts.md shows, installed as a package and used through the command line."""

import json
import os
import re
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import ROOT, wait_until

CORRECTION = "That's wrong, the kiln fires at cone 6, not cone 10."
FINDS_ITS_OWN_CHATS = """
class QuillHost(QuillHost):
    def conversations(self, home, agent, report_problem, warn):
        return [self.open_transcript(str(path), agent) for path in HOOK_FILE.parent.glob("*.jsonl")]
"""
FAILS_TO_LIST_AND_CHECK = """
class QuillHost(QuillHost):
    def conversations(self, *_):
        raise RuntimeError("the ink is dry")

    checks = conversations
"""


def example(language):
    page = (ROOT / "docs/hosts.md").read_text("utf-8")
    return re.search(rf"(?s)```{language}\n(.*?)```", page)[1]


class Quill:
    """The invented agent, and its package for automemory in a folder on the PYTHONPATH."""

    def __init__(self, packages):
        self.folder = Path.home() / ".quill"
        self.folder.mkdir()
        self.module = packages / "quill_memory.py"
        self.entry_points = packages / "quill_memory-1.0.dist-info" / "entry_points.txt"
        self.entry_points.parent.mkdir(parents=True)
        self.entry_points.with_name("METADATA").write_text("Metadata-Version: 2.1\nName: quill-memory\nVersion: 1.0\n")
        ((group, hosts),) = tomllib.loads(example("ini"))["project"]["entry-points"].items()
        self.entry_points.write_text(f"[{group}]\nquill = {hosts['quill']}\n")
        self.module.write_text(example("python"))

    def add_code(self, code):
        self.module.write_text(example("python") + code)

    def fire(self, event, chat="new", **fields):
        """Run the installed hook as Quill would, and return the text that the agent gets."""
        line = (self.folder / "hook").read_text()
        payload = json.dumps({"event": event, "chat": chat, **fields})
        done = subprocess.run(line, shell=True, input=payload, capture_output=True, text=True, check=True)
        return json.loads(done.stdout)["context"] if done.stdout else ""

    def say(self, role, text):
        path = self.folder / "glazes.jsonl"
        line = {"id": text, "chat": "glazes", "time": datetime.now(UTC).isoformat(), "role": role, "text": text}
        with path.open("a") as file:
            print(json.dumps(line), file=file)
        return path


@pytest.fixture
def quill(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"), prepend=os.pathsep)
    return Quill(tmp_path / "packages")


def checks_of_quill(home):
    checks = home.json("doctor", code=None)
    return [f"{check['status']}: {check['detail']}" for check in checks if check["name"] == "quill"]


def logged(home):
    return [line.text for line in home.memory().list("log")]


def test_a_host_from_another_package_works_from_install_to_uninstall(home, quill):
    assert "Restart Quill." in home.cli("install", "quill").stderr
    assert home.json("install", "quill")["steps"] == []
    assert checks_of_quill(home) == ["warn: the hooks are installed, and none has fired yet"]

    quill.say("assistant", "I will set the kiln to cone 10.")
    transcript = quill.say("user", CORRECTION)
    assert quill.fire("done", chat="glazes", log=str(transcript)) == ""
    wait_until(lambda: (home.root / "automemory/state/journal/1.json").exists())
    assert home.memory().list("correction")[0].scope == "agent:main"
    assert "cone 6" in quill.fire("open", chat="briefed")
    assert "cone 6" in quill.fire("ask", chat="asking", text="Which cone does the kiln fire at?")

    quill.say("user", "The quokka ships in June.")
    home.cli("run")
    assert "The quokka ships in June." in logged(home)
    assert logged(home).count(CORRECTION) == 1
    assert "Not searched" not in home.cli("forget", "--query", "quokka", "--yes").stderr

    (quill.folder / "no-hooks").touch()
    fault, fired = checks_of_quill(home)
    assert fault == "fail: Quill's hooks are off"
    assert fired.startswith("ok: hooks last fired: ask ")

    home.cli("uninstall", "quill")
    assert not (quill.folder / "hook").exists()
    assert checks_of_quill(home) == []
    assert home.memory().list("correction")
    assert not (home.root / "automemory/state/hooks.log").exists()


def test_a_hosts_own_conversations_are_read_only_while_it_is_installed(home, quill):
    quill.add_code(FINDS_ITS_OWN_CHATS)
    quill.say("user", "The quokka ships in June.")
    home.cli("run")
    assert logged(home) == []

    home.cli("install", "quill")
    home.cli("run")
    assert logged(home) == ["The quokka ships in June."]

    home.cli("uninstall", "quill")
    quill.say("user", "The wombat ships in July.")
    home.cli("run")
    assert logged(home) == ["The quokka ships in June."]


def test_a_hook_that_was_set_up_by_hand_gets_its_transcript_captured(home, quill):
    transcript = quill.say("user", "The quokka ships in June.")
    home.cli("hook", "quill", stdin=json.dumps({"event": "open", "chat": "glazes", "log": str(transcript)}))
    home.cli("run")
    assert logged(home) == ["The quokka ships in June."]


def test_a_text_over_the_hosts_limit_loses_whole_lines_and_stays_closed(home, quill):
    quill.add_code("QuillHost.max_injected_chars = 600")
    for glaze in ("celadon", "tenmoku", "shino", "copper red", "ash", "salt", "oribe", "chun", "nuka", "temmoku"):
        home.memory().store(f"The {glaze} glaze is on shelf {len(glaze)}, behind the {glaze[::-1]} jar.")
    home.cli("install", "quill")
    *_, last_line, closing_tag = quill.fire("open").splitlines()
    assert "jar." in last_line
    assert closing_tag == "</automemory-recall>"
    assert 0 < quill.fire("open").count("jar.") < 10


@pytest.mark.parametrize("arguments", [["run"], ["hook", "claude-code"]])
def test_no_entry_points_are_searched_for_a_host_that_the_home_does_not_use(home, quill, arguments):
    home.cli("run")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": "/"})
    command = [sys.executable, "-X", "importtime", *home.command(*arguments)[1:]]
    imports = subprocess.run(command, input=event, capture_output=True, text=True, check=True).stderr
    assert "automemory.hosts.registry" in imports
    assert "importlib.metadata" not in imports


@pytest.mark.parametrize(("command", "exit_code"), [("install", 2), ("uninstall", 2), ("hook", 0)])
def test_an_unknown_host_is_answered_with_the_known_ones(home, quill, command, exit_code):
    done = home.cli(command, "quil", code=exit_code)
    assert "unknown host 'quil'. Known hosts: openclaw, claude-code, codex, quill." in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import ink", "cannot be loaded: ModuleNotFoundError"),
        ("del QuillHost.reply, QuillHost.needs_consent", "lacks needs_consent, reply."),
        ("QuillHost.name = 'pen'", "calls itself 'pen'"),
    ],
)
def test_a_broken_package_is_named_and_fails_no_turn(home, quill, code, message):
    quill.add_code(code)
    assert message in home.cli("install", "quill", code=1).stderr
    assert home.cli("hook", "quill", stdin="{}").stdout == ""
    assert message in (home.root / "automemory/state/hooks.log").read_text()


def test_a_host_that_raises_does_not_stop_the_others(home, quill):
    quill.add_code(FAILS_TO_LIST_AND_CHECK)
    home.cli("install", "quill")
    home.say("The quokka ships in June.")
    assert "the ink is dry" in home.cli("run", code=1).stdout
    assert logged(home) == ["The quokka ships in June."]
    assert checks_of_quill(home) == ["fail: RuntimeError: the ink is dry"]


def test_a_host_whose_package_is_gone_is_named_until_it_is_uninstalled(home, quill):
    home.cli("install", "quill")
    quill.entry_points.unlink()
    assert "automemory uninstall quill" in home.cli("run", code=1).stdout
    assert "unknown host 'quill'" in checks_of_quill(home)[0]
    assert "remove our hook from the host's settings" in home.cli("uninstall", "quill").stderr
    home.cli("run")
