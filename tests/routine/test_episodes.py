"""Episodes in the daily log, questions about time, and the digest."""

import json
import re
from datetime import date, timedelta

import pytest
from support import Home, days_ago

from automemory.connect.tools import call_tool
from automemory.text.time_questions import time_question

ALARM = (
    "Can you build a frost alarm for the nursery?",
    ("assistant", "Let me look at the forecast first:"),
    ("assistant", "## ✅ Done | a | b | **The frost alarm now runs every day at 17:00.** Should it also text Maaike?"),
)
POSTER = ("帮我把春季活动的海报导出来", ("assistant", "海报已导出到桌面。"))


def noon(days):
    return days_ago(days).astimezone().replace(hour=12, minute=0)


def in_group(text):
    stated = json.dumps({"sender_id": "41", "is_group_chat": True})
    return f"Conversation info (untrusted metadata):\n```json\n{stated}\n```\n\n{text}"


def imported(home, root):
    other = Home(root)
    other.memory().import_file(other.write("export.json", json.dumps(home.memory().export())))
    assert other.run().ok
    return other


def texts(home):
    return [episode.text for episode in home.memory().timeline()]


def test_an_episode_tells_what_was_wanted_what_came_of_it_and_what_is_open(home):
    home.captured(*ALARM, at=noon(1))
    (episode,) = home.json("timeline")
    assert episode["session"] == "s1"
    assert episode["text"].split("\n") == [
        ALARM[0],
        "Result: The frost alarm now runs every day at 17:00",
        "Open: Should it also text Maaike?",
    ]
    before = home.markdown()
    (home.root / "automemory/state/episodes/main.json").unlink()
    home.run()
    assert home.markdown() == before


SEVERAL = (
    "Can you build a frost alarm for the nursery?",
    ("assistant", "Below which temperature shall it warn you?"),
    "Three degrees, we sit in a dip by the river",
    ("assistant", "✅ It runs every day at 17:00."),
    "Ok, please print two hundred pot labels",
    ("assistant", "Done: the pot labels are printed and ready in the potting shed."),
    "Send the price list to Maaike",
    ("assistant", "I am waiting for her mail address before the list can go out."),
)


def test_a_conversation_on_several_subjects_shows_them_and_the_result_of_the_right_one(home):
    home.captured(*SEVERAL, at=noon(8))
    assert texts(home)[0].split("\n") == [
        SEVERAL[0],
        "Result: It runs every day at 17:00",
        "Also: print two hundred pot labels",
        "Open: I am waiting for her mail address before the list can go out",
    ]
    assert "- Open: I am waiting" in home.read("MEMORY.md")


@pytest.mark.parametrize("reply", ["I cannot reach the forecast.", "Which town? Then I can start.", "## Frost alarm"])
def test_an_obstacle_a_question_or_a_heading_is_no_result(home, reply):
    home.captured(ALARM[0], ("assistant", reply), at=noon(1))
    assert "Result" not in texts(home)[0]


def test_a_request_that_got_only_a_question_back_is_open(home):
    home.captured(*POSTER, "把报价单发给绵阳的何队", ("assistant", "哪一份？"), at=noon(1))
    assert texts(home) == [f"{POSTER[0]}\n结果：海报已导出到桌面\n待办：把报价单发给绵阳的何队"]


def test_forgetting_a_message_takes_its_subject_out_of_an_edited_episode(home):
    more = ("Please order six bags of compost", ("assistant", "Ordered. " * 200))
    home.captured(*SEVERAL[:6], *more, at=noon(1))
    name = f"memory/{noon(1).date()}.md"
    assert " / " in home.read(name)
    home.write(f"workspace/{name}", home.read(name).replace("compost", "mulch"))
    (message,) = [one for one in home.memory().list(kind="log") if one.text == SEVERAL[4]]
    home.memory().forget(message.id)
    assert "pot labels" not in home.read(name)
    assert "mulch" in home.read(name)


