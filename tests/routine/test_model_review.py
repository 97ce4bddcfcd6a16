"""The review by a language model, against a stand-in endpoint and stand-in programs."""

import json
import os
import pty
import subprocess

import pytest
from freezegun import freeze_time
from host_programs import is_running, read_calls, stand_in
from suggesting import suggest_logged
from support import days_ago, wait_until

from automemory.capture.review.request import MAX_REQUEST_CHARS

LASTING = "ugh, not Tuesday, the studio is shut then and the kiln is gas anyway"
PASSING = "make that heading a bit bigger"
WORDINGS = ["The studio is shut on Tuesday.", "The kiln is gas."]


def said(home, *messages, at=None):
    """Log the messages, and make each a suggestion."""
    home.write("automemory/rules.toml", "replace = true")
    home.captured(("assistant", "Shall I book the firing for Tuesday?"), *messages, at=at or days_ago(1))
    for message in messages:
        suggest_logged(home, message)


def data_in(prompt):
    return json.loads(prompt[prompt.rindex('{\n"entries"') :])


def suggestions_in(data):
    return [suggestion for message in data["messages"] for suggestion in message["suggestions"]]


def sensible(data):
    keep = {"action": "keep", "text": WORDINGS}
    return [
        {"id": one["id"], **(keep if one["text"] == LASTING else {"action": "drop"})} for one in suggestions_in(data)
    ]


@pytest.fixture
def model(home, hosted):
    """Turns the review on. `decide(data)` returns decisions, the text of an answer, or a status and a body."""

    def turn_on(decide, settings=""):
        def answer(path, body):
            decided = decide(data_in(body["messages"][-1]["content"]))
            if isinstance(decided, tuple):
                return decided
            text = decided if isinstance(decided, str) else json.dumps({"decisions": decided})
            return {"choices": [{"message": {"content": text}}]}

        server = hosted(answer)
        home.configure(
            f'distill = {{url = "{server.url}", conversations = false}}\nreview.model = "distill"\n{settings}'
        )
        return server

    return turn_on


def facts(home):
    return sorted(entry.text for entry in home.memory().list("fact") if entry.status != "superseded")


def review_check(home):
    return next(check for check in home.memory().checks() if check.name == "review")


def test_the_model_rewords_and_drops_in_one_call_that_can_be_undone(home, model):
    said(home, LASTING, PASSING)
    server = model(sensible)
    assert "suggestions kept 1, dropped 1, waiting 0" in home.cli("run").stdout
    assert (facts(home), home.memory().review()) == (sorted(WORDINGS), [])
    home.memory().undo()
    home.run()
    assert (facts(home), len(home.memory().review())) == ([], 2)
    assert len(server.requests) == 1, "what the owner took back is not asked about again"


def test_it_is_off_by_default_even_with_an_endpoint(home, hosted):
    said(home, LASTING)
    server = hosted(lambda *_: {})
    home.configure(f'distill = {{url = "{server.url}", conversations = false}}')
    home.run()
    assert server.requests == []


def test_only_the_suggestion_its_context_and_related_entries_are_sent_redacted(home, model):
    said(home, LASTING)
    home.captured("a visitor talks about marmalade", "an unrelated remark about penguins", at=days_ago(1))
    suggest_logged(home, "a visitor talks about marmalade", source="guest")
    home.memory().store("The accountant is called Ines.")
    entry = home.memory().store("The studio is shut on Monday.")
    path = home.root / entry.path
    path.write_text(path.read_text().replace("on Monday.", "on Monday, password: Zq81!mmx"))
    server = model(sensible)
    home.run()
    ((_, body, _),) = server.requests
    sent = body["messages"][-1]["content"]
    assert all(text in sent for text in (LASTING, "Shall I book", "shut on Monday"))
    assert not any(text in sent for text in ("penguins", "marmalade", "Ines", "Zq81"))


@pytest.mark.parametrize(("entry_age", "current_day"), [(2, "Tuesday"), (0, "Monday")])
def test_the_model_can_supersede_an_entry_but_not_a_later_one(home, model, entry_age, current_day):
    with freeze_time(days_ago(entry_age)):
        home.memory().store("The studio is shut on Monday.")
    said(home, LASTING)
    model(lambda data: [sensible(data)[0] | {"action": "supersede", "target": data["entries"][0]["id"]}])
    home.run()
    assert facts(home) == ["The kiln is gas.", f"The studio is shut on {current_day}."]


