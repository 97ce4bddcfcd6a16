"""A home that release 1 wrote opens whole. `write_home.py` tells what happened in it."""

import json
import shutil
from collections import Counter
from pathlib import Path

import httpx
import pytest
import stored_home
from stored_home import HOOK_FILES, PROJECT_FOLDER, TRANSCRIPTS, automemory, output_of, read_json

from automemory import Memory

EXPECTED = read_json(stored_home.SAMPLE / "expected.json")
RECORDS = EXPECTED["records"]
FORGOTTEN = EXPECTED["forgotten"]
EVERY_HIT = 50
NEW_MESSAGE = "We decided to move the firing to Thursdays."


@pytest.fixture(autouse=True)
def owner(_isolated, zone, tmp_path, monkeypatch):
    """The user's folder, as release 1 left it."""
    zone("UTC")  # a log line holds a local time
    monkeypatch.setenv("PATH", stored_home.path_with_openclaw(tmp_path / "bin"))
    stored_home.unpack(Path.home())
    return Path.home()


@pytest.fixture(params=["cursors current", "transcripts touched", "cursors deleted"])
def cursors(request, owner):
    """The three ways in which a run can meet transcripts that release 1 has read."""
    if request.param == "transcripts touched":
        stored_home.date_transcripts(owner, stored_home.TRANSCRIPT_MTIME + 1)
    if request.param == "cursors deleted":
        shutil.rmtree(owner / ".openclaw/automemory/state/cursors")


def opened(home=None):
    return Memory(home=home, project=PROJECT_FOLDER)


def run(home=None):
    with opened(home) as memory:
        assert memory.run().ok


def listed(home=None):
    with opened(home) as memory:
        return memory.list(archived=True) + memory.list("log", archived=True)


def found(query, home=None):
    with opened(home) as memory:
        return memory.search(query, EVERY_HIT)


def assert_every_record_is_there_once(home=None):
    records = listed(home)
    by_id = {record.id: record for record in records}
    copies = Counter((record.kind, record.text) for record in records)
    for stored in RECORDS:
        record = by_id[stored["id"]]
        assert {name: getattr(record, name) for name in stored} == stored
        assert copies[record.kind, record.text] == 1, record.text


def assert_nothing_forgotten_is_back(home):
    assert [record.text for record in listed(home) + found(FORGOTTEN, home) if FORGOTTEN in record.text] == []
    ours = [path for path in home.rglob("*") if path.is_file() and not path.is_relative_to(home / "agents")]
    assert [path for path in ours if FORGOTTEN.encode() in path.read_bytes()] == []


def hub_search(url, key, query):
    headers = {"Authorization": f"Bearer {key}"}
    body = {"query": query, "limit": EVERY_HIT}
    return httpx.post(f"{url}/v2/conversation/search", json=body, headers=headers, trust_env=False)


def texts_in(reply):
    return [message["content"] for message in reply.json()["data"]["messages"]]


def hook_commands(host):
    """By event, in the order of the file."""
    events = read_json(Path.home() / HOOK_FILES[host])["hooks"]
    return {name: [hook["command"] for group in groups for hook in group["hooks"]] for name, groups in events.items()}


def test_entries_and_messages_are_listed_as_they_were_stored():
    assert_every_record_is_there_once()


def test_entries_and_messages_are_found():
    for stored in RECORDS:
        first_line = stored["text"].splitlines()[0]
        assert any(first_line in hit.text for hit in found(first_line)), first_line


def test_undo_reverses_an_edit_and_then_an_addition():
    with opened() as memory:
        edit, addition, *_ = memory.journal()

        memory.undo(edit.id)
        invoices = [record.text for record in memory.list() if "Invoices" in record.text]
        assert invoices == ["Invoices go out on the 3rd."]

        memory.undo(addition.id)
        assert [record for record in memory.list() if "Invoices" in record.text] == []


def test_a_run_captures_nothing_twice(cursors):
    run()

    assert_every_record_is_there_once()


def test_a_run_brings_back_nothing_forgotten(cursors, owner):
    run()

    assert_nothing_forgotten_is_back(owner / ".openclaw")


def test_a_conversation_goes_on_where_release_1_stopped_reading(owner):
    transcript = owner / TRANSCRIPTS["claude-code"]
    first_event = json.loads(transcript.read_bytes().splitlines()[0])
    event = first_event | {"uuid": "new", "message": {"role": "user", "content": NEW_MESSAGE}}
    with transcript.open("a") as file:
        file.write(json.dumps(event) + "\n")

    run()

    assert NEW_MESSAGE in [hit.text for hit in found("firing Thursdays")]
    assert_every_record_is_there_once()


