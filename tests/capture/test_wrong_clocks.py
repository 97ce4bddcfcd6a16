import pytest
from support import days_ago

OLD = "Remember that the staging port is 8080."
NEW = "The staging port is 8443."


def current(home):
    return [entry.text for entry in home.memory().list("fact") if entry.status != "superseded"]


@pytest.mark.parametrize("days_ahead", [0.3, 365])
def test_a_fact_from_the_future_yields_to_one_that_is_stored(home, days_ahead):
    home.captured(OLD, at=days_ago(-days_ahead))
    home.memory().store(NEW)
    assert current(home) == [NEW]


def test_a_fact_from_the_future_yields_to_one_that_is_said_now(home):
    home.captured(OLD, at=days_ago(-365))
    home.captured(f"Remember that {NEW}", session="s2")
    assert ["8443" in text for text in current(home)] == [True]


def test_a_fact_from_the_future_that_is_read_later_does_not_hide_a_stored_one(home):
    home.say(OLD, at=days_ago(-365))
    home.memory().store(NEW)
    assert home.run().ok
    assert NEW in current(home)
