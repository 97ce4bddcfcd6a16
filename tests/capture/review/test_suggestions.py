import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from suggesting import FILE, capture, entries, found, suggest, suggested_days_ago, waiting
from support import Home, days_ago

from automemory.errors import AutomemoryError
from automemory.text.dates import iso
from automemory.text.plain import one_line

FISH = "I write my scripts for the fish shell."
CAT = "我家的猫叫年糕，不能吃鱼。"
DEPLOY = "We deploy the storefront on Thursdays."
FAILURE = "ModuleNotFoundError: No module named 'lxml'"


def test_a_suggestion_is_listed_by_review_and_nowhere_else(home):
    practice = found("Run the linter before each commit.", kind="practice", age=9)
    assert capture(home, practice).counts["suggestions"] == 1
    assert home.run().ok
    [record] = home.json("review")
    assert (record["kind"], record["session"], record["time"]) == ("practice", "s1", iso(practice.time))
    assert home.memory().get(record["id"]).text == practice.text
    assert (entries(home), home.memory().brief()) == ([], "")
    holders = [name for name, data in home.markdown().items() if practice.text.encode() in data]
    assert [name for name in holders if f"{practice.time.astimezone():%Y-%m-%d}.md" not in name] == [FILE]


def test_the_order_follows_score_recurrence_and_age(home):
    capture(
        home, found(FISH, age=200), found(CAT), found(DEPLOY), found(DEPLOY), found("Tabs in Makefiles.", score=0.9)
    )
    assert waiting(home) == ["Tabs in Makefiles.", DEPLOY, CAT, FISH]


@pytest.mark.parametrize("text", [FISH, CAT])
@pytest.mark.parametrize("in_order", [True, False])
def test_coming_back_in_another_conversation_makes_an_entry_of_the_first_source(home, text, in_order):
    first, again = found(text, age=5), found(text, "s2", kind="correction")
    for finding in (first, again) if in_order else (again, first):
        capture(home, finding)
    [entry] = home.memory().list()
    assert (entry.kind, entry.session, entry.time, entry.count) == ("fact", "s1", iso(first.time), 2)
    assert f"Keys: {first.key} {again.key}" in home.read("memory/facts.md")
    assert "Kept-Because: it came back in another conversation" in home.read("memory/facts.md")
    assert waiting(home) == []


@pytest.mark.parametrize(
    ("session", "fields"), [("s1", {}), ("s2", {"score": 0.29}), ("s2", {"source": "guest"})], ids=str
)
def test_a_repeat_that_is_no_evidence_only_raises_the_count(home, session, fields):
    capture(home, found(FISH, age=1, **fields))
    capture(home, found(FISH, session, **fields))
    assert [record.count for record in home.memory().review()] == [2]
    assert entries(home) == []


def test_a_suggested_repeat_of_an_entry_counts_there(home):
    home.memory().store(FISH)
    capture(home, found(FISH, kind="practice"))
    assert ([entry.count for entry in home.memory().list()], waiting(home)) == ([2], [])


def test_a_finding_with_evidence_replaces_its_suggestion(home):
    capture(home, found(FISH, age=1), found(DEPLOY))
    capture(home, found(FISH, suggested=False))
    assert (entries(home), waiting(home)) == ([FISH], [DEPLOY])


def test_a_promoted_practice_is_shared_like_any_other(home):
    practice = "Always pin dependency versions in a lock file."
    capture(home, found(practice, kind="practice", age=1), found(practice, "s2", kind="practice"))
    capture(home, found(practice, "s3", kind="practice"))
    assert ([(entry.scope, entry.count) for entry in home.memory().list()], waiting(home)) == ([("global", 3)], [])


def test_a_fix_promotes_a_failure_with_its_explanation(home):
    failure = found(FAILURE, kind="error", source="tool", tried="exec: python feed.py", score=0, age=1)
    capture(home, failure, failure._replace(key="0123456789ab", amends=True, context="The parser is not installed."))
    assert (waiting(home), entries(home)) == ([FAILURE], [])
    capture(home, failure._replace(key="ba9876543210", time=days_ago(0), amends=True, fix="pip install lxml"))
    [entry] = home.memory().list(scope="agent:main")
    assert (entry.status, entry.count, waiting(home)) == ("resolved", 1, [])
    assert all(part in entry.text for part in ("feed.py", "not installed", "pip install lxml"))


def test_capturing_again_without_the_state_changes_nothing(home):
    findings = [found(FISH, age=2), found(FISH, "s2"), found(CAT), found(CAT), found(DEPLOY), found("Tabs are fine.")]
    capture(home, *findings)
    ids = {record.text: record.id for record in home.memory().review()}
    home.memory().dismiss(ids[DEPLOY])
    home.memory().accept(ids["Tabs are fine."])
    before = home.markdown()
    shutil.rmtree(home.root / "automemory/state")
    capture(home, *findings)
    assert home.markdown() == before


def test_a_crash_between_the_entry_and_the_suggestions_is_made_good(home):
    capture(home, found(FISH, age=2))
    suggestions = (home.root / FILE).read_bytes()
    again = found(FISH, "s2")
    capture(home, again)
    home.write(FILE, suggestions)
    shutil.rmtree(home.root / "automemory/state")
    capture(home, again)
    assert ([entry.count for entry in home.memory().list()], waiting(home)) == ([2], [])


