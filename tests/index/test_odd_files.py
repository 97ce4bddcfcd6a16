"""Links, merge conflicts, encodings and clocks, as they occur in real folders."""

import os
import random
import shutil
import subprocess
import zipfile
from datetime import UTC, date, datetime, timedelta

import pytest
import zstandard
from support import days_ago, unprivileged

from automemory.markdown import logs
from automemory.markdown.entries import first_conflict, parse_entries

FRONT_MATTER = "---\ntitle: Travel policy\n---\n# Hotels\n\nThe limit is 120 euros a night.\n"


def with_base(home, name, content):
    home.write(f"handbook/{name}", content)
    home.memory().add_base("docs", home.root / "handbook")
    return home.memory()


def warnings_of_doctor(home):
    return " ".join(check.detail for check in home.memory().checks() if check.name == "files")


@pytest.mark.parametrize("place", ["workspace/memory", "workspace/notes", "automemory/messages/agent/main"])
def test_a_looping_link_is_named_and_stops_nothing(home, place):
    home.configure('notes.folders = ["notes"]')
    home.write(f"{place}/other.md", "The marmot lives under the shed.\n")
    (home.root / place / "loop.md").symlink_to("loop.md")
    memory = home.memory()
    memory.store("The Quillfeather key is under the mat.")
    assert memory.search("marmot")
    assert any("loop.md" in problem for problem in memory.problems)
    assert "Quillfeather" in str(memory.export())
    home.say("The glaze is dry.")
    memory.run()
    memory.tidy(apply=True)
    memory.forget(query="Quillfeather")
    assert (len(memory.list("log")), home.holding("Quillfeather")) == (1, [])


def test_a_folder_that_cannot_be_opened_is_named_and_hides_no_other(home):
    for name in ("a", "closed", "z"):
        home.write(f"workspace/memory/{name}/note.md", f"The marmot of {name}.\n")
    (home.workspace / "memory/closed").chmod(0o000)
    command = [*unprivileged(), *home.command("export")]
    done = subprocess.run(command, capture_output=True, text=True)
    (home.workspace / "memory/closed").chmod(0o700)
    assert (done.returncode, done.stdout.count("marmot")) == (1, 2)
    assert "closed: Permission denied" in done.stderr


def test_doctor_names_links_that_are_not_followed(home):
    elsewhere = home.write("elsewhere/note.md", "The marmot lives under the shed.\n").parent
    memory = with_base(home, "own.md", "The otter.\n")
    memory.store("Tea is at four.")
    links = {"handbook/linked": elsewhere, "workspace/memory/linked": elsewhere, "handbook/gone.md": "nowhere.md"}
    for name, target in links.items():
        os.symlink(target, home.root / name)
    assert (memory.search("marmot"), memory.problems) == ([], [])
    warnings = warnings_of_doctor(home)
    assert all(f"{home.root / name}: a link" in warnings for name in links)


def fact(number):
    return f"## [FACT-20260301-0000000{number}] fact\n\n### Summary\nShelf {number} holds glaze.\n\n---\n\n"


def test_conflict_markers_anywhere_change_no_entry():
    chance = random.Random(3)
    lines = ("# Facts\n\n" + "".join(map(fact, range(4)))).splitlines()
    expected = [(entry.id, entry.text) for entry in parse_entries("\n".join(lines), "global", "fact")]
    for _ in range(200):
        markers = ["<<<<<<< HEAD", *chance.choice([[], ["||||||| base"]]), "=======", ">>>>>>> origin/main"]
        places = sorted(chance.choices(range(len(lines)), k=len(markers)))
        merged = list(lines)
        for place, marker in reversed(list(zip(places, markers, strict=True))):
            merged.insert(place, marker)
        text = chance.choice(["\n", "\r\n"]).join(merged)
        assert [(entry.id, entry.text) for entry in parse_entries(text, "global", "fact")] == expected
        assert first_conflict(text) == places[0] + 1


def test_a_conflict_is_named_and_kept_but_one_that_was_stored_is_text(home):
    quoted = "Git shows:\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main"
    assert home.memory().store(quoted, "learning").text == quoted
    conflict = f"<<<<<<< HEAD\n{fact(1)}=======\n{fact(2)}>>>>>>> main\n"
    path = home.write("workspace/memory/facts.md", f"# Facts\n\n{conflict}")
    home.memory().store("Tea is at four.")
    assert conflict in path.read_text()
    assert home.memory().list("note") == []
    warnings = warnings_of_doctor(home)
    assert (f"{path}, line 3" in warnings, "LEARNINGS" in warnings) == (True, False)


