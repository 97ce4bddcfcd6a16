import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLES

from automemory.home.files import split_lines
from automemory.markdown import edits
from automemory.markdown.entries import parse_entries
from automemory.text.plain import printable

# The title, priority and status of each entry, by the name of its sample file.
EXPECTED = json.loads((SAMPLES / "workspaces" / "expected.json").read_bytes())
# The ways in which an editor may have saved a file.
SAVED = {"plain": lambda text: text, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}
# Lines that would change the structure of a file if they were written as they are.
HOSTILE = [
    "## [ERR-20260101-0a0a0a0a] x",
    "```",
    "---",
    "**Status**: resolved",
    "- Keys: 1",
    "<!--",
    "-->",
    "### Fix",
    "\\",
    "\n",
    "<!-- automemory:end -->",
]
TEXTS = (
    st.lists(st.sampled_from(HOSTILE) | st.text(max_size=12), min_size=1)
    .map(lambda parts: printable("\n".join(parts)).strip())
    .filter(bool)
)


def parse(text):
    return parse_entries(text, "agent:main", "learning")


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", EXPECTED)
def test_every_sample_parses_as_expected(name, saved):
    entries = parse(saved((SAMPLES / "workspaces" / name).read_text("utf-8")))
    assert [{"title": e.title, "priority": e.priority, "status": e.status} for e in entries] == EXPECTED[name]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", [name for name in EXPECTED if EXPECTED[name]])
def test_resolving_one_entry_leaves_every_other_byte(home, name, saved):
    text = saved((SAMPLES / "workspaces" / name).read_text("utf-8"))
    lines = split_lines(text)
    for entry in parse(text):
        home.write("workspace/.learnings/LEARNINGS.md", text)
        assert home.memory().resolve(entry.id).status == "resolved"
        after = home.read(".learnings/LEARNINGS.md")
        assert after.startswith("".join(lines[: entry.span.start]))
        assert after.endswith("".join(lines[entry.span.end :]))
        assert [e.id for e in parse(after)] == [e.id for e in parse(text)]


def fact(number, summary):
    return edits.render(f"FACT-20260101-{number:08x}", "fact", {"status": "pending"}, {"Summary": summary})


@given(st.lists(TEXTS, min_size=1, max_size=3), TEXTS, st.data())
def test_any_text_round_trips_and_an_edit_changes_only_its_entry(summaries, new_summary, data):
    facts = [fact(number, summary) for number, summary in enumerate(summaries)]
    text = "\n".join(facts)
    entries = parse(text)
    assert [(entry.summary, entry.status) for entry in entries] == [(summary, "pending") for summary in summaries]

    chosen = data.draw(st.integers(0, len(facts) - 1))
    new_lines = edits.edited(split_lines(text), entries[chosen], {}, {"Summary": new_summary})
    facts[chosen] = fact(chosen, new_summary)
    assert edits.replace_entries(text, [(entries[chosen], new_lines)]) == "\n".join(facts)


def test_an_open_fence_in_an_old_entry_does_not_swallow_the_next():
    old_entry = "\n## [ERR-202604021530]\n\n**Priority**: high\n\n### Context\n{}\n\n---\n"
    contexts = ["it failed:\n```python\nx", "```\nanother", "third"]
    text = "".join(old_entry.format(context) for context in contexts)
    assert len(parse(text)) == len(contexts)