def test_expiry_counts_from_the_suggesting_and_starts_anew_with_a_repeat(home):
    capture(home, found(FISH, age=400), found(CAT, age=400))
    suggested_days_ago(home, 29)
    assert len(waiting(home)) == 2
    capture(home, found(CAT, age=399))
    home.configure("capture.suggestion_days = 20")
    assert waiting(home) == [CAT]
    assert home.run().ok
    assert FISH not in (home.root / FILE).read_text()
    assert home.memory().search("fish shell")[0].text == FISH


def test_an_expired_suggestion_is_no_evidence(home):
    capture(home, found(FISH, age=40))
    suggested_days_ago(home, 31)
    capture(home, found(FISH, "s2"))
    assert ([record.session for record in home.memory().review()], entries(home)) == (["s2"], [])


def test_the_lowest_go_when_there_are_too_many(home):
    home.configure("capture.max_suggestions = 2")
    capture(home, found(FISH, score=0.4), found(CAT, score=0.8))
    capture(home, found(DEPLOY, score=0.6), found("Tabs are fine.", score=0.1))
    assert waiting(home) == [CAT, DEPLOY]


def test_a_damaged_file_is_reported_and_holds_no_entry_back(home):
    home.write(FILE, b"\xff\xfe\x00broken")
    batch = capture(home, found(FISH, suggested=False), found(DEPLOY))
    assert (entries(home), batch.unfinished) == ([FISH], {"chat"})
    assert FILE in home.cli("review", code=1).stderr


def test_only_the_owner_in_private_sees_suggestions(home):
    home.configure('scopes.public = ["agent:main"]')
    [suggestion] = suggest(home, FISH)
    for caller in ({"owner": False, "user": "eve"}, {"group": True, "session": "room"}):
        memory = home.memory(**caller)
        assert (memory.review(), memory.count_suggestions(), memory.export()["suggestions"]) == ([], {}, [])
        for refused in (memory.get, memory.accept, memory.dismiss):
            with pytest.raises(AutomemoryError):
                refused(suggestion)


def test_a_projects_suggestions_stay_in_the_project(home):
    [suggestion] = suggest(home, DEPLOY, scope="project:shop")
    assert waiting(home) == []
    home.memory(project="shop").accept(suggestion)
    assert (entries(home), entries(home, project="shop")) == ([], [DEPLOY])


@pytest.mark.parametrize("way", ["id", "query", "date", "scope", "message"])
def test_forget_reaches_a_suggestion(home, way):
    finding = found(FISH, age=3)
    capture(home, finding)
    memory = home.memory()
    requests = {
        "id": {"ids": memory.review()[0].id},
        "query": {"query": "fish shell"},
        "date": {"before": days_ago(1).date()},
        "scope": {"scope": "agent:main"},
        "message": {"ids": memory.list("log")[0].id},
    }
    memory.forget(**requests[way])
    memory.close()
    assert home.holding("fish shell") == []


def test_forget_leaves_nothing_of_a_dismissed_suggestion(home):
    home.memory().dismiss(suggest(home, FISH))
    home.cli("forget", "--query", "fish shell", "--yes")
    assert home.holding("fish shell") == []


def exported(home):
    return home.write("export.json", json.dumps(home.memory().export(everything=True)))


def test_suggestions_and_dismissals_move_to_another_home(home, new_home):
    capture(home, found(CAT), found(CAT))
    home.memory().dismiss(suggest(home, FISH))
    other = new_home("other")
    other.memory().import_file(exported(home))
    assert other.memory().import_file(exported(home)).added == {}
    capture(other, found(FISH, "s9"))
    here, there = ([one._replace(path="", line=0) for one in each.memory().review()] for each in (home, other))
    assert there == here != []


def test_an_import_brings_back_nothing_that_was_settled_since(home):
    kept, dismissed, forgotten = suggest(home, FISH, CAT, DEPLOY)
    capture(home, found("My locker code hangs on the door.", suggested=False))
    file = exported(home)
    home.memory().accept(kept)
    home.memory().dismiss(dismissed)
    home.memory().forget(forgotten)
    home.memory().forget(query="locker code")
    assert home.memory().import_file(file).added == {}
    assert (waiting(home), entries(home)) == ([], [FISH])


def test_stats_and_doctor_say_how_many_wait(home):
    suggest(home, FISH, CAT)
    assert "Suggestions waiting: 2." in home.cli("stats").stdout
    [check] = [check for check in home.memory().checks() if check.name == "suggestions"]
    assert check.detail.startswith("2 waiting")


PIECES = ["## [FACT-20260101-00000000] fact", "### Summary", "---", "```", "- Keys: 1", "<!--", "猫", "fish", "\n", " "]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_stays_one_suggestion(tmp_path_factory, text):
    home = Home(tmp_path_factory.mktemp("home"))
    capture(home, found(f"Note {text} end", score=0.9), found(DEPLOY))
    assert [one_line(text) for text in waiting(home)] == [one_line(f"Note {text} end"), DEPLOY]
