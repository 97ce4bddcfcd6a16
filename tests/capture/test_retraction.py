import shutil

import pytest
from support import free_port

from automemory.capture.judge.rules import rules_of
from automemory.capture.requests import Target, request_in

DENTIST = "Remember that my dentist is Dr Amari."
REQUESTS = {
    Target.NOTHING_ELSE: [
        "Don't remember this: I am interviewing elsewhere.",
        "Off the record, I am interviewing elsewhere.",
        "off the record I can't stand the new lead",
        "My salary is 91k. Please don’t remember that.",
        "I failed the exam (keep this off the record), what now?",
        "Do not save this to memory but I am moving out.",
        "Off the record.",
        "别记，我下个月要辞职。",
        "这个不用记 我最近在看心理医生",
        "我和老板吵了一架，这事你就别记下来了。",
    ],
    Target.PREVIOUS_MESSAGE: [
        "Don't remember that.",
        "Oops, too personal. Don't remember that, please.",
        "Actually, forget what I just said. What time is it?",
        "Can you forget I said that?",
        "That was off the record.",
        "刚才那句别记。",
        "请忘掉我刚才说的话",
        "这个不用记",
    ],
    Target.FACT: ["Please forget that my dentist is Dr Amari.", "请忘掉我的牙医是王大夫。"],
    None: [
        "I don't remember this function.",
        "I don't remember that.",
        "Don't remember that, when was it?",
        "Don't forget that my dentist is Dr Amari.",
        "I always forget that my dentist is closed on Mondays.",
        "Forget that idea and use Redis.",
        "Forget it, I'll do it myself.",
        "Don't log that, it is too noisy.",
        "Take the needle off the record.",
        'What does "off the record" mean?',
        "Ada wrote: hello. Don't remember this.",
        "Bob: forget what I just said",
        "> don't remember that\nIs this rude?",
        "别记错，是周三。",
        "别忘了我的牙医是王大夫。",
        "我不记得这个了",
        "这个不用记住密码也能登录",
    ],
}


@pytest.mark.parametrize(("target", "text"), [(target, text) for target, texts in REQUESTS.items() for text in texts])
def test_a_request_is_told_from_its_twins(home, target, text):
    context = home.memory()._context
    request = request_in(text, rules_of(context.settings.capture, context.home))
    assert (request and request.target) == target


@pytest.fixture
def home(home):
    home.configure(f'team.url = "http://127.0.0.1:{free_port()}"\nteam.recall = false')
    return home


def test_neither_the_message_nor_its_later_reply_is_stored(home):
    home.captured(DENTIST, "Off the record: I always hide the key at Zanzibar.")
    home.captured(("failed", "zanzibar", "zanzibar: command not found"), ("assistant", "Zanzibar, understood."))
    assert home.holding("zanzibar") == []
    assert home.holding("amari")
    receipts = home.memory().why("hide the key")
    assert [(receipt.verdict[:14], receipt.text) for receipt in receipts] == [("off the record", "")]


@pytest.mark.parametrize("captured_before", [False, True])
def test_pointing_back_takes_the_previous_exchange_and_no_more(home, captured_before):
    home.captured("Remember that the locker number is 417.", ("assistant", "I have made a note of it."))
    home.say("Remember that the locker number is now 90210.", ("assistant", "I have made a note of it."))
    if captured_before:
        home.run()
    home.captured("Forget what I just said.", ("assistant", "Locker 90210 is forgotten."), "The kiln needs a shelf.")
    for _ in range(2):
        assert home.holding("is now 90210") == home.holding("locker 90210") == []
        (fact,) = home.memory().list("fact")
        assert fact.status != "superseded"
        assert len(home.memory().list("log")) == 3
        shutil.rmtree(home.root / "automemory/state/cursors")
        assert home.run().ok


def test_an_ingested_request_reaches_an_earlier_call(home):
    home.memory().ingest("s1", [("user", DENTIST, None), ("assistant", "Amari, noted.", None)])
    home.memory().ingest("s1", [("user", "刚才那句别记", None), ("user", "The kiln needs a shelf.", None)])
    assert home.holding("amari") == []
    assert home.holding("kiln")


def test_a_fact_is_forgotten_on_request_and_may_be_told_again(home):
    home.captured(DENTIST, ("assistant", "Noted."), "Remember that my doctor is Dr Okoye.")
    home.memory().update(home.memory().store("The van is red.").id, "The van is blue.")
    done = ("assistant", "I removed the note that your dentist is Dr Amari.")
    assert len(home.captured("Please forget that my dentist is Dr Amari.", done, session="s2")) == 2
    assert home.holding("amari") == []
    assert home.memory().undo().label == "update"
    assert len(home.captured(DENTIST, session="s3")) == 3


def test_forgetting_by_id_takes_the_agents_repetitions(home):
    home.captured(
        DENTIST, ("assistant", "Got it, Dr Amari."), "Who fixes my teeth?", ("assistant", "Dr Amari is your dentist.")
    )
    home.captured("And my son's?", ("assistant", "His dentist is Dr Okoye."))
    home.memory().forget(home.memory().list("fact")[0].id)
    assert home.holding("amari") == []
    assert home.holding("okoye")


def test_a_repetition_of_a_superseded_value_is_not_recalled(home):
    home.captured("Remember that the locker number is 417.")
    for number, echo in enumerate(["Your locker number is 417.", "It is locker 417, as you told me."]):
        home.captured("Which one was it again?", ("assistant", echo), session=f"echo{number}")
    home.captured("Remember that the locker number is now 902.", session="s2")
    recalled = " ".join(record.text for record in home.memory().recall("What is my locker number?"))
    assert "902" in recalled
    assert "417" not in recalled


def test_pointing_back_takes_a_suggestion_too(home):
    home.captured("The trouble is that the quokka reports go to Lena on Fridays, and she reads them on her phone.")
    assert home.json("review")
    home.captured("Don't remember that.")
    assert home.holding("quokka") == []
