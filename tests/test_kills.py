"""Kills each writing command at seeded points, beside other writers, and runs it again.

The home must then hold what it would hold without the kill. Forgetting has such a test of its own.
"""

import json
import random
import shutil
import signal
from collections import Counter

import pytest
from killing import finished, start
from suggesting import suggest
from support import Home, days_ago

from automemory.markdown.edits import render
from automemory.upkeep.tidy.overflow import OVERFLOW

KILLS_PER_COMMAND = 4  # Raise it past 100 to try every point.
PORT = "The staging port is 8080."
JUNK = "Open the second drawer and read the label aloud."
RIVAL = "The van is parked behind the bakery."
FOREIGN = "Another program wrote this line."


def talk(home, *days):
    for day in days:
        turns = [f"Why does kiln {day} trip the breaker?", ("assistant", f"The element of kiln {day} has a short.")]
        home.say(*turns, f"Remember that shelf {day} holds glaze number {day}0.", session=f"s{day}", at=days_ago(day))


def storing(home):
    home.memory().pin(home.memory().store(PORT).id)
    return ["store", "The staging port is 8443."]


def correcting(home):
    home.memory().pin(home.memory().store(PORT).id)
    home.say(("assistant", "Staging is on port 8080."), "That's wrong, the staging port is 8443, not 8080.")
    return ["capture"]


def updating(home):
    return ["update", home.memory().store(PORT).id, "The gate code is 1188."]


def resolving(home):
    return ["resolve", home.memory().store("The linker ran out of memory.", "error").id, "--fix", "Add swap."]


def pinning(home):
    return ["pin", home.memory().store(PORT).id]


def unpinning(home):
    return ["unpin", home.memory().pin(home.memory().store(PORT).id).id]


def reviewing(home):
    older = home.memory().store(PORT)
    kept, dismissed, merged, newer = suggest(
        home, "Clay comes on Mondays.", "The wheel squeaks.", "Staging listens on 8080.", "Staging has no port now."
    )
    decisions = [
        {"id": kept, "action": "keep"},
        {"id": dismissed, "action": "dismiss"},
        {"id": merged, "action": "merge", "target": older.id},
        {"id": newer, "action": "supersede", "target": older.id},
    ]
    return ["review", "--apply", home.write("decisions.json", json.dumps(decisions))]


def writing_episodes(home):
    talk(home, 1, 2)
    home.run()
    home.memory().forget(query="shelf 1")
    home.say(
        "And what about the pug mill?", ("assistant", "The pug mill needs a new seal."), session="s2", at=days_ago(2)
    )
    talk(home, 3)
    return ["capture"]


def digesting(home):
    home.write("workspace/MEMORY.md", "# Mine\n\nMy own note.\n")
    talk(home, 15, 22, 29, 36)
    home.run()
    talk(home, 8)
    home.run(steps=["capture"])
    return ["digest"]


def archiving(home):
    home.configure("days_to_keep = 90")
    talk(home, 40, 41)
    home.run()
    home.memory().resolve(home.memory().store("The linker ran out of memory.", "error").id)
    home.configure()
    return ["archive"]


def moving_logs(home):
    home.configure("capture.messages_in_daily_log = true")
    talk(home, 1, 2)
    home.run(steps=["capture"])
    home.configure()
    return ["tidy", "--apply"]


def tidying(home):
    home.captured(JUNK)
    shutil.rmtree(home.root / "automemory/suggestions", ignore_errors=True)
    (line,) = home.memory().list("log")
    fields = {"logged": line.time, "source": "user (main)", "rule": "classifier", "count": "1", "keys": line.id[4:]}
    home.write(
        "workspace/memory/facts.md", "# Facts\n\n" + render("FACT-20260405-0a0b0c0d", "fact", fields, {"Summary": JUNK})
    )
    home.write("openclaw.json", json.dumps({"agents": {"defaults": {"bootstrapMaxChars": 600}}}))
    sections = [f"## Firing {number}\n\n{f'Firing {number} reached cone six. ' * 6}\n\n" for number in range(5)]
    home.write("workspace/MEMORY.md", "# Mine\n\n" + "".join(sections))
    return ["tidy", "--apply"]


