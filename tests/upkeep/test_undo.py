import itertools
import json
import random
import signal

import pytest
from killing import finished, start

from automemory.errors import AutomemoryError
from automemory.state import journal
from automemory.state.changes import journalled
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


def test_a_change_that_spans_a_forget_keeps_none_of_its_text(home):
    notes = home.write("workspace/memory/notes.md", "The Quillfeather key is under the mat.\n")
    with journalled(home.root, "run", dry_run=False) as changes:
        changes.rewrite(notes, lambda _text: "Nothing is under the mat.\n")
        home.memory().forget(query="Quillfeather")
    assert home.holding("Quillfeather") == []


def interrupt_undo(home, written):
    """Kill the undo of an import of four notes, once it has removed so many of them."""
    rows = [{"scope": "agent:main", "path": f"memory/n{number}.md", "text": f"Note {number}.\n"} for number in range(4)]
    export = home.write("export.json", json.dumps({"format": "automemory-export", "version": 1, "files": rows}))
    for step in itertools.count(1):
        home.memory().import_file(export)
        assert finished(start(home, ["undo"], dies_at=step)) == -signal.SIGKILL
        if len(list(home.workspace.glob("memory/n?.md"))) == len(rows) - written:
            return
        home.memory().undo()


def test_an_interrupted_undo_is_completed_by_the_next_writer_and_takes_no_second_change(home):
    home.memory().store("The van is parked behind the bakery.")
    interrupt_undo(home, written=1)
    home.run()
    assert list(home.workspace.glob("memory/n?.md")) == []
    assert home.memory().undo().label == "import"
    assert len(counts(home)) == 1


def test_an_edit_during_an_interrupted_undo_is_kept(home):
    interrupt_undo(home, written=1)
    edited = max(home.workspace.glob("memory/n?.md"))
    edited.write_text("Mine now.\n")
    home.memory().undo()
    assert list(home.workspace.glob("memory/n?.md")) == [edited]
    assert edited.read_text() == "Mine now.\n"
