"""A real gateway on loopback, against a scripted model. `make test-openclaw` installs it and puts it on the PATH."""

import json
import os
import re
import subprocess

import httpx
import pytest
from suggesting import suggest_logged
from support import free_port, wait_until

from automemory.hosts.openclaw.release import Release

pytestmark = pytest.mark.openclaw
QUIET = {
    "DO_NOT_TRACK": "1",
    **{f"OPENCLAW_{name}": "1" for name in ("DISABLE_BONJOUR", "NO_AUTO_UPDATE", "OFFLINE", "NO_RESPAWN")},
}
# The March gateway asks for prices at start, and has no switch for that.
LOOPBACK_ONLY = """const real = globalThis.fetch;
globalThis.fetch = (to, ...rest) => new URL(to.url ?? to).hostname === "127.0.0.1" ? real(to, ...rest) : Promise.reject(new Error("offline"));"""
LAST_OLDER_RELEASE = (2026, 6)  # Up to here, the settings have another shape.
CORRECTION = "That's wrong, the kiln fires at cone 6, not cone 10."
RULE = "From now on, always give weights in grams."
FAILURE = "Error: KILN_TOKEN is not set in the environment"
FIX = "Run source ~/.pottery first."
ASIDE = "Hurry up, the glaze shelf by the window gets damp."
REWORDED = "The glaze shelf by the window gets damp."


def last_prompt(body):
    """The last user message, without the host's own block of context."""
    asked = [json.dumps(message["content"]) for message in body["messages"] if message["role"] == "user"]
    return next(text for text in reversed(asked) if "OPENCLAW_INTERNAL_CONTEXT" not in text[:80])


def contents(body, *roles):
    return json.dumps([message["content"] for message in body["messages"] if message["role"] in roles])


def tool_call(index, name, arguments, body):
    if name not in [tool["function"]["name"] for tool in body["tools"]]:
        name, arguments = "tool_call", {"id": name, "args": arguments}
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"index": index, "id": f"call{index}", "type": "function", "function": function}


def scripted(_, body):
    delta, finish = {"role": "assistant", "content": "I will set it to cone 10."}, "stop"
    if "[automemory request]" in last_prompt(body):
        (suggestion_id,) = set(re.findall(r"FACT-\d{8}-\w+(?=[^{}]*glaze shelf)", last_prompt(body)))
        delta["content"] = json.dumps({"decisions": [{"id": suggestion_id, "action": "keep", "text": REWORDED}]})
    elif "use your tool" in last_prompt(body) and not any(message["role"] == "tool" for message in body["messages"]):
        calls = [tool_call(0, "automemory_search", {"query": "kiln cone"}, body)]
        if "run the script" in last_prompt(body):
            calls.append(tool_call(1, "exec", {"command": "sh fire.sh"}, body))
        delta, finish = {"role": "assistant", "tool_calls": calls}, "tool_calls"
    chunks = [
        {"id": "c", "choices": [{"index": 0, "delta": part, "finish_reason": end}]}
        for part, end in ((delta, None), ({}, finish))
    ]
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]).encode()


def configuration(home, port, model_url, older):
    model = {"id": "scripted", "name": "Scripted", "contextWindow": 200000, "maxTokens": 4096}
    agents = {"main": {"default": True, "workspace": str(home.workspace)}, "other": {}}
    roster = {"list": [{"id": name, **row} for name, row in agents.items()]} if older else {"entries": agents}
    config = {
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
        "browser": {"enabled": False},
        "logging": {"file": str(home.root / "openclaw.log")},
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": "dummy"},
            "controlUi": {"enabled": False},
        },
        "models": {
            "providers": {
                "mock": {
                    "baseUrl": f"{model_url}/v1",
                    "apiKey": "dummy",
                    "api": "openai-completions",
                    "models": [model],
                }
            }
        },
        "agents": {
            "defaults": {"model": {"primary": "mock/scripted"}, "heartbeat": {"every": "0m"}, "skipBootstrap": True},
            **roster,
        },
    }
    if not older:
        config |= {"telemetry": {"enabled": False}, "memory": {"search": {"provider": "none"}}}
        config["models"]["catalogRefresh"] = {"enabled": False}
    return json.dumps(config)


def review_an_aside(home, model, turn):
    """The host's own model turns a suggestion into an entry, and that call leaves no trace in the memory."""
    turn("five", ASIDE)
    wait_until(lambda: any(line.text == ASIDE for line in home.memory().list("log")), 90)
    suggest_logged(home, ASIDE)
    home.cli("run", env={"AUTOMEMORY_REVIEW__MODEL": "openclaw", "AUTOMEMORY_REVIEW__WAIT_MINUTES": "0"})
    wait_until(lambda: REWORDED in [entry.text for entry in home.memory().list("fact")], 180)
    assert not model.requests[-1][1].get("tools"), "the review offers the model no tools"
    assert "automemory-recall" not in json.dumps(model.requests[-1][1])
    home.cli("run", "--all")
    assert not any("automemory request" in line.text or "decisions" in line.text for line in home.memory().list("log"))