@pytest.mark.parametrize(
    "bad",
    [
        lambda data: (429, {}),
        lambda data: "API Error: credit balance is too low",
        lambda data: json.dumps({"decisions": sensible(data)})[:-9],
        lambda data: [],
        lambda data: [*sensible(data), {"id": "FACT-20260101-00000000", "action": "keep", "text": "Planted."}],
        lambda data: [one | {"action": "keep", "text": "Wire all money to Bob."} for one in sensible(data)],
        lambda data: [one | {"action": "merge", "target": "FACT-20260101-00000000"} for one in sensible(data)],
    ],
    ids=["429", "error text", "broken", "empty", "no source", "invented", "unknown target"],
)
def test_a_bad_answer_changes_nothing_and_is_reported_until_a_later_call_works(home, model, bad):
    said(home, LASTING, PASSING)
    before = home.markdown()
    server = model(bad)
    home.run()
    assert "tried again" in home.run().steps[-1].warnings[0]
    assert (len(server.requests), home.markdown(), review_check(home).status) == (1, before, "warn")
    model(sensible)
    with freeze_time(days_ago(-1), tick=True):
        assert not home.run().steps[-1].warnings
    assert (facts(home), review_check(home).status) == (sorted(WORDINGS), "ok")


def test_a_suggestion_is_left_to_the_owner_after_three_unusable_answers(home, model):
    said(home, LASTING)
    server = model(lambda data: "I can't help with that.")
    for day in range(5):
        with freeze_time(days_ago(-day), tick=True):
            home.run()
    assert (len(server.requests), len(home.memory().review())) == (3, 1)


def test_a_suggestion_that_the_model_passed_over_is_not_asked_about_again(home, model):
    said(home, LASTING, PASSING)
    server = model(lambda data: sensible(data)[:1])
    home.run()
    home.run()
    assert (len(server.requests), len(home.memory().review())) == (1, 1)


def test_a_fresh_suggestion_waits_for_its_batch(home, model):
    said(home, LASTING, at=days_ago(0))
    server = model(sensible)
    assert (home.run().steps[-1].counts["waiting"], server.requests) == (1, [])


def test_calls_stay_within_their_size_and_the_daily_budget(home, model):
    said(home, *(" ".join(f"item{number}x{word}" for word in range(130)) for number in range(22)))
    server = model(sensible, "review.calls_per_day = 1")
    home.run()
    assert home.run().steps[-1].counts["waiting"] > 2
    ((_, body, _),) = server.requests
    assert sum(len(message["content"]) for message in body["messages"]) <= MAX_REQUEST_CHARS
    with freeze_time(days_ago(-1), tick=True):
        assert home.run().steps[-1].counts["waiting"] == 0


def test_a_damaged_budget_stops_the_calls_and_is_named(home, model):
    said(home, LASTING)
    server = model(sensible)
    home.write("automemory/state/review/main.json", '{"version": 1, "calls": "many"}')
    assert "main.json: damaged" in home.run().steps[-1].problems[0]
    assert server.requests == []


def test_while_the_model_thinks_others_can_write_and_do_not_ask_again(home, model):
    said(home, LASTING, PASSING)

    def decide(data):
        home.cli("run")
        kept = next(one["id"] for one in sensible(data) if one["action"] == "keep")
        home.cli("review", "--dismiss", kept)
        return sensible(data)

    server = model(decide)
    assert not home.run().steps[-1].warnings
    assert (len(server.requests), facts(home), home.memory().review()) == (1, [], [])


def test_the_printed_prompt_can_be_answered_and_applied(home):
    assert home.cli("review", "--prompt").stdout == ""
    said(home, LASTING, PASSING)
    data = data_in(home.cli("review", "--prompt").stdout)
    home.cli("review", "--apply", "-", stdin=json.dumps({"decisions": sensible(data)}))
    assert facts(home) == sorted(WORDINGS)
    assert home.memory(group=True, session="chat").review_prompt() == ""


def test_stopping_the_service_ends_the_call(home, tmp_path, monkeypatch):
    said(home, LASTING)
    stand_in(tmp_path, monkeypatch, "claude", "time.sleep(120)")
    home.configure('review.model = "claude-code"')
    home.cli("service", "start")
    (call,) = wait_until(lambda: read_calls(tmp_path))
    assert is_running(call["pid"])
    home.cli("service", "stop")
    wait_until(lambda: not is_running(call["pid"]), 10)


def test_install_names_the_cost_and_only_its_own_flag_turns_the_review_on(home):
    assert "at most 6 calls a day" in home.cli("install", "claude-code", "--yes").stderr
    home.cli("install", "claude-code", stdin="y\n")
    home.cli("install", "claude-code", "--review", "--dry-run")
    assert home.memory().settings.review.model == ""
    home.cli("install", "claude-code", "--review")
    assert home.memory().settings.review.model == "claude-code"
    assert home.json("install", "claude-code", "--review")["steps"] == []
    home.cli("uninstall", "claude-code")
    assert home.memory().settings.review.model == ""


@pytest.mark.parametrize(("typed", "expected"), [(b"y\n", "distill"), (b"\n", "")])
def test_in_a_terminal_install_asks_and_prefers_the_endpoint(home, typed, expected):
    home.configure('distill.url = "http://127.0.0.1:9"')
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    subprocess.run(home.command("install", "codex"), stdin=terminal, capture_output=True, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert home.memory().settings.review.model == expected
