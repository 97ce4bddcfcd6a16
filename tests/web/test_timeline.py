import re
from datetime import UTC, datetime, timedelta

import pytest
from support import days_ago

QUESTION = "Which port does the kiln controller listen on?"


@pytest.fixture(autouse=True)
def _around_noon(zone):
    """An episode ends at midnight."""
    zone(f"UTC{datetime.now(UTC).hour - 12:+d}")


def links(page):
    return re.findall(r'href="(/timeline/episode-[^"]+)"', page.text)


def test_an_empty_timeline_says_what_to_do(owner):
    assert "See whether your agent is connected" in owner.get("/timeline").text


def test_episodes_are_paged_newest_first_and_filtered_by_day(owner, home):
    for age in range(1, 28):
        home.say(
            f"Plan the glaze test number {age} for the studio",
            ("assistant", "Done."),
            session=f"s{age}",
            at=days_ago(age),
        )
    home.run()
    first, second = owner.get("/timeline"), owner.get("/timeline?page=2")
    assert (len(links(first)), len(links(second))) == (25, 2)
    assert first.text.index("number 1 ") < first.text.index("number 2 ")
    assert ("Older" in first.text, "Older" in second.text) == (True, False)
    day = days_ago(3).astimezone().date()
    one_day = owner.get(f"/timeline?since={day}&until={day}")
    assert (len(links(one_day)), "number 3 " in one_day.text) == (1, True)
    assert "year first" in owner.get("/timeline?since=soon").text


def test_an_episode_shows_what_was_injected_with_the_prompt_that_got_it(owner, home):
    home.memory().store("The kiln controller listens on port 8431.")
    home.say(
        "Let us sort out the studio network today", ("assistant", "Gladly."), QUESTION, ("assistant", "I will look.")
    )
    home.say("Order more clay for the evening class", session="other")
    assert home.memory(session="s1").before_turn(QUESTION, False, [])
    home.run()
    [episode] = [one for one in home.json("timeline") if one["session"] == "s1"]
    messages = home.json("timeline", "--episode", episode["id"])["messages"]
    assert [len(message["injected"]) for message in messages] == [0, 0, 1, 0]
    page = owner.get(f"/timeline/{episode['id']}?lang=zh").text
    assert page.rindex(QUESTION) < page.index("port 8431") < page.rindex("I will look.")
    assert ("匹配的词" in page, "clay" in page) == (True, False)


def test_the_same_prompt_in_an_earlier_sitting_got_nothing(home):
    home.memory().store("The kiln controller listens on port 8431.")
    home.say(QUESTION, ("assistant", "No idea."), at=datetime.now(UTC) - timedelta(hours=3))
    home.say(QUESTION, ("assistant", "I will look."))
    memory = home.memory(session="s1")
    memory.before_turn(QUESTION, False, [])
    home.run()
    replays = [memory.replay(episode.id) for episode in memory.timeline()]
    assert [[len(message.injected) for message in replay.messages] for replay in replays] == [[1, 0], [0, 0]]


def test_messages_are_text_and_secrets_written_by_hand_are_masked(owner, home):
    home.say("Put <b>bold</b> letters on the PLACEHOLDER poster", ("assistant", "Done."))
    home.run()
    key = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    for path in home.root.rglob("*.md"):
        path.write_text(path.read_text().replace("PLACEHOLDER", key))
    listing = owner.get("/timeline")
    for page in (listing.text, owner.get(links(listing)[0]).text):
        assert ("poster" in page, "<b>" in page, key in page) == (True, False, False)


def test_what_is_no_episode_is_refused(owner):
    assert owner.get("/timeline/FACT-1").status_code == 400
    assert "no record has the id" in owner.get("/timeline/episode-000000000000").text