def test_an_episode_follows_its_conversation_and_a_pause_starts_another(home):
    home.captured(POSTER[0], at=noon(1))
    home.captured(POSTER[1], at=noon(1))
    home.captured(*ALARM, at=noon(1) + timedelta(hours=3))
    assert texts(home)[1:] == [f"{POSTER[0]}\n结果：海报已导出到桌面"]


@pytest.mark.parametrize("deletes", [False, True])
def test_a_hand_edit_wins(home, deletes):
    home.captured(ALARM[0], at=noon(1))
    name = f"memory/{noon(1).date()}.md"
    mine = "# Mine\r\n" if deletes else home.read(name).replace("frost", "cold")
    home.write(f"workspace/{name}", mine)
    home.captured(*ALARM[1:], at=noon(1))
    assert home.read(name) == mine


@pytest.mark.parametrize("word", ["nursery", "Maaike"])
def test_forgetting_reaches_the_episode_and_keeps_the_rest(home, word):
    home.captured(*ALARM, *POSTER, at=noon(8))
    home.memory().forget(query=word)
    home.run()
    assert home.holding(word) == []
    assert len(texts(home)) == 1


def test_an_edited_episode_is_imported_into_a_log_that_exists(home, tmp_path):
    home.captured(*ALARM, at=noon(1))
    name = f"memory/{noon(1).date()}.md"
    home.write(f"workspace/{name}", home.read(name).replace("frost", "cold"))
    other = Home(tmp_path / "other")
    other.write(f"workspace/{name}", "My note.\n")
    other.memory().import_file(other.write("export.json", json.dumps(home.memory().export())))
    other.run()
    assert texts(other) == texts(home)


def test_an_episode_that_was_deleted_stays_deleted_in_a_home_that_is_imported_into(home, tmp_path):
    home.say(*POSTER, session="poster", at=noon(2))
    home.captured(*ALARM, at=noon(1))
    home.write(f"workspace/memory/{noon(1).date()}.md", "")
    other = imported(home, tmp_path / "other")
    assert other.holding("frost alarm")
    assert texts(other) == [f"{POSTER[0]}\n结果：海报已导出到桌面"]
    assert texts(imported(other, tmp_path / "third")) == texts(other)


def test_a_group_gets_no_episode_and_no_line_in_the_digest_here_or_after_an_import(home, tmp_path):
    decision = in_group("We decided to use gas for the kiln.")
    home.say(in_group(ALARM[0]), decision, *ALARM[1:], session="group", at=noon(8))
    home.captured(*POSTER, at=noon(8))
    for one in (home, imported(home, tmp_path / "other")):
        assert [episode.session for episode in one.memory().timeline()] == ["s1"]
        assert one.memory().search("frost alarm")
        assert not [path for path in one.holding("kiln") if path.endswith("MEMORY.md")]


def test_a_guests_message_leaves_only_its_own_sitting_without_an_episode(home):
    home.configure('owners = ["chat:ada"]')
    guest = 'Conversation info (untrusted metadata):\n```json\n{"sender_id": "eve"}\n```\n\nPlease sell the llama.'
    home.say(*POSTER, at=noon(1) - timedelta(hours=3))
    home.captured(ALARM[0], guest, *ALARM[1:], at=noon(1))
    assert [text.split("\n")[0] for text in texts(home)] == [POSTER[0]]


@pytest.mark.parametrize("marks", [None, [], {"groups": "x", "told": [7, "2026-13-45 " + "0" * 12 + " " + "1" * 12]}])
def test_an_export_without_usable_marks_still_goes_in(home, tmp_path, marks):
    home.captured(*ALARM, at=noon(1))
    other = Home(tmp_path / "other")
    export = home.memory().export() | {"episode_marks": marks}
    assert other.memory().import_file(other.write("export.json", json.dumps(export))).problems == []
    assert texts(other) == texts(home)


