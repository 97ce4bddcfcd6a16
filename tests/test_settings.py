import json

import pytest

PROMPT_EVENT = json.dumps({"hook": "before_prompt_build", "event": {"prompt": "the kiln code"}, "ctx": {}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("days_to_kep = 3", 'config.toml: unknown key "days_to_kep". Did you mean "days_to_keep"?'),
        ("[agents.b]\nrecall.limt = 3", 'Did you mean "limit"?'),
        ('embedding.provider = "olama"', 'Did you mean "ollama"?'),
        ("days_to_keep = -1", 'bad value for "days_to_keep"'),
        ('team.key = "${UNSET_KEY}"', "the variable UNSET_KEY is not set"),
        ("days_to_keep = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_names_its_cause(home, text, message):
    home.configure(text)
    assert message in home.cli("run", code=1).stderr
    assert message in home.cli("doctor", code=1).stdout


def test_the_environment_and_an_agents_table_override_the_file(home, monkeypatch):
    home.write("automemory/config.toml", "\ufeffrecall.limit = 1\r\n[agents.b]\r\nrecall.limit = 3\r\n")
    monkeypatch.setenv("AUTOMEMORY_RECALL__LIMIT", "2")
    monkeypatch.setenv("AUTOMEMORY_AGENTS", '{"c": {"recall": {"limit": 4}}}')
    assert [home.memory(agent).settings.recall.limit for agent in ("main", "b", "c")] == [2, 3, 4]


@pytest.mark.parametrize("served", [False, True])
def test_a_top_level_workspace_is_reported_once_by_each_command_and_by_no_hook(home, served):
    home.memory().store("The kiln code is 7431.")
    home.configure('workspace = "elsewhere"')
    if served:
        home.cli("service", "start")
    commands = [
        ["run"],
        ["run", "--dry-run"],
        ["search", "kiln"],
        ["recall", "the kiln code"],
        ["forget", "--query", "quokka", "--yes"],
    ]
    for command in commands:
        assert home.cli(*command).stderr.count("[agents.NAME]") == 1, command

    hook = home.cli("hook", "openclaw", stdin=PROMPT_EVENT)
    assert "7431" in hook.stdout
    assert "[agents.NAME]" not in hook.stdout + hook.stderr
    assert home.holding("[agents.NAME]") == []


def test_doctor_lists_an_ignored_setting_as_a_warning(home):
    home.configure('workspace = "elsewhere"')
    done = home.cli("doctor", "--json")
    checks = [check for check in json.loads(done.stdout) if "[agents.NAME]" in check["detail"]]
    assert [(check["name"], check["status"]) for check in checks] == [("config", "warn")]
    assert "[agents.NAME]" not in done.stderr


def notices_of_a_search(home):
    notices = []
    with home.memory(notify=notices.append) as memory:
        memory.search("kiln")
    return notices


def test_a_workspace_is_reported_only_outside_an_agents_table(home, monkeypatch):
    home.configure('agents.main.workspace = "elsewhere"')
    assert notices_of_a_search(home) == []
    monkeypatch.setenv("AUTOMEMORY_WORKSPACE", "elsewhere")
    [notice] = notices_of_a_search(home)
    assert notice.startswith('$AUTOMEMORY_WORKSPACE: "workspace" is ignored')


@pytest.mark.parametrize(
    ("variable", "nearest"),
    [
        ("AUTOMEMORY_RECAL__LIMIT", "AUTOMEMORY_RECALL__LIMIT"),
        ("AUTOMEMORY_RECALL_LIMIT", "AUTOMEMORY_RECALL__LIMIT"),
        ("AUTOMEMORY_HOEM", "AUTOMEMORY_HOME"),
        ("AUTOMEMORY_AGENT", "AUTOMEMORY_AGENTS"),
    ],
)
def test_a_misspelt_variable_is_reported_with_the_nearest_one(home, monkeypatch, variable, nearest):
    monkeypatch.setenv(variable, "1")
    assert notices_of_a_search(home) == [f"${variable}: unknown variable, so it is ignored. Did you mean ${nearest}?"]


def test_a_variable_that_is_read_or_empty_is_no_misspelling(home, monkeypatch):
    home.configure('agents.other.team.key = "${AUTOMEMORY_KEY}"')
    monkeypatch.setenv("AUTOMEMORY_KEY", "k")
    monkeypatch.setenv("AUTOMEMORY_HOME", str(home.root))
    monkeypatch.setenv("AUTOMEMORY_RECALL__LIMIT", "1")
    monkeypatch.setenv("AUTOMEMORY_RECAL__LIMIT", "")
    assert notices_of_a_search(home) == []


def test_a_warning_is_given_once_for_all_agents_and_never_to_the_model(home):
    from automemory.connect.tools import call_tool

    home.configure('workspace = "elsewhere"')
    home.say("hello")
    home.say("hello", agent="second")
    done = home.cli("run", "--all")
    assert "second" in done.stdout
    assert done.stderr.count("is ignored") == 1
    assert call_tool(str(home.root), {}, "automemory_list", {}, print).text == "Nothing found."
