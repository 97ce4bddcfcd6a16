import json
import os
import pty
import subprocess

import pytest

SECRET = "sk-" + "aB3dE6gH9jK2mN5pQ8sT1vW4"
TEMPLATE = (
    "# USER.md - About Your Human\n\n_Learn about the person you're helping. Update this as you go._\n\n"
    "- **Name:**\n- **Pronouns:** _(optional)_\n- **Timezone:**{}\n"
)
OUR_LOG = "# 2020-01-05\n\n## 09:00 <!-- automemory:1 session=s -->\n\n- 09:00:00 **user**: Hi <!-- 0123456789ab -->\n"
RESOLVED = "## [ERR-20200101-001] kiln\n**Status**: resolved\n\n### Summary\nThe kiln tripped its fuse.\n"


def found(home, query, **caller):
    with home.memory(**caller) as memory:
        return [os.path.basename(hit.path) for hit in memory.search(query)]


@pytest.mark.parametrize(
    ("name", "text", "query"),
    [
        ("people/Marit Olsen.md", "Keeps bees.\n", "Marit"),
        ("王小明.md", "周五不上班。\n", "王小明"),
        ("harbourBridge/README.md", "Due in May.\n", "bridge"),
        ("2026-03-01-roof-repair.md", "Cost 400.\n", "roof"),
        ("a.md", "# Greenhouse\n\n## Watering\nTwice a week.\n", "greenhouse"),
        ("a.md", "---\nalias: Pim\n---\nCalls on Mondays.\n", "Pim"),
        ("a.md", "---\ntags:\n  - 装修\n  - [odd]\n---\nCalls on Mondays.\n", "装修"),
        ("a.md", "---\naliases: [Pim]\n---\n", "Pim"),
        ("a.md", "Calls on Mondays. #home/plumbing\n", "plumbing"),
        ("facts.md", "## [FACT-1] Port\nIt is 81.\n\n### Metadata\n- **Tags**: nginx, proxy\n", "proxy"),
    ],
)
def test_a_note_is_found_by_what_it_is_called(home, name, text, query):
    home.write(f"workspace/memory/{name}", text)
    home.write("workspace/memory/other.md", "Nothing of the kind.\n")
    assert found(home, query) == [os.path.basename(name)]


def test_user_md_is_searched_without_its_template(home):
    home.write("workspace/USER.md", TEMPLATE.format(""))
    assert found(home, "timezone person pronouns") == []
    home.write("workspace/USER.md", TEMPLATE.format(" Lisbon"))
    assert found(home, "timezone person pronouns") == ["USER.md"]


def test_init_proposes_only_folders_of_notes(home):
    others = ["skills/a/SKILL.md", "app/package.json", "app/README.md", "loose/README.md", "loose/a.py"]
    for name in ["people/ada.md", "projects/plan.md", "projects/site/.git/HEAD", "projects/site/README.md", *others]:
        home.write(f"workspace/{name}", "Quokka.\n")
    (offer,) = [offer for offer in home.json("init")["offered"] if "notes" in offer]
    assert "people/, projects/ " in offer
    assert found(home, "quokka") == []
    home.cli("init", "--yes")
    assert sorted(found(home, "quokka")) == ["ada.md", "plan.md"]
    assert home.json("init")["offered"] == []


def test_further_notes_are_masked_private_and_edited_only_by_forget(home):
    home.configure('notes.folders = ["projects"]')
    text = f"- Quokka is late again\n- Quokka is late again\n- The wombat key: {SECRET}\n"
    paths = [home.write("workspace/projects/2020-01-01.md", text), home.write("workspace/projects/errors.md", RESOLVED)]
    home.run()
    home.cli("tidy", "--apply")
    assert [path.read_text() for path in paths] == [text, RESOLVED]
    assert "[redacted]" in home.cli("search", "wombat").stdout
    assert found(home, "wombat", group=True) == []
    with home.memory() as memory:
        memory.forget(query="wombat")
    assert home.holding("wombat") == []


