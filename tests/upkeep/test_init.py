import os
import subprocess
from datetime import datetime

import pytest

from automemory.home.home import Home

OLD_ERROR = "\n## [ERR-202604021530]\n\n**Logged**: 2026-04-02T15:30:11.204518\n**Priority**: high\n**Status**: pending\n\n### Context\n夜间备份失败，没有写入权限\n\n---\n"


@pytest.mark.parametrize(
    ("config", "places"),
    [
        ("{agents: {list: [{id: 'main', default: true}, {id: 'b'},]}} // March", ["workspace", "workspace-b"]),
        ("{agents: {ownership: 'explicit', entries: {main: {}, b: {}}}}", ["workspace-main", "workspace-b"]),
        ("\ufeff{agents: {$include: './agents.json5'}}", ["w", "own"]),
    ],
)
def test_init_finds_each_agents_workspace(home, config, places):
    home.write("agents.json5", "{defaults: {workspace: 'w'}, entries: {main: {default: true}, b: {workspace: 'own'}}}")
    home.write("openclaw.json", config)
    assert home.json("init")["agents"] == ["main", "b"]
    assert [Home(home.root, {}).workspace(agent) for agent in ("main", "b")] == [home.root / place for place in places]
    assert all((home.root / place / ".learnings/ERRORS.md").exists() for place in places)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_init_keeps_the_users_text_and_is_done_once(home, language):
    home.configure(f'language = "{language}"')
    home.write("workspace/AGENTS.md", "# Agents\n\nBe kind.\n")
    home.cli("init")
    assert "automemory brief main" in home.read("AGENTS.md")
    assert home.read("AGENTS.md").endswith("\nBe kind.\n")
    assert home.json("init")["written"] == []
    assert sum(home.memory().stats()["agent:main"].values()) == 0, "a template holds no record"


def test_onboarding_is_not_cancelled_and_nothing_is_lost(home):
    marker = home.write("workspace/BOOTSTRAP.md", "Hello")
    home.cli("init")
    home.captured("Remember that my name is Ada.", at=datetime(2026, 1, 1).astimezone())
    assert not (home.workspace / "memory").exists()
    assert not (home.workspace / "MEMORY.md").exists()
    marker.unlink()
    assert len(home.captured()) == len(home.memory().list("log")) == 1


def test_auto_memorys_scripts_are_replaced_only_with_consent_and_a_backup(home):
    script = home.write("scripts/extract-memory.sh", "#!/bin/sh\n# old\n")
    weekly = home.write("scripts/weekly-distill.sh", "#!/bin/sh\n# old\n")
    assert len(home.json("init")["offered"]) == 2
    assert "still in place" in home.cli("doctor", code=1).stdout
    home.cli("init", "--yes")
    assert not weekly.exists()
    assert [path.read_text() for path in script.parent.glob("*.bak")] == ["#!/bin/sh\n# old\n"] * 2
    home.say("The quokka ships in June.", agent="b")
    subprocess.run([script, "b"], check=True, capture_output=True, env={**os.environ, "PATH": "/nowhere"})
    assert home.memory("b").search("quokka")


def test_catching_up_skips_what_auto_memory_logged_and_the_brief_collapses_its_duplicates(home):
    home.write("workspace/.learnings/ERRORS.md", OLD_ERROR * 3)
    home.write(
        "workspace/memory/2026-04-02.md", "\n---\n\n## Session 自动提取 (15:30)\n\n**👤**: 夜间备份失败，没有写入权限\n"
    )
    home.captured("夜间备份失败，没有写入权限", "那就先换个目录", at=datetime(2026, 4, 2, 15).astimezone())
    assert sorted(line.text for line in home.memory().list("log")) == ["夜间备份失败，没有写入权限", "那就先换个目录"]
    assert len(home.memory().list("error", "agent:main")) == 3
    briefed = [line for line in home.memory().brief().splitlines() if "夜间备份" in line and "shared" not in line]
    assert len(briefed) == 1


def test_auto_memorys_other_workspace_is_searched_and_can_be_merged(home):
    home.write("openclaw.json", "{agents: {list: [{id: 'main'}, {id: 'b'}]}}")
    home.write("workspace-b/.learnings/ERRORS.md", "# Errors\n")
    old = home.write("workspaces/b/.learnings/ERRORS.md", OLD_ERROR)
    (before,) = home.memory("b").list()
    home.cli("init", "--yes")
    assert not old.exists()
    assert [entry.id for entry in home.memory("b").list()] == [before.id]
