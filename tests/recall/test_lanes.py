"""Recall speaks when it helps: entries by their meaning, messages when asked, and nothing for a follow-up."""

import pytest
from support import days_ago

from automemory.recall.asking import subjects_of

FILLER = "The rest of the rack was dusted and the cables were tied back. " * 9
LONG_REPLY = f"I went through the machines. {FILLER}The spare router is in the grey crate upstairs. {FILLER}"


@pytest.mark.parametrize(
    "prompt",
    ["Is it done yet?", "do the same for the other one", "ok try again", "b", "继续", "好了没", "另一个也改一下"],
)
def test_a_follow_up_or_a_poll_asks_for_nothing(prompt):
    assert subjects_of(prompt) == []


def test_a_paste_is_matched_by_the_remark_and_the_error_line():
    log = "\n".join(f"10:0{minute} worker: polled the kiln queue" for minute in range(8))
    prompt = f"{log}\n10:09 worker: ValueError: cone out of range\n10:10 worker: stopped\nWhy does the glaze job stop?"
    assert subjects_of(prompt) == ["Why does the glaze job stop?", "10:09 worker: ValueError: cone out of range"]


def test_each_of_several_questions_is_answered(home):
    memory = home.memory()
    for fact in ("The kiln code is 7431.", "The glaze supplier is Potterycrafts.", "The van is parked in bay 12."):
        memory.store(fact)
    recalled = " ".join(hit.text for hit in memory.recall("What is the kiln code, and who is the glaze supplier?"))
    assert ("7431" in recalled, "Potterycrafts" in recalled, "bay 12" in recalled) == (True, True, False)


def test_a_wrapper_round_the_prompt_recalls_nothing_of_its_own(home):
    home.memory().store("The kiln code is 7431.")
    event = "System: [2026-10-02 09:20:41 GMT+1] Exec completed (calm-reef, code 0) :: kiln code checked"
    assert home.memory().recall(f"{event}\n\nok") == []
    assert len(home.memory().recall(f"{event}\n\nWhat is the kiln code?")) == 1


def test_an_answer_deep_in_a_long_message_is_in_the_excerpt(home):
    home.captured("Take stock of the basement.", ("assistant", LONG_REPLY))
    (hit,) = [hit for hit in home.memory().recall("Where is the spare router?") if hit.speaker == "assistant"]
    assert "grey crate" in hit.text
    assert len(hit.text) <= 500


def test_an_entry_does_not_hide_the_message_that_holds_the_answer(home):
    home.captured("I live in Leeds. Can you ask the Harrogate roofer whether the gutter quote is still 480?")
    assert [entry.text for entry in home.memory().list()] == ["I live in Leeds."]
    assert any("480" in hit.text for hit in home.memory().recall("What was the Harrogate roofer's gutter quote?"))


def test_a_preference_reaches_a_request_that_shares_no_word_with_it(home):
    home.configure(model=True)
    with home.memory() as memory:
        for fact in ("I can't eat shellfish.", "My laptop runs Fedora.", "I cycle to the office."):
            memory.store(fact)
        memory.run(["index"], finish=True)
        assert [hit.text for hit in memory.recall("Book me a restaurant")] == ["I can't eat shellfish."]
        assert memory.recall("Explain how a binary search works.") == []


def test_a_model_whose_cosines_are_all_high_recalls_no_more(home, hosted):
    def embed(_path, body):
        """Each word lights one of many places, on top of a large part that all texts share."""
        vectors = []
        for text in body["input"]:
            vector = [1.0] * 256
            for word in text.lower().strip(".?").split():
                vector[sum(word.encode()) * len(word) % 256] += 1
            vectors.append({"embedding": vector})
        return {"data": vectors}

    home.configure(f'embedding.provider = "openai"\nembedding.url = "{hosted(embed).url}"')
    with home.memory() as memory:
        memory.store("The kiln code is 7431.")
        memory.store("I prefer stoneware clay.")
        memory.run(["index"], finish=True)
        assert len(memory.recall("What is the kiln code?")) == 1
        unrelated = ["Who painted Guernica?", "Explain quicksort briefly", "Name three African rivers"]
        assert [prompt for prompt in unrelated if memory.recall(prompt)] == []


def test_a_message_whose_value_was_changed_later_is_left_out_unless_it_is_asked_for(home):
    home.captured("Set it up.", ("assistant", "The wiki dashboard is on port 3300."), at=days_ago(9))
    home.captured("Sort that out.", ("assistant", "The wiki dashboard is now on port 3450."), session="s2")

    def ports(prompt):
        return [port for port in ("3300", "3450") if any(port in hit.text for hit in home.memory().recall(prompt))]

    assert ports("Which port is the wiki dashboard on?") == ["3450"]
    assert "3300" in ports("Which port was the wiki dashboard on before?")
