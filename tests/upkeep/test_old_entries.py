import shutil

import pytest

from automemory.markdown.edits import render

JUNK = "Open the second drawer and read the label aloud."
FILES = {"fact": "memory/facts.md", "practice": ".learnings/shared/best-practices.md"}


def as_release_1(home, said=JUNK, summary=None, kind="fact", **changed):
    """Log a message, and give it the entry that release 1 would have written."""
    home.captured(said)
    shutil.rmtree(home.root / "automemory/suggestions", ignore_errors=True)
    (line,) = home.memory().list("log")
    fields = {"logged": line.time, "source": "user (main)", "rule": "classifier", "count": "1", "keys": line.id[4:]}
    entry = render("FACT-20260405-0a0b0c0d", kind, fields | changed, {"Summary": summary or said})
    home.write(f"workspace/{FILES[kind]}", f"# Entries\n\n{entry}")


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("has_transcript", [True, False])
def test_junk_is_shown_then_suggested_and_can_be_brought_back(home, kind, has_transcript):
    as_release_1(home, kind=kind)
    if not has_transcript:
        shutil.rmtree(home.root / "agents/main/sessions")
    before = home.markdown()
    (preview,) = home.memory().tidy()
    assert f"-{JUNK}" in preview.diff
    assert home.markdown() == before
    home.memory().tidy(apply=True)
    assert home.memory().list() == home.memory().tidy() == []
    (suggestion,) = home.json("review")
    assert suggestion["text"] == JUNK
    home.memory().undo()
    assert home.markdown() == before


@pytest.mark.parametrize(
    "how",
    [
        {"said": "Remember that the kiln code is 7431."},
        {"summary": "The labels are in the second drawer."},
        {"source": "store (main)"},
        {"count": "2"},
        {"status": "promoted"},
        {"evidence": "the owner accepted it"},
    ],
)
def test_an_entry_stays_if_it_has_evidence_or_was_touched(home, how):
    as_release_1(home, **how)
    assert home.memory().tidy(apply=True) == []