def importing(home):
    source = Home(home.root.with_name("source"))
    talk(source, 1, 2)
    source.run()
    source.write("workspace/memory/garden.md", "The marmot lives under the shed.\n")
    suggest(source, "Clay comes on Mondays.")
    home.memory().store(PORT)
    return ["import", home.write("export.json", json.dumps(source.memory().export()))]


def migrating(home):
    rows = [
        {"text": "Clay comes on Mondays.", "scope": "agent:main"},
        {"text": "The gate is green.", "scope": "global"},
    ]
    return ["import", home.write("other.json", json.dumps({"memories": rows}))]


def undoing(prepare):
    def prepare_undo(home):
        assert finished(start(home, prepare(home))) == 0
        return ["undo", home.memory().journal()[0].id]

    prepare_undo.__name__ = f"undoing_{prepare.__name__}"
    return prepare_undo


def place_of(record, home):
    """What a host appends to MEMORY.md pushes more of it out, so its two files count as one."""
    return record.path.removeprefix(str(home.root)).replace(OVERFLOW, "MEMORY.md")


def held(home):
    """All that the home holds, without what differs between two runs: ids and times."""
    with home.memory() as memory:
        records = [record for kind in (None, "log", "note") for record in memory.list(kind, archived=True)]
        contents = Counter((r.text, r.status, r.count, place_of(r, home)) for r in records)
        contents.update((record.text, "suggested") for record in memory.review())
        contents.update((record.text, "in the profile") for record in memory.profile().entries)
        assert memory.problems == []
    return contents


def current_texts(contents):
    return {text for text, status, *_ in contents if status != "superseded"}


def meddle(home):
    """Append to every daily log and to MEMORY.md, as a host does, with no regard for our lock."""
    for path in (home.workspace / "MEMORY.md", *home.workspace.glob("memory/20*.md")):
        with path.open("a") as file:
            file.write(f"\n# Theirs\n\n{FOREIGN}\n")
    return sum(text.count(FOREIGN.encode()) for text in home.markdown().values())


def run_beside_a_rival(home, command, **options):
    processes = [
        start(home, command, **options),
        start(home, ["store", RIVAL, "--kind", "practice", "--scope", "global"]),
    ]
    code, rivals_code = map(finished, processes)
    assert rivals_code == 0
    return code


COMMANDS = [
    storing,
    correcting,
    updating,
    resolving,
    pinning,
    unpinning,
    reviewing,
    writing_episodes,
    digesting,
    archiving,
]
COMMANDS += [moving_logs, tidying, importing, migrating]
COMMANDS += map(undoing, [storing, reviewing, archiving, moving_logs, tidying, importing])


@pytest.mark.parametrize("prepare", COMMANDS)
def test_a_kill_loses_doubles_and_brings_back_nothing(home, new_home, tmp_path, prepare):
    def copy(name):
        made = new_home(name)
        shutil.copytree(home.root, made.root, dirs_exist_ok=True)
        return made

    command = prepare(home)
    before = held(home)
    unharmed = copy("unharmed")
    assert run_beside_a_rival(unharmed, command, tally=tmp_path / "steps") == 0
    expected = held(unharmed)
    assert {key for key in expected if key[0] != RIVAL} != set(before)

    steps = range(1, (tmp_path / "steps").stat().st_size + 1)
    for step in random.Random(prepare.__name__).sample(steps, min(len(steps), KILLS_PER_COMMAND)):
        killed = copy(f"killed at {step}")
        assert run_beside_a_rival(killed, command, dies_at=step) in (-signal.SIGKILL, 0)
        interrupted = held(killed)
        assert current_texts(before) & current_texts(expected) <= current_texts(interrupted), step
        foreign_lines = meddle(killed)
        is_stored = command[0] == "store" and interrupted == expected  # A second store would count as a repeat.
        if not is_stored:
            finished(start(killed, command))
        ours = {key: count for key, count in held(killed).items() if FOREIGN not in key[0]}
        assert ours == expected, step
        assert sum(text.count(FOREIGN.encode()) for text in killed.markdown().values()) == foreign_lines, step
