import json
import subprocess
from pathlib import Path

import pytest

USERS_SETTINGS = (
    '{\r\n    "model": "x",\r\n    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mine"}]}]}\r\n}'
)
FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}


def settings_of(host, text=None):
    path = Path.home() / FILES[host]
    if text is not None:
        path.parent.mkdir()
        path.write_bytes(text.encode())
    return path


def failures(home):
    return [check for check in home.json("doctor", code=None) if check["status"] == "fail"]


@pytest.mark.parametrize("host", FILES)
def test_install_is_idempotent_works_without_a_path_and_uninstall_restores_the_bytes(new_home, host):
    home = new_home("my home's")
    path = settings_of(host, USERS_SETTINGS)
    home.memory().store("The kiln code is 7431.")
    home.cli("install", host, "--dry-run")
    assert path.read_bytes().decode() == USERS_SETTINGS
    home.cli("install", host)
    assert home.json("install", host)["steps"] == []
    hooks = json.loads(path.read_bytes())["hooks"]
    assert hooks["Stop"][0]["hooks"][0]["command"] == "mine"
    event = '{"hook_event_name": "SessionStart", "session_id": "s", "cwd": "/"}'
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    answered = subprocess.run(line, shell=True, input=event, capture_output=True, text=True, env={})
    assert "7431" in answered.stdout
    home.cli("uninstall", host)
    assert [(file, file.read_bytes().decode()) for file in path.parent.iterdir()] == [(path, USERS_SETTINGS)]
    assert home.memory().list()


def test_uninstall_keeps_what_the_user_added_since(home):
    path = settings_of("claude-code")
    home.cli("install", "claude-code")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"theme": "dark"}))
    home.cli("uninstall", "claude-code")
    assert json.loads(path.read_text()) == {"theme": "dark"}


def test_hooks_can_be_removed_although_the_homes_own_settings_are_broken(home):
    home.cli("install", "claude-code")
    home.write("openclaw.json", "{broken")
    home.cli("uninstall", "claude-code")
    assert not settings_of("claude-code").exists()


def test_a_broken_settings_file_is_left_alone(home):
    path = settings_of("claude-code", "{broken")
    assert "settings.json: not valid JSON" in home.cli("install", "claude-code", code=1).stderr
    assert path.read_text() == "{broken"


def test_codex_users_are_told_to_trust_the_hooks(home):
    assert "trust" in home.cli("install", "codex").stderr
    assert "not trusted" in failures(home)[0]["detail"]
    path = settings_of("codex")
    names = ("session_start", "user_prompt_submit", "stop")
    path.with_name("config.toml").write_text("".join(f'[hooks.state."{path}:{name}:0:0"]\n' for name in names))
    assert failures(home) == []


def test_an_active_host_with_nothing_captured_is_a_failure(home):
    assert failures(home) == []
    home.say("The quokka ships in June.")
    (check,) = failures(home)
    assert "nothing was captured" in check["detail"]
    assert "automemory run" in check["fix"]
    home.run()
    assert failures(home) == []


def test_a_plugin_without_its_permission_is_a_failure(home):
    home.write("openclaw.json", "{agents: {entries: {main: {}}}, plugins: {entries: {automemory: {enabled: true}}}}")
    assert "allowConversationAccess" in failures(home)[0]["detail"]


def test_doctor_says_when_no_host_is_connected(home):
    assert "none is connected" in home.cli("doctor").stdout
    home.cli("install", "codex")
    assert "none is connected" not in home.cli("doctor", code=None).stdout
