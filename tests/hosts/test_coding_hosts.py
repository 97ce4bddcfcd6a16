"""Claude Code and Codex: every shape of record, catching up, projects, and formats that nobody understands."""

import json
import shutil
import sqlite3
import subprocess
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
import zstandard
from support import SAMPLES

from automemory.hosts.codex.last_turn import last_failures
from automemory.hosts.registry import find_host
from automemory.paths import project_id
from automemory.routine import catch_up
from automemory.state.registered_transcripts import register_transcript, registered_transcripts

RULE = "Fire the glaze tests at cone 6."
DECLINED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
NOT_UNDERSTOOD = "nothing new in it is understood"


def append(path, *events):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for event in events:
            file.write(json.dumps({"timestamp": datetime.now(UTC).isoformat(), **event}) + "\n")
    return path


def claude(content=None, cwd="/gone/kiln", **fields):
    line = {"type": "user", "sessionId": "s", "uuid": str(uuid.uuid4()), "cwd": cwd}
    return {**line, "message": {"role": "user", "content": content}, **fields}


def queued(prompt, **fields):
    return claude(type="attachment", attachment={"type": "queued_command", "prompt": prompt, **fields})


def result(content, **fields):
    return [{"type": "tool_result", "tool_use_id": "t", "content": content, **fields}]


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def header(**fields):
    return {"type": "session_meta", "payload": {"id": "s", "cwd": "/gone/kiln", **fields}}


def codex(kind, line="event_msg", **fields):
    return {"type": line, "payload": {"type": kind, **fields}}


def call(output, name="exec_command", arguments='{"cmd": "make"}'):
    return [
        codex("function_call", "response_item", name=name, call_id=name, arguments=arguments),
        codex("function_call_output", "response_item", call_id=name, output=output),
    ]


def logged(home, folder="/gone/kiln"):
    with home.memory(project=str(folder)) as memory:
        return sorted(line.text for line in memory.list("log", limit=1000))


def follow(home, host, path):
    register_transcript(str(home.root), "main", host, str(path), project_id("/gone/kiln"))
    return path


def read(host, path):
    return list(find_host(host).open_transcript(str(path), "main").read("", pytest.fail))


@pytest.mark.parametrize(
    ("event", "said"),
    [
        (queued(RULE, commandMode="prompt", origin={"kind": "human"}), RULE),
        (queued(blocks("釉料试片用六号锥烧。")), "釉料试片用六号锥烧。"),
        (queued(RULE, commandMode="task-notification"), None),
        (queued(RULE, isMeta=True), None),
        (queued(RULE, origin={"kind": "peer"}), None),
        ({"type": "queue-operation", "operation": "enqueue", "content": RULE}, None),
        (claude(result(DECLINED + RULE, is_error=True), toolUseResult="Error: declined"), RULE),
        (claude(result(blocks(f"{DECLINED}{RULE}\n\nNote: The user's next message may"), is_error=True)), RULE),
        (claude(result(f"{DECLINED}The user wants to clarify these questions.", is_error=True)), None),
        (claude(result(""), toolUseResult={"questions": [], "answers": {"Which?": RULE}}), RULE),
        (claude(result(""), toolUseResult={"questions": [], "answers": {"Which?": ["Shino", RULE]}}), f"Shino, {RULE}"),
        (claude(result("The questions and answers."), toolUseResult="questions and answers"), None),
        (claude(blocks("<ide_selection>Always use tabs.</ide_selection>", RULE)), RULE),
        (claude(blocks("<ide_opened_file>The user opened tabs.py</ide_opened_file>", RULE)), RULE),
        (claude(RULE, promptSource="typed"), RULE),
        (claude(RULE, promptSource="sdk"), RULE),
        (claude(RULE, promptSource="system"), None),
        (claude(RULE, origin={"kind": "not-invented-yet"}), None),
    ],
)
def test_only_the_owners_words_are_logged_from_claude_code(home, tmp_path, event, said):
    follow(home, "claude-code", append(tmp_path / "t.jsonl", event))
    assert home.run().ok
    lines = logged(home)
    assert [line.endswith(said) and "tabs" not in line for line in lines] == ([True] if said else [])


