"""What is written as an episode is read back as it, whatever it says and however an editor saves it."""

import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from automemory.markdown.episodes import (
    MAX_LINE_CHARS,
    Label,
    episodes_in,
    labelled,
    render_episode,
    with_episode_replaced,
)
from automemory.text.plain import escape_for_prompt

KEY = "988ad4cabe8a"
START = datetime(2026, 4, 5, 9, 12)
PARTS = ("Build a frost alarm", "Result: It runs at 17:00", "待办：要发短信吗？")
PIECES = [
    "<!--",
    "-->",
    f"<!-- ep1 log-{KEY} 3f2a -->",
    "- ",
    "1. ",
    "09:12 ",
    "\n",
    "\r",
    "\\",
    "# ",
    "```",
    " ",
    "窑",
]
SAVED = {
    "as it is": lambda text: text,
    "with a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with stars": lambda text: re.sub(r"(?m)^( *)- ", r"\1*   ", text),
    "with numbers": lambda text: re.sub(r"(?m)^( *)- ", r"\g<1>1. ", text),
    "with tabs": lambda text: re.sub(r"(?m)^  ", "\t", text),
    "with spaces that do not break": lambda text: re.sub(r"(?m)^  - ", "\xa0\xa0-\xa0", text),
    "with blank lines": lambda text: text.replace("\n", "\n\n"),
    "with spaces at the ends": lambda text: text.replace("\n", "  \n"),
    "without a last line end": str.rstrip,
    "under a title": lambda text: f"---\ntags: [log]\n---\n# Sunday\n\n{text}",
}

said = st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=6)), max_size=8).map("".join)
summaries = st.builds(lambda wanted, result: [f"{wanted} x", f"Result: {result}"], said, said)
own_text = st.text(" \t#-*a窑<!>\n", max_size=20).map(lambda text: f"mine{text}\n")


@given(st.lists(summaries, min_size=1, max_size=3), st.datetimes(), st.booleans(), st.sampled_from(sorted(SAVED)))
def test_any_words_stay_within_their_episode(many, start, by_model, how):
    text = "".join(render_episode(KEY, start, parts, by_model) for parts in many)
    clock = start.time().replace(second=0, microsecond=0)
    expected = ["\n".join(escape_for_prompt(part, MAX_LINE_CHARS) for part in parts) for parts in many]
    found = episodes_in(SAVED[how](text))
    assert [episode.content for episode in found] == [(KEY, clock, one, by_model) for one in expected]
    assert all(episode.is_untouched for episode in found)


@given(own_text, own_text, summaries, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_replacing_an_episode_keeps_every_other_byte(above, below, parts, line_end, bom):
    def file(episode):
        return bom + (above + episode + below).replace("\n", line_end)

    text = file(render_episode(KEY, START, PARTS))
    new = render_episode(KEY, START, parts)
    (episode,) = episodes_in(text)
    assert with_episode_replaced(text, episode, new) == file(new)
    assert with_episode_replaced(text, episode, "") == file("")


@given(st.lists(st.one_of(st.sampled_from([*PIECES, "  - Open: ", "25:61 "]), st.text(max_size=4))).map("".join))
def test_any_text_gives_episodes_that_do_not_overlap_and_have_a_part_for_each_line(text):
    end = 0
    for episode in episodes_in(text):
        assert end <= episode.start < episode.end == episode.start + len(episode.parts)
        end = episode.end


@pytest.mark.parametrize(("old", "new"), [("frost", "cold"), ("09:12", "10:00"), ("17:00\n", "17:00\n  and more\n")])
def test_a_change_of_words_is_an_edit(old, new):
    (episode,) = episodes_in(render_episode(KEY, START, PARTS).replace(old, new))
    assert not episode.is_untouched


def test_the_owners_paragraph_after_a_blank_line_is_no_part_of_it():
    (episode,) = episodes_in(render_episode(KEY, START, PARTS) + "\n  - My own thought\n")
    assert (episode.parts, episode.is_untouched) == (PARTS, True)


@pytest.mark.parametrize("clock", ["9:12", "09：12"])
def test_a_time_may_be_typed_another_way(clock):
    (episode,) = episodes_in(render_episode(KEY, START, PARTS).replace("09:12", clock))
    assert (episode.clock, episode.parts) == (START.time(), PARTS)


@pytest.mark.parametrize("label", ["Open: ", "open：", "OPEN : ", "**Open**: ", "**Open:** ", "待办: "])
def test_a_label_may_be_typed_another_way(label):
    assert labelled(f"{label}Call Bo at 9:30") == (Label.OPEN, "Call Bo at 9:30")
