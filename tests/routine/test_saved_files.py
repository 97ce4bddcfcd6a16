"""The daily log, the messages and the digest mean the same after an editor or a formatter has saved them."""

import re
from datetime import timedelta

import pytest
from support import days_ago

NOON = days_ago(8).astimezone().replace(hour=12, minute=0)
PROMPT = "Can you build a frost alarm for the nursery?"
SAVED = {
    "a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "stars": lambda text: re.sub(r"(?m)^( *)- ", r"\1* ", text),
    "wide list marks": lambda text: re.sub(r"(?m)^( *)- ", r"\1\1-   ", text),
    "spaces that do not break": lambda text: re.sub(r"(?m)^( *-|##) ", "\\1\xa0", text),
    "blank lines under headings": lambda text: re.sub(r"(?m)^(#.*)\n(?!\n)", "\\1\n\n", text),
    "spaces at the ends": lambda text: text.replace("\n", " \n"),
    "no last line end": str.rstrip,
}


def records(home):
    memory = home.memory()
    return [(one.id, one.time, one.session, one.text) for one in (*memory.timeline(), *memory.list(kind="log"))]


@pytest.mark.parametrize("how", SAVED)
def test_they_read_the_same_and_go_on_following_the_conversation(home, how):
    home.captured(PROMPT, "We decided to use gas for the kiln.", ("assistant", "Shall the alarm text Maaike?"), at=NOON)
    before = records(home)
    for path in (*home.workspace.glob("memory/2*.md"), *home.messages.glob("*.md"), home.workspace / "MEMORY.md"):
        path.write_bytes(SAVED[how](path.read_text()).encode())
    saved = home.markdown()
    assert home.run().ok
    assert (records(home), home.markdown()) == (before, saved)

    reply = ("assistant", "The frost alarm now runs every day.")
    home.captured(reply, "We decided to sell the old van.", at=NOON + timedelta(minutes=5))
    (episode,) = home.memory().timeline()
    assert "runs every day" in episode.text
    digest = home.read("MEMORY.md")
    assert [digest.count(words) for words in ("Week ending", "gas for the kiln", "old van")] == [1, 1, 1]
