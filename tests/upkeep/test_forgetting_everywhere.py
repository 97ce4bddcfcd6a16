"""`forget` on a home that holds the text in every layer, with crashes and imports."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys

import pytest
from support import DYING, days_ago, free_port

from automemory.home import files
from automemory.state.activity import log_problem
from automemory.state.review_calls import ReviewCalls

WORD = "zanzibar"
FACT = "We decided to store the backups at Zanzibar-7."
KEPT = ["We decided to fire the kiln on Fridays.", "Please order a new shelf for the kiln."]
NOTES = "# Notes\n\n- keep this\n\n{}- and this\n"
PROMPT = {"hook": "before_prompt_build", "event": {"prompt": FACT}, "ctx": {"agentId": "main", "sessionId": "s9"}}
KILLS = 8
STEPS = {"query": 70, "ids": 70, "bulk": 40}  # about how often each request writes


def fill(home, model=False):
    """Tell one fact, and have it reach the summaries, the profile, the journal, the outbox and the log of turns."""
    home.configure(f'team.url = "http://127.0.0.1:{free_port()}"\nteam.recall = false', model=model)
    home.say(FACT, ("assistant", f"Noted: {FACT}"), KEPT[0], at=days_ago(40))
    home.say(FACT, KEPT[1], session="s2", at=days_ago(9))
    home.write("workspace/memory/notes.md", NOTES.format("- The ferry to Zanzibar leaves at noon.\n\n"))
    home.run()
    with home.memory() as memory:
        [fact] = [entry for entry in memory.list("fact") if WORD in entry.text.lower()]
        memory.pin(fact.id)
    home.cli("hook", "openclaw", stdin=json.dumps(PROMPT))
    return fact.id


def fill_every_layer(home, model=False):
    fill(home, model)
    home.say("I think the Zanzibar office is rather slow on Mondays.", session="s3", at=days_ago(2))
    home.say(("failed", "ping zanzibar-7", "error: permission denied: zanzibar-7"), session="s4")
    home.say("Send the parcel to Zanzibar Lane please.", session="s5")
    home.say("Send the invoice to the office in Zanzibar please.", session="s6")
    home.run()
    with home.memory() as memory:
        memory.update(memory.store("The Zanzibar key is under the mat.").id, "The Zanzibar key is in the drawer.")
        memory.dismiss([next(one.id for one in memory.review() if "Zanzibar" in one.text)])
    home.write("workspace/USER.md", "- Born in Zanzibar\n")
    home.write("workspace/memory/dreaming/light/2026-01-01.md", f"- {FACT}\n")
    home.run()


def what_is_kept(home):
    with home.memory() as memory:
        records = [*memory.list(), *memory.list("log"), *memory.list("note")]
    return sorted(record.text for record in records if "Crate" not in record.text)


@pytest.mark.parametrize("served", [False, True])
def test_no_byte_of_the_home_holds_the_text_afterwards(home, served):
    fill_every_layer(home, model=True)
    state = home.root / "automemory/state"
    log_problem(str(home.root), "openclaw", f"the server refused {FACT}")
    home.write("automemory/state/service.log", f"started\nrefused: {FACT}\n")
    ReviewCalls(last_failure=f"the model refused {FACT}").save(home.root, "main")
    shutil.copy(home.root / "automemory/index/index.sqlite", home.root / "automemory/index/index.sqlite.damaged")
    for moved in (home.workspace / "memory/2020-01-01.md", state / "journal/99.json", state / "outbox/main/9-a.json"):
        files.staging_path(moved).write_text(FACT)
    if served:
        home.cli("service", "start")
        home.cli("recall", "Where are the backups?")
    layers = ["messages/", "suggestions/", "facts.md", "ERRORS.md", "memory/20", "memory/archive/", "MEMORY.md"]
    layers += ["USER.md", "dreaming/", "injected.jsonl", "journal/", "outbox/", "index.sqlite", "review/", "hooks.log"]
    holding = " ".join(home.holding(WORD))
    assert [layer for layer in layers if layer not in holding] == []

    home.cli("forget", "--query", WORD, "--yes")

    assert home.holding(WORD) == []
    assert WORD not in home.cli("profile").stdout.lower()
    assert [line.text for line in home.memory().list("log")] == KEPT[::-1]
    home.run()
    assert home.holding(WORD) == []


@pytest.mark.parametrize("way", ["query", "ids"])
def test_an_earlier_export_brings_nothing_back_in_any_layer(home, tmp_path, way):
    fill_every_layer(home)
    home.write("workspace/.learnings/LEARNINGS.md", "# Learnings\n\n## 2026-03-02 Zanzibar is far\nTake a day.\n")
    home.cli("export", tmp_path / "export.json")
    with home.memory() as memory:
        if way == "query":
            memory.forget(query=WORD)
        else:
            records = [*memory.list(), *memory.list("log"), *memory.list("note"), *memory.review()]
            memory.forget([record.id for record in records if WORD in record.text.lower()])
    left, kept = home.holding(WORD), what_is_kept(home)
    assert not any(WORD in text.lower() for text in kept)
    home.cli("import", tmp_path / "export.json")
    assert (home.holding(WORD), what_is_kept(home)) == (left, kept)


@pytest.mark.parametrize("way", ["query", "ids", "bulk"])
def test_killed_beside_other_writers_it_finishes_when_run_again(home, tmp_path, way):
    fact = fill(home)
    [note] = [note.id for note in home.memory().list("note") if "ferry" in note.text]
    requests = {"query": ["--query", WORD], "ids": [fact, note], "bulk": ["--before", f"{days_ago(20):%Y-%m-%d}"]}
    forget = ["forget", *requests[way], "--yes"]
    home.cli("export", tmp_path / "export.json")
    saved = shutil.copytree(home.root, tmp_path / "saved")
    home.cli(*forget)
    expected = what_is_kept(home)
    assert KEPT[1] in expected

    kills = 0
    for steps in random.Random(way).sample(range(1, STEPS[way]), KILLS):
        shutil.rmtree(home.root)
        shutil.copytree(saved, home.root)
        home.say("Crate 1 is on the shelf.", session="crates")
        dying = subprocess.Popen([sys.executable, "-c", DYING, str(steps), "--home", home.root, *forget])
        writers = [subprocess.Popen(home.command(*words)) for words in (["run"], ["store", "Crate 2 is in the shed."])]
        assert [writer.wait() for writer in writers] == [0, 0]
        if dying.wait() == -signal.SIGKILL:
            kills += 1
            home.cli(*forget)
        if way != "bulk":
            assert home.holding(WORD) == [], steps
            assert home.read("memory/notes.md").split() == NOTES.format("").split()

        shutil.rmtree(home.root / "automemory/state/cursors")
        with home.memory() as memory:
            memory.import_file(tmp_path / "export.json")
            memory.run()
            assert [
                sum(f"Crate {n}" in one.text for one in memory.list(kind)) for n, kind in [(1, "log"), (2, "fact")]
            ] == [1, 1]
        assert what_is_kept(home) == expected, steps
        assert not os.listdir(home.root / "automemory/state/forgetting")
    assert kills >= KILLS / 2
