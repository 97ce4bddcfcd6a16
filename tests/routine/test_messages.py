"""Messages lie under the home, and everything that covers records covers them."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import date

import pytest
from support import SAMPLES, days_ago, wait_until

IN_DAILY_LOG = "capture.messages_in_daily_log = true"
QUOKKA = "How many crates did the quokka shipment have?"


def logged(home, **caller):
    return sorted(record.text for record in home.memory(**caller).list("log", archived=True))


def test_a_message_lies_outside_the_workspace_where_only_the_owner_reads_it(home):
    home.captured(QUOKKA, ("assistant", "It had twelve."))
    (path,) = home.messages.glob("*.md")
    assert {hit.path for hit in home.memory().search("quokka crates")} == {str(path)}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE((home.root / "automemory/messages").stat().st_mode) == 0o700
    assert not any("**user**" in file.read_text() for file in home.workspace.rglob("*.md"))


def test_recall_and_why_find_a_message(home):
    home.captured("The quokka shipment had twelve crates of celadon.", at=days_ago(2))
    assert "twelve crates" in home.memory().recall("How many crates of celadon did the quokka shipment have?")[0].text
    assert home.memory().why(home.memory().list("log")[0].id)


def test_the_setting_keeps_messages_in_the_daily_log_with_the_same_ids(new_home):
    apart, together = new_home("apart"), new_home("together")
    together.configure(IN_DAILY_LOG)
    apart.captured(QUOKKA)
    shutil.copytree(apart.root / "agents", together.root / "agents")
    together.run()
    (record,) = together.memory().list("log")
    assert record.path == str(together.workspace / f"memory/{date.today()}.md")
    assert record.id == apart.memory().list("log")[0].id
    assert not together.messages.exists()


@pytest.mark.parametrize("settings", [("", IN_DAILY_LOG, ""), (IN_DAILY_LOG, "", IN_DAILY_LOG)])
def test_switching_the_setting_and_losing_our_state_logs_nothing_twice(home, settings):
    said = []
    for setting in settings:
        home.configure(setting)
        shutil.rmtree(home.root / "automemory/state", ignore_errors=True)
        said.append(f"Is crate {len(said)} here?")
        home.captured(said[-1])
        assert logged(home) == said


def test_onboarding_holds_no_message_back(home):
    home.write("workspace/BOOTSTRAP.md", "Hello")
    home.captured(QUOKKA)
    assert logged(home) == [QUOKKA]
    assert not (home.workspace / "memory").exists()


@pytest.mark.parametrize("by", ["id", "query", "scope", "date"])
def test_forgetting_leaves_no_copy_and_nothing_comes_back(home, by):
    home.captured(QUOKKA, at=days_ago(3))
    selections = {
        "id": [home.memory().list("log")[0].id],
        "query": ["--query", "quokka"],
        "scope": ["--scope", "agent:main"],
        "date": ["--before", date.today()],
    }
    home.cli("forget", *selections[by], "--yes")
    shutil.rmtree(home.root / "automemory/state/cursors")
    home.run()
    assert home.holding("quokka") == []


def test_a_stored_message_is_taken_back_on_request(home):
    home.captured("The quokka shipment had twelve crates.")
    home.captured("Don't remember this.")
    assert home.holding("quokka") == []


def test_old_messages_are_archived_and_still_found(home):
    home.captured(QUOKKA, at=days_ago(5))
    home.configure("days_to_keep = 2")
    home.run()
    (path,) = home.messages.rglob("*.md")
    assert path.parent.name == "archive"
    assert str(path) in [hit.path for hit in home.memory().search("quokka")]


def test_each_scope_has_messages_of_its_own_and_an_export_carries_them(home, new_home):
    home.captured(QUOKKA)
    line = "- 09:00:00 **user**: Is the kiln hot? <!-- 0123456789ab -->\n"
    home.write(f"automemory/messages/project/archive/{date.today()}.md", line)
    assert logged(home) == [QUOKKA]
    assert logged(home, project="archive") == [QUOKKA, "Is the kiln hot?"]

    export = home.write("export.json", home.cli("export", "--all").stdout)
    other = new_home("other")
    for _ in range(2):
        other.cli("import", export)
        assert logged(other, project="archive") == [QUOKKA, "Is the kiln hot?"]
    (path,) = other.messages.glob("*.md")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(("setting", "folder"), [("", "automemory/messages"), (IN_DAILY_LOG, "workspace/memory")])
def test_the_messages_in_an_export_of_release_1_go_where_the_setting_says(home, setting, folder):
    home.configure(setting)
    for _ in range(2):
        home.cli("import", SAMPLES / "release-1/export.json")
    records = home.memory().list("log", archived=True)
    assert len(records) == len({record.id for record in records}) > 0
    assert all(record.path.startswith(str(home.root / folder)) for record in records)


@pytest.mark.parametrize("said", ["Did the password reset emails bounce?", "记住密码那个勾选框在哪里？"])
def test_a_messages_key_is_not_taken_for_the_password_that_it_speaks_of(home, new_home, said):
    home.configure(IN_DAILY_LOG)
    home.captured(said)
    (record,) = home.memory().list("log")
    other = new_home("other")
    other.cli("import", home.write("export.json", home.cli("export").stdout))
    assert [imported.id for imported in other.memory().list("log")] == [record.id]

    home.configure()
    home.cli("tidy", "--apply")
    assert record.id.removeprefix("log-") in next(home.messages.glob("*.md")).read_text()


def test_review_shows_the_source_message(home):
    said = "The trouble is that the quokka reports go to Lena on Fridays, and she reads them on her phone."
    home.captured(("assistant", "Shall I send the reports?"), said)
    (suggestion,) = home.memory().review()
    assert said in home.memory().source_of(suggestion)


def test_a_message_waits_for_the_team_until_it_is_forgotten(home, hosted):
    server = hosted(lambda _path, _body: (503, {}))
    home.configure(f'team = {{url = "{server.url}", key = "k", recall = false}}')
    home.say(QUOKKA)
    home.run()
    assert any("outbox" in name for name in home.holding("quokka"))
    home.cli("forget", home.memory().list("log")[0].id, "--yes")
    assert home.holding("quokka") == []


def test_a_conversations_scope_expires_with_its_messages(home):
    path = home.write("automemory/messages/session/s9/2026-01-05.md", "- a note\n")
    os.utime(path, (0, 0))
    home.run()
    assert not path.parent.exists()


def test_the_service_indexes_a_hand_edit_of_a_message_unasked(home):
    def indexed():
        with closing(sqlite3.connect(home.root / "automemory/index/index.sqlite")) as index:
            return [text for (text,) in index.execute("SELECT text FROM records WHERE kind = 'log'")]

    home.captured(QUOKKA)
    home.cli("service", "start")
    (path,) = home.messages.glob("*.md")
    for old, new in (("quokka", "wombat"), ("wombat", "numbat")):
        path.write_text(path.read_text().replace(old, new))
        wait_until(lambda new=new: indexed() == [QUOKKA.replace("quokka", new)])
