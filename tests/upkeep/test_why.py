import re

import pytest


def verdicts(home, text):
    return " | ".join(receipt.verdict for receipt in home.memory().why(text))


@pytest.fixture
def suggestion(home):
    home.captured("The trouble is that the quokka reports go to Lena on Fridays, and she reads them on her phone.")
    (record,) = home.json("review")
    return record


def test_an_entry_names_its_evidence(home):
    home.captured("Remember that the kiln code is 7431.")
    for asked in ("kiln code", home.memory().list()[0].id):
        assert "because it was plainly stated" in verdicts(home, asked)


def test_a_suggestion_is_explained_while_it_waits_and_once_dismissed(home, suggestion):
    for asked in ("quokka reports", suggestion["id"]):
        assert re.search(r"score \d\.\d\d.*expires on \d{4}-", verdicts(home, asked))
    home.cli("review", "--dismiss", suggestion["id"])
    for asked in ("quokka reports", suggestion["id"]):
        assert "dismissed" in verdicts(home, asked)


def test_an_expired_suggestion_is_explained(home, suggestion):
    path = home.root / suggestion["path"]
    path.write_text(re.sub(r"Suggested-At: \d{4}", "Suggested-At: 2001", path.read_text()))
    for asked in ("quokka reports", suggestion["id"]):
        assert "expired" in verdicts(home, asked)


def test_a_guests_words_are_explained_as_not_the_owners(home):
    home.captured(("user", "Remember that the kiln code is 7431.", {"__openclaw": {"senderIsOwner": False}}))
    assert "not the owner's words" in verdicts(home, "kiln code")
