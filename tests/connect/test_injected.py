"""`injected` shows what was put before which prompt, and keeps no text that is not to be kept."""

import json
import random

import pytest

from automemory.errors import UsageError
from automemory.state.deliveries import note_account
from automemory.state.turn_log import LoggedLine, LoggedTurn, Reason, read_turns

KILN = "What is the kiln code?"
LOG = "automemory/state/injected.jsonl"


@pytest.fixture
def entry(home):
    return home.memory().store("The kiln code is 7431.")


def ask(home, prompt, session="s1"):
    """Put a prompt to the memory, with the brief, so that the turn is logged whatever is recalled."""
    assert home.memory(session=session).before_turn(prompt, True, [])


def prompts(home):
    return [turn.prompt for turn in home.memory().injected()]


@pytest.mark.parametrize("service", [False, True])
def test_each_line_comes_with_its_reason_and_its_present_text(home, entry, service):
    failure = "ModuleNotFoundError: No module named 'pandas'"
    home.captured(("failed", "python r.py", failure), ("ran", "pip install pandas", "ok"), ("ran", "python r.py", "ok"))
    if service:
        home.cli("service", "start")
    for session, name in [("a", "SessionStart"), ("b", "UserPromptSubmit"), ("c", "PostToolUseFailure")]:
        event = {"hook_event_name": name, "session_id": session, "cwd": str(home.root)}
        home.cli("hook", "claude-code", stdin=json.dumps(event | {"prompt": KILN, "error": failure}))
    home.cli("recall", "--session", "d", KILN)
    home.memory().update(entry.id, "The kiln code is 9000.")

    turns = home.json("injected")
    reasons = [(turn["session"], turn["lines"][0]["reason"]) for turn in turns]
    assert reasons == [("d", "recall"), ("c", "fix"), ("b", "recall"), ("a", "brief")]
    assert home.json("injected", "--session", "b") == [turns[2]]
    (line,) = turns[2]["lines"]
    assert (turns[2]["prompt"], line["words"], line["text"]) == (KILN, ["kiln", "code"], "The kiln code is 9000.")
    assert f"recalled with score {line['score']:.2f}, matching kiln, code" in home.cli("injected").stdout


def test_the_profile_is_shown_when_it_first_comes_and_when_it_changes(home, entry):
    def reasons_after_a_turn():
        event = {"hook": "before_prompt_build", "event": {"prompt": "hello"}, "ctx": {"sessionId": "s"}}
        home.cli("hook", "openclaw", stdin=json.dumps(event))
        return [[line.reason for line in turn.lines] for turn in home.memory().injected()]

    home.memory().pin(entry.id)
    assert reasons_after_a_turn() == reasons_after_a_turn() == [["profile"]]
    home.memory().update(entry.id, "The kiln code is 9000.")
    reasons_after_a_turn()
    home.memory().update(entry.id, entry.text)
    assert reasons_after_a_turn() == [["profile"]] * 3


def test_a_line_that_shares_no_word_with_the_prompt_says_what_it_does_share(home, entry):
    home.memory().recall("What do you know about me?")
    assert home.memory().injected()[0].lines[0].why == "the prompt asks what is known about the owner"


def test_chinese_words_that_matched_are_named(home):
    home.memory().store("窑炉的温度是一千二百度。")
    home.memory().recall("窑炉的温度是多少？")
    assert {"窑炉", "温度"} <= set(home.memory().injected()[0].lines[0].words)


@pytest.mark.parametrize("caller", [{"owner": False}, {"group": True}])
def test_only_the_owner_in_private_may_look(home, caller):
    with pytest.raises(UsageError):
        home.memory(**caller).injected()


def test_another_agent_sees_none_of_it(home, entry):
    ask(home, KILN)
    home.cli("init", "other")
    assert home.memory("other").injected() == []


@pytest.mark.parametrize(
    ("prompt", "hidden"),
    [
        ("My password is Tr0ub4dor&3, and what is the kiln code?", "Tr0ub4dor"),
        ("here you go: Xk7mPq2vL9", "Xk7mPq2vL9"),
        ("What is the kiln code? <private>Zelda asks</private>", "Zelda"),
        ("Off the record: Zelda wants the kiln code.", "Zelda"),
        ("Zelda 想要窑炉的编号，这个不要记。", "Zelda"),
    ],
)
def test_secrets_and_what_is_off_the_record_are_not_logged(home, entry, prompt, hidden):
    ask(home, prompt)
    assert len(prompts(home)) == 1
    assert not home.holding(hidden)


def test_a_prompt_that_is_taken_back_is_blanked(home, entry):
    ask(home, "Zelda wants the kiln code.")
    ask(home, KILN, "s2")
    home.captured("Zelda wants the kiln code.", ("assistant", "Fine."), "Don't remember that.")
    assert prompts(home) == [KILN, ""]


@pytest.mark.parametrize("by", ["query", "id"])
def test_a_forgotten_prompt_is_blanked_even_where_it_was_cut(home, entry, by):
    prompt = "Tell me, " * 12 + "is Zelda Quarrington here today?"
    ask(home, prompt)
    ask(home, KILN, "s2")
    assert home.holding("Zelda")
    if by == "query":
        home.memory().forget(query="Zelda Quarrington")
    else:
        home.captured(prompt)
        home.memory().forget(home.memory().list("log")[0].id)
    assert prompts(home) == [KILN, ""]


def test_a_forgotten_entry_leaves_none_of_its_words(home, entry):
    home.memory().recall(KILN)
    home.memory().forget(entry.id)
    (line,) = home.memory().injected()[0].lines
    assert (line.id, line.text, line.words) == (entry.id, None, [])


def test_the_log_of_release_1_is_shown_without_reasons(home, entry):
    lines = [f"1700000000\tmain\told\t{name}\n" for name in (entry.id, "(brief)")]
    home.write("automemory/state/recalls.log", "".join(["# automemory recalls, version 1\n", *lines]))
    home.memory().recall(KILN)
    shown = [[(line.reason, line.text) for line in turn.lines] for turn in home.memory().injected()]
    assert shown == [[("recall", entry.text)], [("unknown", entry.text)]]


def test_the_log_is_bounded_and_gives_back_any_text_after_damage(home):
    chance = random.Random(1)
    written = []
    for number in range(1500):
        text = "".join(chance.choices('a "\\\n\t\u2028窑😀{', k=200))
        written.append(LoggedTurn(number, "main", text, text, [LoggedLine("id", "global", Reason.FIX)]))
        note_account(str(home.root), written[-1].to_line(), pytest.fail)
        if number % 100 == 0:
            note_account(str(home.root), written[-1].to_line()[: chance.randrange(1, 100)], pytest.fail)
    kept = read_turns(home.root)
    assert 300 < len(kept) < len(written)
    assert kept == written[-len(kept) :]
    assert (home.root / LOG).stat().st_mode & 0o077 == 0
