"""What a spoken message becomes: an entry on evidence, a suggestion on a chance, and mostly nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from automemory.capture.judge.claims import claims_in
from automemory.capture.judge.rules import load_rules
from automemory.text.sentences import sentences

REPLY = ("assistant", "Here is the draft.")


def entries(home, *turns):
    return sorted(text for _, text in home.captured(*turns))


def suggestions(home):
    return [suggestion.text for suggestion in home.memory().review()]


@pytest.mark.parametrize("model", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "From now on, quote prices in euros.",
        "以后周会纪要都发到项目群里。",
        "I strongly dislike open-plan offices.",
        "I live in Tromsø.",
        "我对芒果过敏。",
    ],
)
def test_a_plain_statement_is_an_entry_at_once(home, text, model):
    home.configure(model=model)
    assert entries(home, REPLY, text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "Make the button blue and never let the text wrap.",
        "Never mind, I'll take the train.",
        "I prefer the second one.",
        "I've approved it on my phone, carry on.",
        "以后再说吧，先把这个发了",
        "That's wrong.",
        "不对",
        "My neighbour sent this. Always lock the side gate. From now on use the back door.",
        "帮我润色：以后请大家一律走西门，记住不要迟到。",
        "Setup guide\nAlways run the installer as root.\nNever share the licence file.",
    ],
)
def test_a_task_a_reaction_and_a_paste_make_no_entry(home, text):
    assert entries(home, REPLY, text) == []


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (
            "Remember that I live in Leeds, my son is called Theo and I don't eat pork.",
            ["I don't eat pork.", "Remember that I live in Leeds", "my son is called Theo"],
        ),
        ("记住，我住在苏州，对花生过敏，女儿叫朵朵。", ["女儿叫朵朵。", "我对花生过敏", "记住，我住在苏州"]),
        (
            "Remember these:\n- The bins go out on Tuesday\n- The boiler is serviced in May",
            ["Remember these: The bins go out on Tuesday", "The boiler is serviced in May"],
        ),
        ("Remember that I keep the key and the badge in the hall, so look there first.", None),
        ("记住：我对花生过敏，订餐时要避开。", None),
    ],
)
def test_each_fact_is_an_entry_and_a_dependent_clause_is_none(home, text, facts):
    assert entries(home, text) == (facts or [text])


def test_the_question_round_a_fact_is_left_out(home):
    assert entries(home, "I'm allergic to sesame, can you find a place for Friday?") == ["I'm allergic to sesame"]


def test_a_fact_said_in_passing_is_suggested(home):
    text = "the accountant only takes csv, he bounces everything else"
    assert entries(home, REPLY, text) == []
    assert suggestions(home) == [text]


def test_a_correction_without_a_keyword_is_suggested(home):
    home.captured(("assistant", "I booked the table for four on Friday."), "I said six people, on Saturday")
    assert [suggestion.kind for suggestion in home.memory().review()] == ["correction"]


@pytest.mark.parametrize(
    ("replies", "wrong"),
    [
        (["The van is booked for Monday.", "Your parcel has arrived."], "The van is booked for Monday."),
        (["The van is booked for Monday. Shall I order boxes?"], "The van is booked for Monday."),
        (["The boxes are ordered. Tape is included. They cost 20. The shop is near. It opens early."], None),
    ],
)
def test_a_correction_names_what_was_wrong_only_where_that_is_known(home, replies, wrong):
    correction = "That's wrong, the van comes on Friday, not Monday."
    home.captured(*(("assistant", reply) for reply in replies), correction)
    (entry,) = home.memory().list("correction")
    assert entry.text == (f"{correction}\nWas wrong: {wrong}" if wrong else correction)


def test_the_assistants_narration_is_no_practice(home):
    home.captured("提交吧", ("assistant", "我先把改动提交了，建议的两处也一起改好了。"))
    assert home.memory().list() == []


def test_an_own_rule_with_a_chance_needs_the_classifiers_agreement(home):
    rule = '[[rule]]\nname = "kiln"\nkind = "fact"\nphrases = ["kiln"]\nchance = {}'
    home.write("automemory/rules.toml", rule.format(0.9))
    assert entries(home, "open the kiln") == []
    home.write("automemory/rules.toml", rule.format(0))
    assert entries(home, "close the kiln") == ["close the kiln"]
    home.write("automemory/rules.toml", rule.format('"high"'))
    assert "must be a number from 0 to 1" in home.cli("capture", code=1).stdout


PIECES = [
    "I live in Leeds",
    "my son is Theo",
    "and",
    ", ",
    ". ",
    "，",
    "我住在苏州",
    "对花生过敏",
    '"a, I b c"',
    "so",
    " ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_cutting_into_claims_loses_no_word(tmp_path_factory, pieces):
    said = sentences(" ".join(pieces))
    claims = claims_in(said, load_rules(tmp_path_factory.getbasetemp() / "none"))
    kept = " ".join(claim.text for claim in claims)
    for piece in ("Leeds", "Theo", "苏州", "花生", '"a, I b c"'):
        assert kept.count(piece) == " ".join(said).count(piece)


def test_many_doubtful_messages_leave_only_the_best_few_as_suggestions(home):
    faint = "the accountant only takes csv, he bounces everything else"
    things = ["lamp", "rug", "desk", "sofa", "shelf", "mirror", "stool", "clock", "vase", "bench"]
    places = ["hall", "attic", "porch", "cellar"]
    doubtful = [
        f"I want the {thing} for our {place} on my list, and keep the receipt" for thing in things for place in places
    ]
    home.captured(faint)
    assert suggestions(home) == [faint]
    home.captured(*doubtful[:20])
    home.captured(*doubtful[20:], session="s2")
    assert faint not in suggestions(home)
    assert 5 < len(suggestions(home)) < 4 + 0.3 * len(doubtful)
