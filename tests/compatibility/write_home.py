"""Wrote `tests/samples/release-1-connected`: a user's folder with three hosts, a team and a hub.

Every later release must open that sample, so it is never regenerated. To see how it came about, move it aside and run
this with the Python of an install of release 1 (commit fd1d9b6):

    /path/to/release-1/bin/python tests/compatibility/write_home.py

The conversations are invented, and the hub key opens nothing but the sample. OpenClaw's own two files were written by
`openclaw_stand_in.py`, on release 1's commands.
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import stored_home
from stored_home import HOOK_FILES, SAMPLE, TRANSCRIPTS, automemory

from automemory import Memory

CONFIG = """\
embedding.provider = "none"
service.autostart = false
recall.deadline_seconds = 60
team.recall = false
"""
OWN_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo done"}]}]}}
OWN_OPENCLAW = {"agents": {"entries": {"main": {}}}, "plugins": {"allow": ["weather"]}, "tools": {"profile": "coding"}}
EARLIER = datetime(2026, 10, 5, 12, tzinfo=UTC)
LATER = datetime(2026, 12, 10, 12, tzinfo=UTC)
CLAY = ["We decided to buy stoneware from Halvorsen.", "Noted. Halvorsen delivers on Mondays."]
GLAZES = [
    "Which cone does the celadon glaze need?",
    "The celadon glaze fires at cone 6.",
    "No, the celadon glaze fires at cone 10, not cone 6.",
    "Understood: cone 10 for celadon.",
    "Remember that the spare key is under the zanzibar planter.",
    "I will keep that in mind.",
    "记住，釉料都放在二号仓库。",
    "好的，已经记下了。",
]
SENSORS = [
    "We decided to read the thermocouple every five seconds.",
    "The polling loop is changed.",
    "Remember that my locker is in the zanzibar wing.",
    "I have made a note of it.",
]
TIMERS = ["Remember that the cooling timer runs for nine hours.", "The timer is set accordingly."]
FORGOTTEN = "zanzibar"


def write(name, text):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def openclaw_event(session, id, role, text):
    return {"type": "message", "id": id, "message": {"role": role, "content": [{"type": "text", "text": text}]}}


def claude_code_event(session, id, role, text):
    return {"type": role, "sessionId": session, "uuid": id, "message": {"role": role, "content": text}}


def codex_event(session, id, role, text):
    kind = "UserMessage" if role == "user" else "AgentMessage"
    item = {"type": kind, "id": id, "content": [{"type": "text", "text": text}]}
    return {"type": "event_msg", "payload": {"type": "item_completed", "thread_id": session, "item": item}}


def write_transcript(name, event_of, texts, start):
    """The user and the assistant speak in turn, a minute apart."""
    path = TRANSCRIPTS[name]
    session = Path(path).stem
    events = [{"type": "session", "version": 3, "id": session}] if event_of is openclaw_event else []
    for number, text in enumerate(texts):
        role = "assistant" if number % 2 else "user"
        time = start + timedelta(minutes=number)
        events.append(event_of(session, f"e{number}", role, text) | {"timestamp": time.isoformat()})
    write(path, "".join(json.dumps(event) + "\n" for event in events))


def connect_hosts():
    write(".openclaw/automemory/config.toml", CONFIG)
    write(".openclaw/openclaw.json", json.dumps(OWN_OPENCLAW))
    automemory("init")
    automemory("install", "openclaw", "--yes")
    for host, name in HOOK_FILES.items():
        write(name, json.dumps(OWN_HOOKS))
        automemory("install", host)


def talk():
    """The hub takes the earlier conversation. It is down for the later one, which stays in the outbox."""
    key = automemory("hub", "key", "add", "--team", "potters", "--agent", "laptop").strip()
    write(".openclaw/automemory/config.toml", f'{CONFIG}team.key = "{key}"\n')
    write_transcript("openclaw, earlier", openclaw_event, CLAY, EARLIER)
    with stored_home.running_hub() as url:
        os.environ["AUTOMEMORY_TEAM__URL"] = url
        automemory("run")
    write_transcript("openclaw", openclaw_event, GLAZES, LATER)
    write_transcript("claude-code", claude_code_event, SENSORS, LATER)
    write_transcript("codex", codex_event, TIMERS, LATER)
    stored_home.date_transcripts(Path.home())
    for host in HOOK_FILES:
        automemory("hook", host, stdin=stored_home.hook_event(host, "SessionStart"))
    automemory("run")
    return key


def manage():
    """Returns the records that the home ends with."""
    with Memory(project=stored_home.PROJECT_FOLDER) as memory:
        assert memory.forget(query=FORGOTTEN)
        memory.store("The wheel's belt slips under load.", "error", priority="high")
        memory.store("Wedge the clay before throwing.", "practice", "global")
        invoices = memory.store("Invoices go out on the 3rd.")
        memory.update(invoices.id, "Invoices go out on the 5th.")
        records = memory.list(archived=True) + memory.list("log", archived=True)
    fields = ("id", "kind", "scope", "text", "time", "session", "priority", "status", "count", "speaker")
    return [{name: getattr(record, name) for name in fields} for record in records]


def pack(owner):
    """Leaves out the index, which is rebuilt, and the empty lock files."""
    for index in list(owner.glob("**/automemory/index")):
        shutil.rmtree(index)
    for source in filter(Path.is_file, owner.rglob("*")):
        if source.suffix == ".lock":
            continue
        content = source.read_bytes()
        content = content.replace(bytes(owner), stored_home.STORED_OWNER.encode())
        content = content.replace(sys.executable.encode(), stored_home.STORED_PYTHON.encode())
        target = SAMPLE / "owner" / source.relative_to(owner)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)


def main():
    SAMPLE.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        owner = Path(folder) / "owner"
        stored_home.isolate(owner)
        connect_hosts()
        key = talk()
        records = manage()
        automemory("export", owner / "export.json", "--all")
        pack(owner)
    expected = {"hub_key": key, "forgotten": FORGOTTEN, "records": records}
    (SAMPLE / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
