import random

import pytest

from automemory.errors import AutomemoryError
from automemory.state import journal
from automemory.state.revisions import reverse_revisions, revisions_of

KILN = "Remember that the kiln code is 7431."
GLAZE = "Remember that the glaze shelf is in the cellar."


def counts(home):
    return {record.text: record.count for record in home.memory().list("fact")}


def test_captures_do_not_push_the_owners_change_out(home, monkeypatch):
    monkeypatch.setattr(journal, "MAX_CHANGES", 3)
    home.memory().store("The van is parked behind the bakery.")
    for number in range(5):
        home.captured(KILN, session=f"s{number}")
    assert [change.label for change in home.memory().journal()] == ["run", "run", "run", "store"]
    assert home.memory().undo().label == "store"
    assert list(counts(home).values()) == [5]
    assert home.read("memory/facts.md").startswith("# Facts")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_rewording_is_undone_and_later_counts_and_entries_stay(home, line_end):
    home.captured(KILN)
    home.write("workspace/memory/facts.md", home.read("memory/facts.md").replace("\n", line_end))
    (fact,) = home.memory().list()
    home.memory().update(fact.id, "The gate code is 1188.")
    home.captured("Remember that the gate code is 1188.", GLAZE, session="s2")
    home.memory().undo()
    assert counts(home)[fact.text] == 2
    assert len(counts(home)) == 2
    assert home.read("memory/facts.md").count("\n") == home.read("memory/facts.md").count(line_end)


def test_stores_are_undone_one_by_one_after_a_capture_counted_the_same_entry(home):
    home.memory().store("The kiln code is 7431.")
    home.memory().store("The kiln code is 7431.")
    home.captured(KILN)
    home.memory().undo()
    assert list(counts(home).values()) == [2]
    home.memory().undo()
    assert counts(home) == {}


def test_a_hand_edit_after_a_capture_is_still_not_lost(home):
    home.memory().store("The van is parked behind the bakery.")
    home.captured(KILN)
    edited = home.read("memory/facts.md").replace("bakery", "old library")
    home.write("workspace/memory/facts.md", edited)
    with pytest.raises(AutomemoryError, match="would lose that edit"):
        home.memory().undo()
    assert home.read("memory/facts.md") == edited


def test_any_revisions_are_reversed_around_a_later_entry():
    chance = random.Random(7)
    later = "\n## later\ntext\n"
    for _ in range(200):
        sections = [f"\n## {number}\n文 {number}\n- Recurrence-Count: 1\n" for number in range(6)]
        kept = [chance.choice([section, section.replace("文", "new"), ""]) for section in sections]
        before = "# Title\n" + "".join(sections[:4])
        after = "# Title\n" + "".join(kept)
        assert reverse_revisions(revisions_of(before, after), after + later) == before + later