def test_the_waiting_batch_is_sent(owner, monkeypatch):
    shutil.rmtree(owner / ".openclaw/agents")  # so that only the outbox can bring the message
    waiting = "Which cone does the celadon glaze need?"
    with stored_home.running_hub() as url:
        monkeypatch.setenv("AUTOMEMORY_TEAM__URL", url)
        before = hub_search(url, EXPECTED["hub_key"], waiting)
        run()
        after = hub_search(url, EXPECTED["hub_key"], waiting)

    assert texts_in(before).count(waiting) == 0
    assert texts_in(after).count(waiting) == 1


def test_an_old_key_opens_the_hub_and_its_teams_memory():
    with stored_home.running_hub() as url:
        with_old_key = hub_search(url, EXPECTED["hub_key"], "stoneware")
        with_wrong_key = hub_search(url, "amk-wrong", "stoneware")

    assert "We decided to buy stoneware from Halvorsen." in texts_in(with_old_key)
    assert with_wrong_key.status_code == httpx.codes.UNAUTHORIZED


def test_the_export_imports_into_a_new_home(owner, home):
    home.cli("import", owner / "export.json")

    assert_every_record_is_there_once(home.root)


def test_what_was_forgotten_stays_so_in_a_home_made_from_the_export(owner, home):
    home.cli("import", owner / "export.json")
    shutil.copytree(owner / ".openclaw/agents", home.root / "agents")

    run(home.root)

    assert_nothing_forgotten_is_back(home.root)


@pytest.mark.parametrize("host", HOOK_FILES)
def test_the_installed_hook_still_gives_the_projects_memory(host):
    (command,) = hook_commands(host)["SessionStart"]

    printed = output_of(["sh", "-c", command], stored_home.hook_event(host, "SessionStart"))

    assert "belt slips" in json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", HOOK_FILES)
def test_install_adds_no_second_hook(host):
    before = hook_commands(host)

    automemory("install", host)

    after = hook_commands(host)
    for event, commands in before.items():
        assert len(after[event]) == len(commands), after[event]


@pytest.mark.parametrize("host", HOOK_FILES)
def test_uninstall_removes_our_hooks_and_keeps_the_users(host):
    automemory("uninstall", host)

    assert hook_commands(host) == {"Stop": ["echo done"]}


def call_as_the_openclaw_plugin(hook, event):
    config = read_json(Path.home() / ".openclaw/openclaw.json")
    command = config["plugins"]["entries"]["automemory"]["config"]["command"]
    context = {"agentId": "main", "sessionKey": "agent:main:main", "sessionId": "new", "senderIsOwner": True}
    payload = {"hook": hook, "event": event, "ctx": context, "capture": True}
    return json.loads(output_of([*command, "hook", "openclaw"], json.dumps(payload)))


def test_the_installed_openclaw_plugin_still_gets_memory_before_a_prompt():
    reply = call_as_the_openclaw_plugin("before_prompt_build", {"prompt": "Which cone does celadon fire at?"})

    assert "cone 10" in reply["prependContext"]


def test_the_installed_openclaw_plugin_can_still_call_a_tool():
    reply = call_as_the_openclaw_plugin("tool", {"name": "automemory_search", "params": {"query": "stoneware"}})

    assert "Halvorsen" in reply["text"]


def test_the_installed_openclaw_job_still_runs_the_routine(home):
    (job,) = read_json(Path.home() / ".openclaw/jobs.json").values()
    transcript = home.say(NEW_MESSAGE)
    shutil.copy(transcript, Path.home() / ".openclaw/agents/main/sessions")

    output_of(job["argv"])

    assert NEW_MESSAGE in [hit.text for hit in found("firing Thursdays")]


def test_install_adds_no_second_openclaw_plugin_or_job(owner):
    automemory("install", "openclaw", "--yes")

    plugins = read_json(owner / ".openclaw/openclaw.json")["plugins"]
    assert plugins["allow"] == ["weather", "automemory"]
    assert len(plugins["load"]["paths"]) == 1
    assert len(read_json(owner / ".openclaw/jobs.json")) == 1


def test_uninstall_removes_the_openclaw_plugin_and_job_and_keeps_the_users(owner):
    automemory("uninstall", "openclaw", "--yes")

    config = owner / ".openclaw/openclaw.json"
    assert "automemory" not in config.read_text()
    assert read_json(config)["plugins"]["allow"] == ["weather"]
    assert read_json(owner / ".openclaw/jobs.json") == {}
    assert not (owner / ".openclaw/automemory/openclaw-plugin").exists()