@pytest.mark.parametrize(
    "saved",
    [
        FRONT_MATTER.replace("\n", " \t\n"),
        "\ufeff" + FRONT_MATTER.replace("\n", "\r\n"),
        FRONT_MATTER.replace("\n", "\r"),
        "\n" + FRONT_MATTER.replace("title", "\n# from the wiki\n'Title'"),
        FRONT_MATTER.replace("\n---\n", "\n...\n"),
        FRONT_MATTER.encode("utf-16"),
        FRONT_MATTER.encode("utf-16-be"),
    ],
)
def test_a_document_reads_the_same_however_it_was_saved(home, saved):
    memory = with_base(home, "travel.md", saved)
    assert [record.title for record in memory.list("note")] == ["Travel policy > Hotels"]


def test_prose_between_two_rules_is_no_front_matter(home):
    assert with_base(home, "a.md", "---\nThe marmot sleeps.\n\n---\nThe otter swims.\n").search("marmot")


@pytest.mark.parametrize("name", ["policy.txt", "policy.py"])
def test_a_document_in_another_encoding_is_named_without_failing_searches(home, name):
    home.write("handbook/other.txt", "The otter policy.\n")
    memory = with_base(home, name, "# 差旅政策\n".encode("gbk"))
    assert (len(memory.search("policy")), memory.problems) == (1, [])
    assert f"{name}: not indexed, since it is not Unicode" in warnings_of_doctor(home)


def test_a_docx_that_unpacks_past_the_limit_is_refused(home):
    memory = with_base(home, "huge.docx", b"")
    archive = zipfile.ZipFile(home.root / "handbook/huge.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("word/document.xml", "w") as part:
        for _ in range(257):
            part.write(b" " * 1_000_000)
    memory.search("anything")
    assert "unpacks to more than the limit" in memory.problems[0]


@pytest.mark.parametrize("filler", [b"\n", b"x", b"{}\n"])
def test_a_transcript_that_unpacks_past_the_limit_is_refused_and_the_others_are_read(home, filler):
    frame = zstandard.compress(filler * 1_000_000)
    home.write("agents/main/sessions/huge.jsonl.zst", frame * 300)
    home.say("The glaze is dry.")
    (step,) = home.run(steps=["capture"]).steps
    assert step.counts["messages"] == 1
    assert any("huge.jsonl.zst: unpacks to more than the limit" in problem for problem in step.problems)


def test_times_do_not_depend_on_the_zone_in_which_the_index_was_built(home, zone):
    zone("UTC")
    said_at = days_ago(1).replace(microsecond=0)
    home.captured("Remember that the kiln code is 7431.", ("assistant", "The code is noted."), at=said_at)
    earlier = "## 09:00 <!-- automemory:1 session=s -->\n\n- 09:00:00 **user**: Hi <!-- 0123456789ab -->\n\nA note.\n"
    home.write("workspace/memory/2026-03-01.md", earlier)
    home.write("workspace/.learnings/LEARNINGS.md", "## 2026-03-02 10:00: Dry the clay first\n")

    def times():
        records = [record for kind in (None, "log", "note") for record in home.memory().list(kind)]
        return {record.text: record.time for record in records}

    times()
    zone("CST-8")
    before = times()
    shutil.rmtree(home.root / "automemory/index")
    assert times() == before
    assert datetime.fromisoformat(before["The code is noted."]) == said_at
    assert before["Hi"] == "2026-03-01T09:00:00+08:00"


def test_messages_keep_their_times_through_the_hour_that_comes_twice(zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    start = datetime(2026, 10, 25, tzinfo=UTC)
    times = [(start + timedelta(minutes=25 * step)).astimezone() for step in range(6)]
    lines = [logs.LogLine(0, f"{number:012}", time, "s", "user", "", "Hi") for number, time in enumerate(times)]
    text = logs.render_block(lines)
    zone("UTC")
    assert [line.time for line in logs.parse_log(text.splitlines(), date(2026, 10, 25))] == times


def test_a_day_with_and_without_stated_zones_gets_its_episodes(home):
    said_at = days_ago(1).astimezone()
    earlier = "- 00:00:00 **user**: Why does the wheel squeak when it turns? <!-- 0123456789ab -->\n"
    heading = "## 00:00 <!-- automemory:1 session=earlier -->"
    home.write(f"automemory/messages/agent/main/{said_at.date()}.md", f"{heading}\n\n{earlier}")
    home.captured("Why does the kiln trip the breaker?", ("assistant", "Its element has a short."), at=said_at)
    assert "s1" in [episode.session for episode in home.memory().timeline()]


def test_an_episode_keeps_its_clock_when_the_owner_travels(home, zone):
    zone("UTC")
    said_at = days_ago(2).astimezone().replace(hour=9, minute=30)
    home.captured("Why does the kiln trip the breaker?", at=said_at)
    zone("Asia/Shanghai")
    home.captured(("assistant", "Its element has a short."), at=said_at.replace(minute=31))
    assert "- 09:30 Why does the kiln" in home.read(f"memory/{said_at.date()}.md")
