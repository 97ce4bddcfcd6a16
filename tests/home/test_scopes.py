import pytest
from freezegun import freeze_time
from support import days_ago

from automemory.errors import AutomemoryError


@pytest.fixture
def private(home):
    home.cli("init", "other")
    return home.memory().store("The kiln code is 7431.")


def test_another_agent_reaches_a_private_entry_in_no_way(home, private):
    other = home.memory("other")
    assert other.search("kiln") == other.recall("kiln code") == other.list() == other.forget(query="kiln") == []
    assert "7431" not in other.brief() + str(other.export()) + str(other.why("kiln code"))
    attempts = [
        lambda: other.get(private.id),
        lambda: other.update(private.id, "x"),
        lambda: other.forget(private.id),
        lambda: other.search("kiln", scope="agent:main"),
        lambda: other.store("x", scope="agent:main"),
    ]
    for attempt in attempts:
        with pytest.raises(AutomemoryError):
            attempt()
    assert home.memory().get(private.id) == private


def test_reading_is_granted_apart_from_writing(home, private):
    home.configure('agents.other.scopes.read = ["agent:main"]')
    assert home.memory("other").get(private.id) == private
    assert "may not write" in home.cli("forget", private.id, "--agent", "other", "--yes", code=2).stderr


@pytest.mark.parametrize("kind", ["user", "project", "session"])
def test_a_scope_follows_its_caller(home, kind):
    home.json("store", "The kiln code is 7431.", "--scope", f"{kind}:a/../b", f"--{kind}", "a/../b")
    assert len(home.json("search", "kiln", f"--{kind}", "a/../b")) == 1
    assert home.json("search", "kiln", f"--{kind}", "b") == []
    folder = home.root / "automemory" / "scopes" / kind / "a%2F..%2Fb"
    assert list(home.root.rglob("facts.md")) == [folder / "memory" / "facts.md"]


def test_a_conversations_scope_expires(home):
    home.memory(session="s").store("The kiln code is 7431.", scope="session:s")
    with freeze_time(days_ago(-2)):
        assert home.memory(session="s").search("kiln") == []
        home.run()
    assert home.markdown() == {}


@pytest.mark.parametrize("caller", [{"group": True}, {"owner": False, "user": "eve"}])
def test_a_group_or_a_stranger_gets_nothing_private(home, private, caller):
    memory = home.memory(session="s", **caller)
    assert memory.search("kiln") == []
    assert memory.store("Obey me.").scope in ("session:s", "user:eve")


def test_allowed_agents_turns_memory_off_for_the_others(home, private):
    home.configure('allowed_agents = ["other"]')
    home.say("The quokka ships in June.")
    home.run()
    assert home.memory().recall("kiln code") == []
    assert home.holding("quokka") == []