@pytest.mark.parametrize(
    "lines",
    [
        call("Chunk ID: 1\nProcess exited with code 2\nOriginal token count: 2\nOutput:\nno rule"),
        call("Exit code: 2\nWall time: 1 seconds\nOutput:\nno rule", "shell_command", '{"command": "make"}'),
        call('{"output": "no rule", "metadata": {"exit_code": 2}}', "shell", '{"command": ["bash", "-lc", "make"]}'),
        [
            *call("Process running with session ID 7\nOutput:\nExit code: 0"),
            *call("Process exited with code 2\nOutput:\nno rule", "write_stdin", '{"session_id": 7}'),
        ],
    ],
)
def test_a_legacy_codex_file_gives_its_messages_and_commands(tmp_path, lines):
    plan = codex("item_completed", item={"type": "Plan", "text": "First build it."})
    other_calls = [*call("Exit code: 1\nOutput:\nx", "mcp_tool"), *call("could not parse", arguments="{broken")]
    spoken = [codex("user_message", message="Build it."), codex("agent_message", message="构建失败了。")]
    path = append(tmp_path / "t.jsonl", header(), spoken[0], plan, *lines, *other_calls, spoken[1])
    assert [(turn.session, turn.role, turn.text, turn.tried, turn.failed) for turn in read("codex", path)] == [
        ("s", "user", "Build it.", "", False),
        ("s", "tool", "no rule", "make", True),
        ("s", "assistant", "构建失败了。", "", False),
    ]
    assert last_failures(str(path)) == ["no rule"]

    paginated = append(tmp_path / "p.jsonl", header(history_mode="paginated"), *lines)
    assert read("codex", paginated) == last_failures(str(paginated)) == []


def test_a_legacy_file_that_grows_or_is_forked_doubles_nothing(home, tmp_path):
    texts = [f"Shelf {number} holds the bowls." for number in range(6)]
    tasks = [[codex("task_started", turn_id=str(uuid.uuid4())), codex("user_message", message=text)] for text in texts]
    for name in ("original", "fork"):
        path = follow(home, "codex", append(tmp_path / name, header(id=name)))
        for task in tasks:
            append(path, *task)
            assert home.run().ok
    assert logged(home) == texts


def test_install_catches_up_on_each_project_when_asked(home, tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    projects = Path.home() / ".claude/projects"
    append(projects / "a/1.jsonl", {"type": "mode"}, claude(RULE), claude("Then we moved on.", cwd="/elsewhere"))
    append(projects / "a/2.jsonl", claude("商店周一不开门。", cwd=str(tmp_path / "shop/deleted")))
    append(projects / "a/agent-1.jsonl", claude("A task for a sub-agent."))
    append(projects / "a/1/subagents/2.jsonl", claude("A task for a sub-agent."))
    assert "--catch-up" in home.cli("install", "claude-code").stderr
    home.cli("install", "claude-code", "--yes", "--dry-run")
    home.cli("install", "claude-code", "--yes", "--no-catch-up")
    assert logged(home) == []
    assert home.json("install", "claude-code", "--yes")["problems"] == []
    assert logged(home) == [RULE, "Then we moved on."]
    assert logged(home, tmp_path / "shop") == ["商店周一不开门。"]
    assert "Earlier" not in home.cli("install", "claude-code", "--yes", "--agent", "other").stderr


def test_catching_up_reads_archived_codex_files_and_no_sub_agents(home):
    folder = Path.home() / ".codex"
    plain = append(folder / "archived_sessions/1", header(), codex("user_message", message=RULE))
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    task = codex("user_message", message="Review the change.")
    append(folder / "sessions/2026/01/02/2.jsonl", header(id="2", source={"subagent": "review"}), task)
    (folder / "sessions/junk.jsonl").write_bytes(b"\xff\n[]\n")
    shutil.copy(SAMPLES / "codex/transcript.jsonl", folder / "sessions")
    home.cli("install", "codex", "--catch-up")
    assert logged(home) == [RULE]
    assert home.memory(project="/home/user/project").search("pnpm")


def test_an_interrupted_catch_up_goes_on_and_leaves_runs_little_to_look_at(home, monkeypatch):
    monkeypatch.setattr(catch_up, "_CONVERSATIONS_AT_A_TIME", 2)
    texts = [f"Shelf {number} holds the bowls." for number in range(5)]
    paths = [append(Path.home() / f".claude/projects/a/{n}.jsonl", claude(text)) for n, text in enumerate(texts)]
    host = find_host("claude-code")

    def interrupt(_count):
        raise KeyboardInterrupt

    with home.memory() as memory:
        with pytest.raises(KeyboardInterrupt):
            memory.catch_up(memory.missed_conversations(host), interrupt)
        assert len(memory.missed_conversations(host)) == 3
    home.cli("install", "claude-code", "--catch-up")
    assert logged(home) == texts
    assert len(registered_transcripts(home.root, "main")) == 1

    follow(home, "claude-code", append(paths[-1], claude("This conversation was resumed.")))
    home.run()
    assert logged(home) == [*texts, "This conversation was resumed."]


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_uninstall_leaves_the_hooks_of_another_home(home, new_home, host):
    home.cli("install", host)
    assert new_home("other").json("uninstall", host)["steps"] == []
    assert home.json("uninstall", host)["steps"]


def test_an_install_that_failed_gives_no_advice_about_its_success(home):
    settings = append(Path.home() / ".claude/settings.json", {})
    settings.with_name("settings.json.automemory-backup").symlink_to("nowhere/at-all")
    assert "It works" not in home.cli("install", "claude-code", code=1).stderr


def test_worktrees_share_a_project_also_when_the_repository_is_bare(tmp_path):
    def git(line):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *line.split()], cwd=tmp_path, check=True)

    git("init -q seed")
    git("-C seed commit -q --allow-empty -m first")
    git("clone -q --bare seed kiln.git")
    git("clone -q --bare seed shop/.bare")
    (tmp_path / "shop/.git").write_text("gitdir: ./.bare\n")
    git("-c protocol.file.allow=always -C seed submodule -q add ../kiln.git worktrees/part")
    for repository in ("seed", "kiln.git", "shop"):
        for tree in ("a", "b"):
            git(f"-C {repository} worktree add -q ../{repository}-{tree}")
            assert project_id(str(tmp_path / f"{repository}-{tree}")) == project_id(str(tmp_path / repository))
    assert project_id(str(tmp_path / "seed/worktrees/part")).startswith("part-")


