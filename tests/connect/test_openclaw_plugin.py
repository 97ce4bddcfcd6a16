"""The plugin in plain Node, under a stand-in for the host: a known fix is added to the result of a failed call."""

import json
import shutil
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
HOST = """
import { readFileSync } from "node:fs";
const { plugin, command, turn, run, events, old } = JSON.parse(readFileSync(0, "utf8"));
const hooks = {};
let middleware;
const api = { pluginConfig: { command }, logger: { warn() {} }, on: (name, hook) => (hooks[name] = hook), registerTool() {} };
if (!old) api.registerAgentToolResultMiddleware = (handler) => (middleware = handler);
(await import(plugin)).default.register(api);
if (turn) await hooks.before_prompt_build({ prompt: turn.prompt }, turn).catch(() => {});
const results = [];
for (const event of events) results.push((await middleware(event, run))?.result ?? event.result);
console.log(JSON.stringify(results));
"""
RUN = {"agentId": "main", "sessionKey": "agent:main:main", "sessionId": "s", "runId": "r"}
TURN = RUN | {"trigger": "user", "prompt": "hello"}
MISSING = "ModuleNotFoundError: No module named 'pandas'"
BLOCK = "<automemory-recall>\nThe fix.\n</automemory-recall>"


def call(output, tool="exec", command="./report", **details):
    result = {"content": [{"type": "text", "text": output}], "details": details}
    return {"toolName": tool, "args": {"command": command}, "isError": False, "result": result}


def results(command, events, turn=TURN, run=RUN, old=False):
    """What the model gets for each call."""
    given = {"command": command, "turn": turn, "run": run, "events": events, "old": old}
    given["plugin"] = (ROOT / "hooks/openclaw/index.js").as_uri()
    node = ["node", "--input-type=module", "-e", HOST]
    return json.loads(subprocess.check_output(node, input=json.dumps(given), text=True, timeout=60))


def answering(code):
    """A command that runs this code for a tool's result."""
    return [sys.executable, "-S", "-c", f"import sys\nif 'tool_result' in sys.stdin.read():\n    {code}"]


@pytest.fixture
def fixed(home):
    home.configure('owners = ["telegram:42"]')
    home.captured(("failed", "python r.py", MISSING), ("ran", "pip install pandas", "ok"), ("ran", "python r.py", "ok"))
    return home


def test_a_known_failure_gets_its_fix_after_its_own_output(fixed):
    known, unknown = call("row\n" * 5000 + MISSING, exitCode=0), call("Segmentation fault", exitCode=139)
    first, second = results(fixed.command(), [known, unknown], TURN | {"senderId": "42"})
    assert "pip install pandas" in first["content"].pop()["text"]
    assert [first, second] == [known["result"], unknown["result"]]


@pytest.mark.parametrize(
    ("turn", "run"),
    [
        ({"senderId": "99"}, {}),
        ({"prompt": 'Conversation info (untrusted metadata):\n```json\n{"sender_id": "99"}\n```\n\nhello'}, {}),
        ({"sessionKey": "agent:main:telegram:group:-1"}, {"sessionKey": "agent:main:telegram:group:-1"}),
        ({}, {"sessionKey": "agent:main:unseen"}),
        ({}, {"runId": "unseen"}),
    ],
)
def test_a_guest_a_group_and_an_unknown_caller_get_no_private_fix(fixed, turn, run):
    failed = call(MISSING, exitCode=1)
    assert results(fixed.command(), [failed], TURN | turn, RUN | run) == [failed["result"]]


def test_only_a_failure_starts_a_process():
    failures = [
        call("no luck", exitCode=2),
        call("no luck", "browser") | {"isError": True},
        call("", "read", status="error", error="EACCES"),
        call("no luck\n\n(Command exited with code 1)"),
        call("zsh: command not found: ffmpeg"),
        call("Traceback (most recent call last):\n  File 'a.py'\nKeyError: 'id'", command="cat in | python a.py"),
        call("fatal: could not read Username"),
        call("'jq' 不是内部或外部命令，也不是可运行的程序"),
        call("上传失败：令牌已过期"),
        call('{"errcode": 40164, "errmsg": "invalid ip"}'),
        call('{"ok": false, "description": "chat not found"}', "message"),
    ]
    successes = [
        call("12 passed, 0 failed, no errors", exitCode=0, status="completed"),
        call("done\n\n(Command exited with code 0)"),
        call(MISSING, "read"),
        call(MISSING, command="tail -n 1 old.log"),
        call("How to mend permission denied", "web_search"),
        call("Error: retrying\n" + "fetched\n" * 20),
        call("成功 12 个，失败 0 个"),
        call('{"errcode": 0, "errmsg": "ok", "error": null, "errors": []}'),
        call('{"code": "PE", "name": "Peru"}'),
    ]
    given = results(answering(f"print({json.dumps({'text': BLOCK})!r})"), failures + successes)
    assert [len(result["content"]) for result in given] == [2] * len(failures) + [1] * len(successes)


@pytest.mark.parametrize(
    "command",
    [
        ["/no/such/program"],
        [""],
        answering("sys.exit(3)"),
        answering("print('{broken')"),
        answering("""print('{"text": 7}')"""),
        answering("""print('{"text": "not our block"}')"""),
        answering("import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(90)"),
    ],
)
def test_a_fault_of_ours_leaves_the_output_as_it_was(command):
    events = [call(MISSING, exitCode=1), {"toolName": "exec", "result": {"content": None}}]
    assert results(command, events) == [event["result"] for event in events]


def test_the_plugin_loads_in_a_release_that_cannot_add_to_results():
    assert results(answering("pass"), [], old=True) == []


def test_the_added_fix_is_not_captured_and_hides_no_failure(home):
    crash = "zsh: command not found: ffmpeg"
    note = "\n".join(["<automemory-recall>", *["- Error: MARKER, permission denied"] * 20, "</automemory-recall>"])
    content = [{"type": "text", "text": crash}, {"type": "text", "text": note}]
    assert home.captured(("ran", "ffmpeg -i a.mov a.mp4", crash, {"content": content})) == [("error", crash)]
    assert not home.holding("MARKER")
