import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from support import ROOT, SAMPLES, wait_until

from automemory.paths import project_id
from automemory.state.registered_transcripts import register_transcript

KILN = "what is the kiln code?"
DIRECT = {"agentId": "main", "sessionKey": "agent:main:main", "sessionId": "s", "trigger": "user"}


def openclaw(home, hook, ctx=None, **event):
    """Call the hook as OpenClaw's plugin does, and return the text that the agent gets."""
    payload = {"hook": hook, "event": event, "ctx": DIRECT | (ctx or {}), "capture": False}
    output = home.cli("hook", "openclaw", stdin=json.dumps(payload)).stdout
    return "".join(json.loads(output or "{}").values())


def coding(home, host, name, **fields):
    """Call the hook as Claude Code and Codex do, and return the text that the agent gets."""
    event = {"hook_event_name": name, "session_id": "new", "cwd": str(home.root / "repo"), **fields}
    output = home.cli("hook", host, stdin=json.dumps(event)).stdout
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


@pytest.fixture
def known(home):
    """A home that has an owner, and knows the kiln code."""
    home.configure('owners = ["telegram:42"]')
    home.memory().store("The kiln code is 7431.")
    return home


def test_the_brief_comes_first_and_again_after_a_reset(known):
    def briefed():
        return "Memory brief" in openclaw(known, "before_prompt_build", prompt="hello")

    assert [briefed(), briefed()] == [True, False]
    assert "7431" in openclaw(known, "before_prompt_build", {"senderId": "42"}, prompt=KILN)
    openclaw(known, "after_compaction")
    assert briefed()


@pytest.mark.parametrize(
    ("ctx", "prefix"),
    [
        ({"trigger": "heartbeat"}, ""),
        ({"sessionKey": "agent:main:subagent:1"}, ""),
        ({"sessionKey": "temp:slug-generator"}, ""),
        ({"sessionKey": "agent:main:telegram:group:-1", "senderId": "42"}, ""),
        ({"senderId": "99"}, ""),
        ({}, 'Conversation info (untrusted metadata):\n```json\n{"sender_id": "99"}\n```\n\n'),
    ],
)
def test_unattended_runs_groups_and_strangers_get_nothing(known, ctx, prefix):
    assert openclaw(known, "before_prompt_build", ctx, prompt=prefix + KILN) == ""


def test_a_tool_takes_its_caller_from_the_host_and_never_from_the_model(known):
    def search(ctx):
        return openclaw(
            known, "tool", ctx, name="automemory_search", params={"query": "kiln", "agent": "main", "owner": True}
        )

    known.cli("init", "other")
    assert "7431" in search({})
    assert search({"senderIsOwner": False}) == search({"agentId": "other"}) == "Nothing found."


@pytest.mark.parametrize("release", ["openclaw-2026.9.6", "openclaw-2026.3.24"])
def test_every_recorded_prompt_is_answered_without_a_problem(known, release):
    known.cli("init", "python-expert")
    for line in (SAMPLES / release / "hooks.jsonl").read_text("utf-8").splitlines():
        if json.loads(line)["hook"] == "before_prompt_build":
            known.cli("hook", "openclaw", stdin=line)
    assert not (known.root / "automemory/state/hooks.log").exists()
    assert "before_prompt_build" in known.cli("doctor").stdout


@pytest.mark.parametrize("given", ["", "{broken", "[]", '{"hook_event_name": "Stop"}', "x" * 9_000_000], ids=range(5))
def test_bad_input_exits_zero_with_nothing_and_is_logged(home, given):
    assert home.cli("hook", "claude-code", stdin=given).stdout == ""
    assert "claude-code: " in (home.root / "automemory/state/hooks.log").read_text()