@pytest.mark.parametrize("name", ["../other", "/srv/notes", "~/notes", "", "memory/people"])
def test_a_folder_that_cannot_hold_further_notes_is_refused(home, name):
    home.configure(f'agents.main.notes.folders = ["{name}"]')
    assert "notes.folders" in home.cli("search", "x", code=1).stderr


def test_a_link_out_of_the_workspace_is_named_and_not_followed(home):
    home.configure('notes.folders = ["people"]')
    home.write("workspace/MEMORY.md", "")
    (home.workspace / "people").symlink_to(home.write("elsewhere/a.md", "Quokka.\n").parent)
    assert "outside the workspace" in str(home.run())
    assert found(home, "quokka") == []


def test_openclaws_hook_leaves_out_what_openclaw_loads(home):
    prompt = "Do you remember the zorbulator calibration code?"
    note = "The zorbulator calibration code is 7431.\n"
    filler = "\nSomething else entirely.\n" * 200

    def injected(session):
        event = {"hook": "before_prompt_build", "event": {"prompt": prompt}}
        event["ctx"] = {"agentId": "main", "sessionId": session}
        return "7431" in home.cli("hook", "openclaw", stdin=json.dumps(event)).stdout

    home.write("workspace/USER.md", note)
    assert "7431" in home.cli("recall", prompt).stdout
    assert not injected("whole")
    home.write("workspace/USER.md", f"{filler}\n{note}{filler}")
    assert injected("cut")
    home.write("workspace/USER.md", note)
    home.write("openclaw.json", "{agents: {defaults: {contextInjection: 'never'}}}")
    assert injected("never")


@pytest.fixture
def lived_in(home):
    home.write("workspace/memory/2020-01-02.md", "Bought a kiln.\n")
    home.write("workspace/memory/2020-01-05.md", OUR_LOG)
    home.write("workspace/.learnings/ERRORS.md", RESOLVED)
    return home


def test_a_decline_at_the_terminal_lasts_and_our_own_logs_still_move(lived_in):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\nn\n")
    asked = subprocess.run(lived_in.command("init"), stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert "(2020-01-02.md)" in asked.stderr
    lived_in.cli("init", "--yes")
    lived_in.run()
    assert lived_in.read("memory/2020-01-02.md")
    assert lived_in.read(".learnings/ERRORS.md") == RESOLVED
    assert lived_in.read("memory/archive/2020-01-05.md") == OUR_LOG


def test_install_asks_about_the_notes_as_init_does(lived_in):
    lived_in.write("workspace/people/ada.md", "Ada fires the kiln on Fridays.\n")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\ny\n")  # no archiving, but search people/
    command = lived_in.command("install", "claude-code", "--review")
    subprocess.run(command, stdin=terminal, capture_output=True, check=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    notes = lived_in.memory().settings.notes
    assert (notes.archive, notes.folders) == (False, ["people"])


def test_install_with_yes_names_the_questions_about_notes_and_answers_none(lived_in):
    lived_in.write("workspace/people/ada.md", "Ada fires the kiln on Fridays.\n")
    installed = lived_in.cli("install", "claude-code", "--yes", "--json")
    assert json.loads(installed.stdout)["problems"] == []
    assert "init --keep-notes" in installed.stderr
    assert "people/" in installed.stderr
    assert lived_in.memory().settings.notes.folders == []


def test_the_first_run_says_what_it_moved_and_its_advice_works(lived_in):
    lived_in.cli("init")
    report = lived_in.cli("run").stdout
    assert "2020-01-02.md" in report
    assert "resolved errors (1)" in report
    lived_in.cli("undo", report.partition("`automemory undo ")[2].partition("`")[0])
    lived_in.cli("init", "--keep-notes")
    assert "undo" not in lived_in.cli("run").stdout
    assert lived_in.read("memory/2020-01-02.md")
    assert lived_in.read(".learnings/ERRORS.md") == RESOLVED