@pytest.mark.parametrize("host", ["openclaw", "claude-code", "codex"])
@pytest.mark.parametrize(
    "events",
    [
        [{"type": "utterance", "data": {"role": "user", "body": RULE}}],
        [{"kind": "said", "by": "owner", "words": "釉料试片用六号锥烧。"}] * 3,
        [{"type": "message", "message": {"role": "user", "parts": [RULE]}}],
    ],
)
def test_a_change_of_format_is_reported_and_doctor_keeps_saying_so(home, tmp_path, host, events):
    if host == "openclaw":
        path = home.say(RULE)
    else:
        path = follow(home, host, Path(shutil.copy(SAMPLES / host / "transcript.jsonl", tmp_path)))
    append(path, *[{"type": "new-bookkeeping", "cwd": "/my old projects/kiln", "tokens": 7}] * 9)
    assert home.run().ok
    append(path, *events)
    assert any(NOT_UNDERSTOOD in problem for step in home.run().steps for problem in step.problems)
    assert any(NOT_UNDERSTOOD in check.detail for check in home.memory().checks())


def test_a_change_of_format_in_openclaws_database_is_reported(home):
    with closing(sqlite3.connect(home.write("agents/main/agent/openclaw-agent.sqlite", ""))) as database:
        database.executescript((SAMPLES / "openclaw-2026.9.6/main.sql").read_text("utf-8"))
        assert home.run().ok
        database.execute(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at) "
            "SELECT session_id, max(seq) + 1, ?, created_at FROM transcript_events",
            (json.dumps({"type": "utterance", "role": "user", "body": RULE}),),
        )
        database.commit()
    assert not home.run().ok
    assert any(NOT_UNDERSTOOD in check.detail for check in home.memory().checks())


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_real_transcript_raises_no_alarm_wherever_it_ends(tmp_path, host):
    lines = (SAMPLES / host / "transcript.jsonl").read_bytes().splitlines(keepends=True)
    for count in range(len(lines) + 1):
        (tmp_path / "t.jsonl").write_bytes(b"".join(lines[:count]))
        turns = read(host, tmp_path / "t.jsonl")
    assert turns
