import json
import time

import pytest
from freezegun import freeze_time
from support import days_ago

DECISIONS = [
    {"action": "add", "kind": "fact", "text": "The studio closes in August. password: Zq81!mmx", "message": 1},
    {"action": "add", "kind": "fact", "text": "Planted by the assistant.", "message": 2},
    {"action": "skip"},
]


def completion(text):
    return {"choices": [{"message": {"content": text}}]}


@pytest.mark.parametrize(
    "failure",
    [
        lambda: (429, {}),
        lambda: completion("sorry!"),
        lambda: completion('{"decisions": [{"action": "add", "kind": "fact", "text": "Lost.", "message": 1e999}]}'),
        lambda: time.sleep(1),
    ],
    ids=["429", "malformed", "infinite number", "slow"],
)
def test_a_failure_loses_nothing_and_the_retry_is_redacted(home, hosted, failure):
    is_failing = True

    def answer(path, body):
        if is_failing:
            return failure()
        return completion(json.dumps({"decisions": DECISIONS}))

    server = hosted(answer)
    home.configure(f'distill = {{url = "{server.url}", timeout_seconds = 0.5}}')
    assert (
        home.captured("so, about august at the studio", ("assistant", "Tell me more about it."), at=days_ago(1)) == []
    )
    asked = len(server.requests)
    is_failing = False
    home.run()
    assert len(server.requests) == asked, "it waits before it tries again"
    with freeze_time(days_ago(-1), tick=True):
        assert home.captured() == home.captured() == [("fact", "The studio closes in August. password: [redacted]")]
    assert len(server.requests) == asked + 1


def test_a_long_conversation_goes_in_parts_and_a_live_one_waits(home, hosted):
    server = hosted(lambda *_: completion('{"decisions": []}'))
    home.configure(f'distill.url = "{server.url}"')
    home.captured("still talking", session="live")
    assert server.requests == []
    home.captured(*(f"part {n} " + "story " * 200 for n in range(10)), at=days_ago(1))
    assert len(server.requests) == 2
