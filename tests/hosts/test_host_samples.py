import shutil
import sqlite3
from contextlib import closing

import pytest
from support import SAMPLES

CURRENT, MARCH = SAMPLES / "openclaw-2026.9.6", SAMPLES / "openclaw-2026.3.24"


def load(home, agent, dump):
    path = home.write(f"agents/{agent}/agent/openclaw-agent.sqlite", "")
    with closing(sqlite3.connect(path)) as database:
        database.executescript((CURRENT / dump).read_text("utf-8"))
    return path


@pytest.fixture(params=["current", "march"])
def host(request, home):
    if request.param == "march":
        shutil.copytree(MARCH, home.root, dirs_exist_ok=True)
        return home
    load(home, "main", "main.sql")
    load(home, "python-expert", "python-expert.sql")
    shutil.copytree(CURRENT / "sessions", home.root / "agents/main/sessions")
    shutil.copytree(CURRENT / "workspace", home.workspace)
    shutil.copy(CURRENT / "models.json5", home.root)
    home.write("openclaw.json", (CURRENT / "openclaw.json").read_text().replace("~/.openclaw", str(home.root)))
    return home


def test_each_kind_reaches_its_file(host):
    host.cli("run", "--all")
    assert "PostgreSQL 16" in host.read("memory/facts.md")
    assert "pnpm" in host.read(".learnings/LEARNINGS.md")
    assert "connection refused" in (host.root / "automemory/suggestions/agent-main.md").read_text("utf-8")
    assert "先运行测试再部署" in host.read(".learnings/shared/best-practices.md")
    assert any("Redis" in line.text for line in host.memory().list("log")), "a deleted conversation is read too"


def test_wrappers_and_machine_prompts_are_not_logged(host):
    host.cli("run", "--all")
    logged = "\n".join(line.text for agent in ("main", "python-expert") for line in host.memory(agent).list("log"))
    for junk in ("untrusted metadata", "probe-memory", "HEARTBEAT", "heartbeat poll", "[cron:", "/compact", "UTC]"):
        assert junk not in logged


def test_a_second_run_changes_no_byte_even_without_our_state(host):
    host.cli("run", "--all")
    before = host.markdown()
    host.cli("run", "--all")
    assert host.markdown() == before
    for name in ("state", "index"):
        shutil.rmtree(host.root / "automemory" / name)
    host.cli("run", "--all")
    assert host.markdown() == before


def test_the_hosts_upgrade_captures_nothing_twice(home):
    shutil.copytree(MARCH, home.root, dirs_exist_ok=True)
    home.run()
    before = home.markdown()
    for path in (home.root / "agents/main/sessions").glob("*.jsonl"):
        path.unlink()
    load(home, "main", "main-migrated-from-march.sql")
    assert home.run().ok
    assert home.markdown() == before


def test_rows_in_the_write_ahead_log_are_read_while_the_gateway_writes(home):
    with closing(sqlite3.connect(load(home, "main", "main.sql"), isolation_level=None)) as gateway:
        gateway.execute("PRAGMA journal_mode = WAL")
        home.run()
        event = '{"type": "message", "id": "new", "message": {"role": "user", "content": "The quokka ships in June."}}'
        gateway.execute(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at) "
            "SELECT session_id, max(seq) + 1, ?, created_at FROM transcript_events",
            (event,),
        )
        gateway.execute("BEGIN IMMEDIATE")
        assert home.run().ok
    assert "quokka" in home.memory().search("quokka")[0].text


def test_an_unknown_schema_is_named_and_the_rest_goes_on(home):
    path = home.write("agents/main/agent/openclaw-agent.sqlite", "")
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE other (x)")
    home.say("The quokka ships in June.")
    assert "openclaw-agent.sqlite: unknown database schema" in home.cli("run", code=1).stdout
    assert home.memory().search("quokka")