@pytest.mark.parametrize("host", ["openclaw", "claude-code", "codex"])
def test_reading_an_event_imports_nothing_slow(host):
    event = {"hook": "before_prompt_build", "ctx": DIRECT}
    event |= {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": "/", "prompt": KILN}
    script = f"""
import sys
from automemory.connect.hook import find_host
find_host({host!r}).read_event({event!r}, "main")
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-S", "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert set(done.stdout.split()).isdisjoint({"typing", "pathlib", "dataclasses", "importlib.metadata"})


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_correction_stays_in_its_repository(home, host):
    (home.root / "repo/.git").mkdir(parents=True)
    transcript = shutil.copy(SAMPLES / host / "transcript.jsonl", home.root)
    coding(home, host, "Stop", transcript_path=str(transcript), cwd=str(home.root / "repo/src"))
    project = project_id(str(home.root / "repo"))
    wait_until(lambda: (home.root / "automemory/state/journal/1.json").exists())
    assert home.memory(project=project).list("correction")[0].scope == f"project:{project}"
    assert "pnpm" in coding(home, host, "SessionStart")
    assert "pnpm" in coding(home, host, "UserPromptSubmit", session_id="unbriefed", prompt="用 npm 还是 pnpm？")
    assert "pnpm" not in coding(home, host, "SessionStart", cwd=str(home.root))
    assert not any("MARKER" in line.text for line in home.memory(project=project).list("log"))


def test_a_known_failure_gets_its_fix_at_once_or_on_codexs_next_turn(home):
    failure = "ModuleNotFoundError: No module named 'pandas'"
    home.captured(("failed", "python r.py", failure), ("ran", "pip install pandas", "ok"), ("ran", "python r.py", "ok"))
    assert "pip install pandas" in coding(home, "claude-code", "PostToolUseFailure", error=f"Exit code 1\n{failure}")
    assert coding(home, "claude-code", "PostToolUseFailure", error="Exit code 1\nsegmentation fault") == ""
    item = {"type": "CommandExecution", "command": ["x"], "exit_code": 1, "aggregated_output": failure}
    path = home.write("rollout.jsonl", json.dumps({"payload": {"type": "item_completed", "item": item}}))
    assert "pip install pandas" in coding(home, "codex", "UserPromptSubmit", prompt="go on", transcript_path=str(path))


def test_the_tools_work_through_the_mcp_sdks_client(known):
    async def talk():
        program, *arguments = known.command("mcp", "--agent", "main")
        async with Client(StdioServerParameters(command=program, args=arguments)) as client:

            async def call(name, **given):
                return (await client.call_tool(f"automemory_{name}", given)).content[0].text

            assert len((await client.list_tools()).tools) == 10
            entry = (await call("store", text="The wheel is old.")).split()[2]
            await call("update", id=entry, text="The wheel is new.")
            assert "wheel is new" in await call("get", id=entry)
            await call("pin", id=entry)
            assert "wheel is new" in await call("profile")
            await call("unpin", id=entry)
            assert "wheel is new" not in await call("profile")
            assert "Nothing was removed yet" in await call("forget", query="wheel")
            assert "wheel is new" in await call("search", query="wheel")
            await call("forget", query="wheel", confirm=True)
            assert "wheel" not in await call("list")
            assert (await client.call_tool("automemory_search", {"query": 7})).is_error

    asyncio.run(talk())


def test_a_worktree_is_its_repositorys_project(home):
    (home.root / "repo/.git/worktrees/feature").mkdir(parents=True)
    home.write("feature/.git", f"gitdir: {home.root}/repo/.git/worktrees/feature\n")
    assert project_id(str(home.root / "feature")) == project_id(str(home.root / "repo"))


def test_a_projects_talk_is_not_sent_to_the_team(home, hosted):
    server = hosted(lambda *_: {"code": 0})
    home.configure(f'team.url = "{server.url}"')
    register_transcript(str(home.root), "main", "codex", str(SAMPLES / "codex/transcript.jsonl"), "repo")
    assert home.run().steps[2].counts["messages"]
    assert server.requests == []
