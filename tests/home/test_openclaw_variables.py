import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from automemory.home.openclaw import OpenClaw
from automemory.home.openclaw_variables import Variables


@pytest.fixture
def state(tmp_path, monkeypatch):
    """The default state folder. The current folder is another."""
    monkeypatch.chdir(tmp_path)
    for name in (".openclaw", ".config/openclaw"):
        (Path.home() / name).mkdir(parents=True)
    return Path.home() / ".openclaw"


def config_in(state, written, environ=None, **more):
    (state / "openclaw.json").write_text(json.dumps({"agents": {"entries": {"main": {"workspace": written}}}, **more}))
    return OpenClaw(state, environ or {})


def test_each_place_wins_over_those_after_it(state):
    def workspace(environ=None, **more):
        return str(config_in(state, "/srv/${SHED}", environ, **more).agents["main"].workspace)

    block = {"SHED": "block"}
    Path(".env").write_text("SHED=current\n")
    assert workspace() == "/srv/current"
    assert workspace(env=block) == workspace(env={"vars": block}) == "/srv/block"
    (Path.home() / ".config/openclaw/gateway.env").write_text("SHED=gateway\n")
    assert workspace(env=block) == "/srv/gateway"
    (state / ".env").write_text("SHED=state\n")
    assert workspace(env=block) == "/srv/state"
    assert workspace({"SHED": "process"}, env=block) == "/srv/process"


def test_two_files_count_only_where_the_host_reads_them(state, tmp_path):
    (Path.home() / ".config/openclaw/gateway.env").write_text("SHED=gateway\n")
    Path(".env").write_text("OPENCLAW_WORKSPACE_DIR=/srv/project\n")
    (tmp_path / "other").mkdir()
    assert config_in(tmp_path / "other", "/srv/${SHED}").agents["main"].workspace == Path("/srv/${SHED}")
    assert config_in(state, None).default_workspace("main") == state / "workspace"
    (state / ".env").write_text("OPENCLAW_WORKSPACE_DIR=/srv/agent\n")
    assert config_in(state, None).default_workspace("main") == Path("/srv/agent")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffSHED=陶 shed\r\nOTHER=1\r\n",
        '# paths\n\nexport SHED = "陶 shed"  # the new one',
        "a line that means nothing\nSHED=old\nSHED='陶 shed'\n",
    ],
)
def test_a_file_of_variables_reads_the_same_however_it_was_saved(state, saved):
    (state / ".env").write_bytes(saved.encode())
    assert config_in(state, "/srv/${SHED}").agents["main"].workspace == Path("/srv/陶 shed")


def test_lower_case_and_escaped_names_stay_without_a_warning(state):
    config = config_in(state, "/srv/${shed}/$${SHED}", {"shed": "a", "SHED": "b"})
    assert (config.agents["main"].workspace, config.warnings) == (Path("/srv/${shed}/${SHED}"), [])


def test_the_owners_id_may_be_a_variable(state):
    assert config_in(state, None, {"OWNER": "42"}, commands={"ownerAllowFrom": ["${OWNER}", 7]}).owner_ids() == [
        "42",
        "7",
    ]


@given(st.text("${}A/ "))
def test_a_value_is_taken_as_it_is(value):
    assert Variables(Path("/absent"), {"A": f"<{value}>"}, {}).expand("${A}") == f"<{value}>"


@pytest.mark.parametrize("environ", [{}, {"KILN_SHED": ""}])
def test_one_agents_unset_variable_is_a_warning_and_stops_no_other(home, environ):
    entries = {"main": {}, "potter": {"workspace": "${KILN_SHED}/potter"}}
    home.write("openclaw.json", json.dumps({"agents": {"entries": entries}}))
    stored = home.cli("store", "The kiln code is 7431.", env=environ)
    assert "the variable KILN_SHED is not set" in stored.stderr
    assert "7431" in home.read("memory/facts.md")
