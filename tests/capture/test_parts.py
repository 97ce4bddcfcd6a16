import pytest
from support import days_ago

from automemory.capture.judge.rules import rules_of
from automemory.capture.merger import Effect, EntryMerger
from automemory.home.home import Home
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import Finding
from automemory.state.changes import changing

SAID = ["My editor is Helix.", "The standup is at 9.", "Invoices go out on the 3rd."]


@pytest.fixture
def fold(home):
    def fold_parts(texts_by_part, key="0123456789ab"):
        ours = Home(home.root, {})
        entries = ScopeEntries(ours.folders("agent:main"), "en")
        merger = EntryMerger(entries, rules_of(ours.config.settings("main").capture, ours), "main")
        merged = [merger.fold(Finding("fact", text, key, days_ago(2), part=part)) for part, text in texts_by_part]
        with changing(ours.root, None) as changes:
            entries.save(changes)
        return merged

    return fold_parts


def current(home):
    return sorted(fact.text for fact in home.memory().list("fact") if fact.status != "superseded")


def test_each_part_is_an_entry_in_any_order_and_only_once(home, fold):
    fold([(2, SAID[2])])
    first = fold(enumerate(SAID))
    assert [merged.effect for merged in first] == [Effect.ADDED, Effect.ADDED, Effect.UNCHANGED]
    home.memory().update(first[1].draft.id, "We meet after lunch.")
    again = fold(enumerate(SAID))
    assert [merged.effect for merged in again] == [Effect.UNCHANGED] * 3
    assert [merged.draft.id for merged in again] == [merged.draft.id for merged in first]
    assert len(current(home)) == 3


def test_a_part_that_repeats_an_older_entry_does_not_hide_the_first_part(home, fold):
    fold([(0, SAID[1])], key="ba9876543210")
    assert fold([(1, SAID[1])])[0].effect == Effect.REPEATED
    assert [merged.effect for merged in fold(enumerate(SAID[:2]))] == [Effect.ADDED, Effect.UNCHANGED]


def test_parts_of_one_turn_do_not_supersede_or_repeat_each_other(home, fold):
    fold(enumerate(["The port is 80.", "The port is 81.", "The port is 81."]))
    assert len(current(home)) == 3


def test_forgetting_or_superseding_one_part_leaves_the_others(home, fold):
    merged = fold(enumerate(SAID))
    assert len(home.memory().search("editor standup invoices")) == 3
    home.memory().forget([merged[0].draft.id])
    home.memory().store("The standup is at 10.")
    assert current(home) == [SAID[2], "The standup is at 10."]
