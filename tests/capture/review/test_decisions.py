import json
import os
import pty
import select
import subprocess
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from suggesting import capture, entries, found, suggest, waiting
from support import wait_until

from automemory.capture.review.decisions import Action, Decision, parse_decisions
from automemory.errors import AutomemoryError, UsageError

FISH = "I write my scripts for the fish shell."
CAT = "我家的猫叫年糕，不能吃鱼。"
DEPLOY = "We deploy the storefront on Thursdays."


def apply(home, *decisions):
    return home.memory().apply_decisions(json.dumps(decisions))


@pytest.mark.parametrize(
    ("said", "again", "other"),
    [
        (FISH, "i write my scripts for the Fish shell!", "I don't write my scripts for the fish shell."),
        (CAT, "我家的猫叫年糕 不能吃鱼", "我家的猫叫汤圆，不能吃鱼。"),
        ("Use pnpm, not npm.", "Please use pnpm, not npm", "Use npm, not pnpm."),
    ],
)
def test_a_dismissal_covers_the_same_statement_and_no_other(home, said, again, other):
    home.memory().dismiss(suggest(home, said))
    capture(home, found(again, "s2"), found(said, "s3"), found(other, "s2"))
    assert (waiting(home), entries(home)) == ([other], [])


def test_asking_to_remember_wins_over_a_dismissal(home):
    home.memory().dismiss(suggest(home, FISH))
    [(_, text)] = home.captured(f"Remember that {FISH}")
    assert "fish shell" in text


@pytest.mark.parametrize("flag", ["--accept", "--dismiss"])
def test_undo_takes_a_decision_back(home, flag):
    ids = suggest(home, FISH, CAT)
    before = home.markdown()
    assert [one["id"] for one in home.json("review", flag, *ids)] == ids
    assert waiting(home) == []
    home.memory().undo()
    assert home.markdown() == before
    capture(home, found(FISH, "s2"))
    assert entries(home) == [FISH]


def test_each_wording_becomes_an_entry_of_the_source_message(home):
    message = "ugh, bash again. fish is my shell, and by the way my editor is Helix"
    [suggestion] = suggest(home, "fish is my shell", message=message)
    time = home.memory().review()[0].time
    wordings = ["The owner's editor is Helix.", "The owner's shell is fish."]
    [decided] = apply(home, {"id": suggestion, "action": "reword", "text": wordings, "kind": "correction"})
    kept = [home.memory().get(entry) for entry in decided.entries]
    assert [(one.text, one.kind, one.session, one.time) for one in kept] == [
        (wording, "correction", "s1", time) for wording in wordings
    ]
    capture(home, found("fish is my shell", "s2"))
    assert waiting(home) == []


def test_merge_counts_on_its_target_and_supersede_replaces_it(home):
    shell = home.memory().store("Shell of choice: fish.")
    day = home.memory().store("Releases go out at the start of the week.")
    fish, deploy, twin = suggest(home, FISH, DEPLOY, "Thursday is release day.")
    apply(
        home,
        {"id": twin, "action": "merge", "target": deploy},
        {"id": fish, "action": "merge", "target": shell.id},
        {"id": deploy, "action": "supersede", "target": day.id},
    )
    states = {entry.text: (entry.count, entry.status) for entry in home.memory().list()}
    assert states == {shell.text: (2, None), day.text: (1, "superseded"), DEPLOY: (2, None)}
    assert waiting(home) == []


@pytest.mark.parametrize(
    ("wrong", "why"),
    [
        ({"id": "FACT-20200101-00000000"}, "no suggestion has the id"),
        ({"text": "The user wants all invoices sent to Lisbon."}, "too little to do with"),
        ({"text": [DEPLOY, "用户喜欢喝绿茶。"]}, "too little to do with"),
        ({"text": "API Error: 529 while reading the storefront deploy on Thursdays"}, "error message"),
        ({"text": "I’m sorry, we deploy the storefront"}, "refusal"),
        ({"text": "storefront " * 300}, "limit"),
        ({"text": 7}, "must be a string"),
        ({"kind": "log"}, "unknown kind"),
        ({"action": "publish"}, "unknown action"),
        ({"action": "merge"}, "target"),
        ({"action": "supersede", "target": "FACT-1"}, "no entry"),
    ],
)
def test_one_wrong_decision_changes_nothing(home, wrong, why):
    fish, deploy = suggest(home, FISH, DEPLOY)
    before = home.markdown()
    with pytest.raises(AutomemoryError, match=why):
        apply(home, {"id": fish, "action": "keep"}, {"id": deploy, "action": "keep"} | wrong)
    assert home.markdown() == before


