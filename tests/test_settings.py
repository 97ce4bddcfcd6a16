import pytest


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