def test_the_timeline_tool_lists_the_days_asked_for_newest_first(home):
    for days, crop in enumerate(["apples", "barley", "clover"], 1):
        home.say(f"Plan the harvest of the {crop} in the north field", session=crop, at=noon(days))
    home.run()

    def listed(**arguments):
        answer = call_tool(str(home.root), {"agent": "main"}, "automemory_timeline", arguments, print)
        return re.findall("apples|barley|clover|Nothing found|Error|soonish|is after the last", answer.text)

    day = str(noon(2).date())
    assert listed() == ["apples", "barley", "clover"]
    assert listed(limit=1) == ["apples"]
    assert listed(since=day) == ["apples", "barley"]
    assert listed(since=day, until=day) == ["barley"]
    assert listed(until=str(noon(9).date())) == ["Nothing found"]
    assert listed(since="soonish") == ["Error", "soonish"]
    assert listed(since=day, until=str(noon(3).date())) == ["Error", "is after the last"]


def test_questions_about_time_recall_their_episodes_and_no_others(home):
    home.say("Plan the orchard survey for the north field", session="a", at=noon(20))
    home.say(*ALARM, session="b", at=noon(1))
    home.say(*POSTER, session="c", at=noon(1) + timedelta(hours=1))
    home.captured("Where did we leave off?", session="d")
    expected = {
        "昨天聊了什么": ["b", "c"],
        "What did we do yesterday?": ["b", "c"],
        "Where did we leave off?": ["c"],
        "上次咱们聊到哪儿了？": ["c"],
        "where did we leave off with the orchard": ["a"],
        "What did we do last year?": [],
    }
    assert {prompt: [hit.session for hit in home.memory().recall(prompt)] for prompt in expected} == expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("What did I say about the roofer yesterday?", {"ladder"}),
        ("What did the roofer want yesterday?", {"ladder"}),
        ("What did I say about the roofer three days ago?", {"gutter"}),
        ("What did I say about the roofer?", {"ladder", "gutter"}),
        ("I was ill yesterday. What did I say about the roofer?", {"ladder", "gutter"}),
        ("What did I say about the gutter yesterday?", {"gutter"}),
    ],
)
def test_a_question_about_a_day_leaves_out_other_days_if_that_day_has_an_answer(home, prompt, expected):
    home.say("The roofer wants the gutter cleared.", session="gutter", at=noon(3))
    home.captured("The roofer wants the ladder left out.", session="ladder", at=noon(1))
    assert {hit.session for hit in home.memory().recall(prompt)} == expected


@pytest.mark.parametrize(
    ("prompt", "only_time"),
    [
        ("What did we do last week?", True),
        ("hey, what did we work on on Tuesday", True),
        ("Give me a quick recap of the past 3 days", True),
        ("What have we been working on lately?", True),
        ("上周我们都干了些什么？", True),
        ("最近在忙什么", True),
        ("What did the dentist say last week?", False),
        ("Summarize this", False),
        ("昨天吃了什么", False),
        ("What should we do today?", False),
    ],
)
def test_a_question_with_a_subject_is_not_only_about_time(prompt, only_time):
    question = time_question(prompt, date(2026, 5, 14))
    assert bool(question and not question.subject) == only_time


@pytest.mark.parametrize(
    ("prompt", "first", "last"),
    [
        ("What did we do over the weekend?", "05-09", "05-10"),
        ("上周末聊了什么", "05-09", "05-10"),
        ("What did we do between Monday and Wednesday?", "05-11", "05-13"),
        ("What did we do from Wednesday to Friday?", "05-06", "05-08"),
        ("What did we do from May 1 to May 5?", "05-01", "05-05"),
        ("What did we do yesterday and today?", "05-13", "05-14"),
        ("上周一到周三做了什么", "05-04", "05-06"),
        ("What did we do in the last two weeks?", "04-30", "05-14"),
        ("最近两周做了什么", "04-30", "05-14"),
        ("What happened in the last 24 hours?", "05-13", "05-14"),
        ("Recap the past month", "04-14", "05-14"),
        ("What did we do last month?", "04-01", "04-30"),
        ("What did we do the week before last?", "04-27", "05-03"),
    ],
)
def test_a_question_asked_on_a_thursday_names_its_days(prompt, first, last):
    question = time_question(prompt, date(2026, 5, 14))
    assert ([f"{day:%m-%d}" for day in question.days], question.subject) == ([first, last], "")