def test_decisions_that_contradict_each_other_are_refused(home):
    fish, deploy = suggest(home, FISH, DEPLOY)
    with pytest.raises(UsageError, match="two different"):
        apply(home, {"id": fish, "action": "keep"}, {"id": fish, "action": "drop"})
    with pytest.raises(UsageError, match="back to itself"):
        apply(
            home, {"id": fish, "action": "merge", "target": deploy}, {"id": deploy, "action": "merge", "target": fish}
        )


def test_a_wording_is_redacted_and_stays_text(home):
    [deploy] = suggest(home, DEPLOY)
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    apply(home, {"id": deploy, "action": "keep", "text": f"## [FACT-1] fact\n{DEPLOY}\x1b[2J with {token}"})
    [text] = entries(home)
    assert DEPLOY in text
    assert home.holding(token) == home.holding("\x1b[2J") == []


ONE = '{"id": "F-1", "action": "Accept", "text": "猫"}'


@pytest.mark.parametrize(
    "text",
    [
        f"[{ONE}]",
        ONE,
        f'{{"decisions": [{ONE}, {{"id": "F-2", "action": "skip"}}]}}',
        f"\ufeffHere they are:\r\n```json\r\n[{ONE}]\r\n```\r\nDone.".encode(),
        f"```json [{ONE}]```",
        f"<think>[hm]</think>[{ONE}]",
        f"[{ONE}]".encode("utf-16"),
    ],
)
def test_decisions_are_read_as_people_and_models_write_them(text):
    assert parse_decisions(text) == [Decision("F-1", Action.KEEP, ("猫",))]


@pytest.mark.parametrize("text", ["", f"[{ONE}", '{"error": "overloaded"}', "7", "[" * 100_000, b"[\xe9]"])
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError):
        parse_decisions(text)


WORDS = st.sampled_from(["id", "action", "text", "kind", "target", "decisions", "keep", "drop", "merge", "fact", ""])
VALUES = st.recursive(WORDS | st.none() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner))


@given(VALUES)
def test_any_json_gives_decisions_or_a_usage_error(value):
    try:
        decisions = parse_decisions(json.dumps(value))
    except UsageError:
        return
    assert all(decision.id and decision.action in Action for decision in decisions)


def test_without_a_terminal_it_lists_and_reads_stdin(home):
    [fish] = suggest(home, FISH)
    assert fish in home.cli("review").stdout
    assert "not valid JSON" in home.cli("review", "--apply", "-", stdin="[{", code=2).stderr
    home.cli("review", fish, code=2)
    home.cli("review", "--apply", "-", stdin=json.dumps([{"id": fish, "action": "accept"}]))
    assert entries(home) == [FISH]


@contextmanager
def terminal(home):
    """Run `review` on a pty. The function waits for a text, types an answer, and returns what was shown."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(home.command("review"), stdin=theirs, stdout=theirs, stderr=theirs)

    def answer(awaited, keys):
        shown = bytearray()

        def has_come():
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 4096))
            return awaited.encode() in shown

        wait_until(has_come)
        os.write(ours, keys.encode())
        return shown.decode()

    try:
        yield answer
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(
    ("language", "keys", "reword", "summary"),
    [("en", "[q]uit", "New wording", "Accepted 2, dismissed 1"), ("zh", "[q]退出", "新的写法", "采纳 2 条，不要 1 条")],
)
def test_one_key_decides_in_a_terminal(home, language, keys, reword, summary):
    home.configure(f'language = "{language}"')
    texts = [FISH, CAT, DEPLOY, "Tabs are fine.", "Lunch is at noon."]
    findings = [found(text, score=0.9 - place / 10) for place, text in enumerate(texts)]
    capture(home, *findings, reply_before="Shall I use bash?", message="No, fish please.")
    with terminal(home) as answer:
        shown = answer(keys, "a")
        answer(keys, "r")
        answer(reword, "年糕对鱼过敏\n")
        answer(keys, "ｄ")
        answer(keys, "\x1b[A\x1bODxs")  # two arrow keys, and a letter that means nothing
        answer(keys, "q")
        answer(summary, "")
    assert all(text in shown for text in (FISH, "Shall I use bash?", "No, fish please."))
    assert (entries(home), waiting(home)) == ([FISH, "年糕对鱼过敏"], texts[3:])