def test_a_correction_reaches_the_model_in_a_new_conversation(new_home, hosted, spawn, monkeypatch, tmp_path):
    home, model, port = new_home("user/.openclaw"), hosted(scripted), free_port()
    (tmp_path / "offline.cjs").write_text(LOOPBACK_ONLY)
    for name, value in {**QUIET, "TMPDIR": str(tmp_path), "NODE_OPTIONS": f"--require={tmp_path}/offline.cjs"}.items():
        monkeypatch.setenv(name, value)
    home.configure("service.autostart = true\nrecall.deadline_seconds = 8", model=True)
    release = Release(home.root)
    older = release.month <= LAST_OLDER_RELEASE
    home.write("openclaw.json", configuration(home, port, model.url, older))

    def gateway():
        process = spawn(["openclaw", "gateway", "run"], port)
        wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/readyz", timeout=120).is_success, 180)
        return process

    def turn(session, text, agent="main"):
        """The last request that the model got for this turn."""
        before = len(model.requests)
        key = f"agent:{agent}:{session}"
        command = ["agent", "--session-key", key, "--message", text]
        if older:  # its `agent` command cannot name a conversation
            asked = {"sessionKey": key, "message": text, "idempotencyKey": os.urandom(8).hex()}
            command = [
                "gateway",
                "call",
                "agent",
                "--expect-final",
                "--timeout",
                "120000",
                "--params",
                json.dumps(asked),
            ]
        subprocess.run(["openclaw", *command], check=True, stdout=subprocess.DEVNULL)
        return model.requests[before:][-1][1]

    first = gateway()
    home.cli("install", "openclaw")
    assert [step.split()[1] for step in home.json("install", "openclaw", "--dry-run")["steps"]] == (
        ["cron"] if release.cron().runs_programs else []
    )
    first.terminate()
    first.wait()
    gateway()

    turn("one", RULE)
    turn("one", "Which cone should the kiln fire at?")
    turn("one", CORRECTION)
    wait_until(lambda: CORRECTION.encode() in home.markdown().get("workspace/.learnings/LEARNINGS.md", b""), 90)
    prompts = ("Good morning!", "What is the capital of Peru?", "Which cone does the kiln fire at?")
    greeting, unrelated, question = (turn("two", prompt) for prompt in prompts)
    assert "cone 6" in last_prompt(greeting), "the brief"
    assert "automemory-recall" not in last_prompt(unrelated)
    assert "cone 6" in last_prompt(question), "a recall"
    system_prompts = {contents(request, "system", "developer") for request in (greeting, unrelated, question)}
    assert len(system_prompts) == 1, "the same bytes on every turn, so that the provider's cache holds"
    assert RULE in contents(question, "system", "developer"), "a rule of the conversation before, on the third turn"
    assert "cone 6" not in json.dumps(
        turn("three", "Please use your tool. Which cone does the kiln fire at?", agent="other")
    )

    home.memory().resolve(home.memory().store(FAILURE, "error").id, FIX)
    home.write("workspace/fire.sh", f"echo '{FAILURE}'\n")  # It exits with 0, so only its text shows the failure.
    results = contents(turn("four", "Please use your tool, and run the script."), "tool")
    assert "cone 6" in results
    assert FAILURE in results
    if not older:  # they let no plugin add to a tool's result, or do not say whose it is
        assert FIX in results.partition(FAILURE)[2], "a known fix, in the turn in which the call fails"
        assert "fix" in [line.reason for shown in home.memory().injected() for line in shown.lines]

    home.cli("run", "--all")
    assert not any(b"seen and fixed before" in text for text in home.markdown().values())
    assert not any(FIX in line.text for line in home.memory().list("log"))
    assert [(entry.count, entry.text.partition("\n")[0]) for entry in home.memory().list("correction")] == [
        (1, CORRECTION)
    ]
    assert [line.text for line in home.memory().list("log") if "cone 6" in line.text] == [CORRECTION]

    if not older:  # their `openclaw infer` is missing, or takes other options
        review_an_aside(home, model, turn)

    home.cli("doctor")
    home.cli("uninstall", "openclaw")
    assert "automemory" not in (home.root / "openclaw.json").read_text().replace(str(tmp_path), "")
    assert home.memory().list("correction")