@pytest.mark.parametrize(("today", "last", "this"), [(8, 2, 2), (9, 2, 9), (10, 2, 9), (11, 9, 9)])
def test_last_weekend_is_over_and_this_one_has_begun(today, last, this):
    asked = [time_question(f"What did we do {which} weekend?", date(2026, 5, today)) for which in ("last", "this")]
    assert [question.days.first.day for question in asked] == [last, this]


@pytest.mark.parametrize(("result", "is_used"), [("Alarm runs at 17:00", True), ("Alarm runs at 19:45", False)])
def test_a_model_rewrites_an_episode_once_if_the_conversation_bears_it_out(home, hosted, result, is_used):
    home.write("automemory/rules.toml", "replace = true")
    home.captured(*ALARM, "Use the river forecast", "Warn below three degrees", at=noon(1))
    calls = []

    def answer(path, body):
        if "diary note" in json.dumps(body):
            calls.append(body)
        episodes = [{"id": 1, "wanted": "A frost alarm", "result": result}]
        return {"choices": [{"message": {"content": json.dumps({"episodes": episodes})}}]}

    home.configure(f'distill.url = "{hosted(answer).url}"\nreview.model = "distill"')
    home.run()
    home.run()
    assert (texts(home) == [f"A frost alarm\nResult: {result}"]) == is_used
    assert len(calls) == 1


def test_the_digest_has_no_words_of_a_guest_or_of_the_hosts_dreaming(home):
    home.configure('owners = ["chat:ada"]')
    guest = (
        'Conversation info (untrusted metadata):\n```json\n{"sender_id": "eve"}\n```\n\nWe decided to sell the llama.'
    )
    home.say(guest, ("assistant", "Shall I list the llama for sale today?"), session="g", at=noon(8))
    dream = (
        "<!-- openclaw:dreaming:rem:start -->\n- We decided to sell the llama.\n<!-- openclaw:dreaming:rem:end -->\n"
    )
    home.write(f"workspace/memory/{noon(8).date()}.md", dream)
    home.captured(*ALARM[:1], "We decided to use gas for the kiln.", *ALARM[1:], at=noon(8))
    assert "- Decided: We decided to use gas for the kiln." in home.read("MEMORY.md")
    assert "Should it also text Maaike?" in home.read("MEMORY.md")
    assert "llama" not in home.read("MEMORY.md") + "".join(texts(home))


def test_the_digest_keeps_within_the_hosts_cap_and_spares_the_users_sections(home):
    full = "x" * 19_950 + "\n"
    mine = "# Weeks\r\n\r\n### Retro 2026-01-04\r\nOne\r\n\r\n### Plans 2026-01-04\r\nTwo\r\n"
    home.write("workspace/MEMORY.md", full)
    home.write("workspace/memory/weekly-digests.md", mine)
    home.say("We decided to use gas for the kiln.", at=noon(8))
    assert "weekly-digests.md" in home.run().steps[-1].warnings[0]
    assert home.read("MEMORY.md") == full
    assert home.read("memory/weekly-digests.md").startswith(mine)
    assert "kiln" in home.read("memory/weekly-digests.md")


def test_the_digest_makes_room_when_the_owners_text_grows_around_it(home):
    home.captured("We decided to use gas for the kiln.", at=noon(8))
    grown = "x" * 19_950 + "\n"
    home.write("workspace/MEMORY.md", home.read("MEMORY.md") + grown)
    assert "weekly-digests.md" in home.run().steps[-1].warnings[0]
    assert home.read("MEMORY.md") == grown
    assert "kiln" in home.read("memory/weekly-digests.md")
    assert not home.run().steps[-1].warnings
