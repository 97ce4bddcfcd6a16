"""A file that a later release wrote is refused by name, and stays as it is."""

import re
from datetime import timedelta

import pytest
from support import days_ago

from automemory.errors import AutomemoryError
from automemory.state.review_calls import ReviewCalls
from automemory.state.turn_log import LoggedTurn

NOON = days_ago(8).astimezone().replace(hour=12, minute=0)
STATED_VERSION = r'(<!-- ep|<!-- automemory:|automemory/|, version |"version": ?)\d+'
REFUSAL = "version 9 of its format"


@pytest.fixture
def used(home):
    home.captured(
        "Can you build a frost alarm for the nursery?",
        "We decided to use gas for the kiln.",
        "my sister does the webshop and we mostly grow perennials",
        "I usually start at the warehouse at 4:30 so evenings are bad",
        at=NOON,
    )
    home.memory().dismiss([home.memory().review()[0].id])
    return home


def from_a_later_release(path):
    text, count = re.subn(STATED_VERSION, r"\g<1>9", path.read_text())
    assert count
    path.write_text(text)
    return path.read_bytes()


@pytest.mark.parametrize(
    "pattern",
    [
        "workspace/memory/2*.md",
        "workspace/MEMORY.md",
        "automemory/messages/agent/main/*.md",
        "automemory/suggestions/*.md",
        "automemory/suggestions/dismissed.keys",
        "automemory/state/marks/episodes-2*.keys",
        "automemory/state/episodes/main.json",
        "automemory/state/allowance.json",
    ],
)
def test_a_run_names_the_file_and_leaves_it(used, pattern):
    (path,) = used.root.glob(pattern)
    before = from_a_later_release(path)
    later = NOON + timedelta(minutes=5)
    used.say("We decided to sell the van.", "the list only changes once a day anyway, thats way too often", at=later)
    problems = [problem for step in used.run().steps for problem in step.problems]
    assert any(path.name in problem and REFUSAL in problem for problem in problems), problems
    assert path.read_bytes() == before


def test_undo_refuses_a_later_journal(used):
    path = max((used.root / "automemory/state/journal").glob("*.json"))
    before = from_a_later_release(path), used.markdown()
    with pytest.raises(AutomemoryError, match="Upgrade automemory"):
        used.memory().undo()
    assert (path.read_bytes(), used.markdown()) == before


def test_a_later_log_of_turns_is_not_taken_for_an_empty_one(home):
    from_a_later_release(home.write("automemory/state/injected.jsonl", LoggedTurn(1, "main", "s1", "", []).to_line()))
    assert REFUSAL in home.cli("injected", code=1).stderr


def test_a_later_count_of_calls_is_not_started_afresh(home):
    ReviewCalls().save(home.root, "main")
    from_a_later_release(home.root / "automemory/state/review/main.json")
    with pytest.raises(AutomemoryError, match=REFUSAL):
        ReviewCalls.load(home.root, "main")


def test_the_owners_comment_is_not_taken_for_a_later_episode(home):
    home.write(f"workspace/memory/{NOON.date()}.md", "Cut the podcast <!-- ep12 is next -->\n")
    home.captured("Can you build a frost alarm for the nursery?", at=NOON)
    assert len(home.memory().timeline()) == 1


@pytest.mark.parametrize("name", ["config.toml", "rules.toml"])
def test_later_settings_ask_for_an_upgrade_before_their_keys_are_judged(home, name):
    home.say("We decided to use gas for the kiln.")
    home.write(f"automemory/{name}", "a_later_key = true\nversion = 9\n")
    refused = home.cli("run", code=1)
    assert f"{name}: written in {REFUSAL}" in refused.stdout + refused.stderr
