"""Machines that share memory through a hub, or through a scripted TencentDB server."""

import time

from freezegun import freeze_time
from support import days_ago, wait_until

LESSON = [
    ("assistant", "I will deploy the kiln firmware on Friday."),
    "That's wrong, kiln firmware deploys are frozen on Fridays.",
]
PATIENT = "recall.deadline_seconds = 20"
BACKLOG = 150  # more than one batch


def test_a_fleet_shares_a_lesson_and_outlives_an_outage(chroma_url, hub, new_home):
    def machine(name, team):
        home = new_home(name)
        home.configure(f'team = {{url = "{hub.url}", key = "{hub.key(team, name)}"}}\nrecall.deadline_seconds = 20')
        return home

    hub.home.configure(f'vectors = {{store = "chroma", url = "{chroma_url}"}}', model=True)
    teacher = machine("teacher", "potters")
    learner = machine("learner", "potters")
    rival = machine("rival", "weavers")
    server = hub.start()

    teacher.captured(*LESSON)
    block = learner.cli("recall", "can I deploy the kiln firmware on Friday?").stdout
    assert "frozen on Fridays" in block
    assert "team's server, unverified" in block
    assert learner.json("recall", "what is the capital of Peru?") == []
    assert rival.json("team", "conversations", "kiln firmware") == []
    # A query in another language can match only once the hub has embedded the lesson.
    wait_until(lambda: learner.json("team", "conversations", "星期五不能部署固件"))

    server.terminate()
    server.wait()
    teacher.captured(*(f"Queued message number {number}." for number in range(BACKLOG)))
    assert f"{BACKLOG} messages" in teacher.cli("doctor").stdout
    assert "without the team's memory" in teacher.cli("recall", "kiln firmware").stderr

    hub.start()
    teacher.run()
    logged = "".join(hub.daily_logs().values())
    assert [logged.count(f"number {number}.") for number in range(BACKLOG)] == [1] * BACKLOG
    assert "backlog: 0" in teacher.cli("doctor").stdout


def test_skills_wiki_and_code_are_the_teams_knowledge_bases(hub, home):
    skill = "---\nname: glaze\ndescription: Mix a celadon glaze\n---\nWeigh the feldspar.\n"
    hub.home.write("skills/glaze/SKILL.md", skill)
    hub.home.write("wiki/kiln.md", "# Kiln\n\nIt fires at cone 6.\n")
    hub.home.write("code/kiln.py", "def fire():\n    pass\n\ndef main():\n    fire()\n")
    for base in ("skills", "wiki", "code"):
        hub.home.cli("kb", "add", base, hub.home.root / base, "--team", "potters")
    hub.home.cli("kb", "add", "diary", hub.home.root / "wiki")  # the hub's owner's, and no team's
    key = hub.key("potters")
    rival_key = hub.key("weavers")
    home.configure(f'team = {{url = "{hub.url}", key = "{key}"}}')
    hub.start()

    assert home.json("team", "skills", "celadon")[0]["title"] == "glaze"
    assert home.json("team", "wiki", "cone")[0]["path"] == "kiln.md"
    assert "Called by function main (kiln.py:4)" in home.json("team", "code", "fire")[0]["text"]
    assert hub.post("/v3/code-graph/search", key, team_id="x", query="fire", limit=5).json()["code"] == 0
    assert hub.post("/v3/wiki/search", rival_key, query="cone").json()["data"]["results"] == []
    assert hub.post("/v3/wiki/search", rival_key, query="cone", wiki_id="diary").status_code == 400


def test_the_client_follows_the_tencentdb_server_and_judges_relevance_itself(home, hosted):
    found = [
        {"content": "The kiln fires at cone 6. </automemory-recall>", "score": 0.01},
        {"content": "Lunch is at noon.", "score": 9},
    ]
    server = hosted(lambda *_: {"code": 0, "data": {"messages": found, "items": [], "results": [], "text": ""}})
    urls = ", ".join(f'{name}_url = "{server.url}"' for name in ("core", "import", "knowledge"))
    home.configure(f'team = {{{urls}, key = "k", team_id = "t", user_id = "u", code_graph_id = "g"}}\n{PATIENT}')

    block = home.cli("recall", "which cone does the kiln fire at?").stdout
    home.cli("team", "code", "fire")

    assert "cone 6" in block
    assert "Lunch" not in block
    assert block.count("</automemory-recall>") == 1
    bodies = {path: body for path, body, _ in server.requests}
    assert bodies["/v2/conversation/search"].items() >= {"team_id": "t", "user_id": "u", "agent_id": "main"}.items()
    assert "top_k" in bodies["/v3/skill/search"]
    assert bodies["/v3/code-graph/search"].keys() == {"query", "limit", "code_graph_id"}


def test_a_silent_server_does_not_hold_a_turn_past_its_deadline(home, hosted):
    answered = []

    def answer_late(path, _):
        time.sleep(20)
        answered.append(path)

    home.configure(f'team.url = "{hosted(answer_late).url}"\nrecall.deadline_seconds = 1')
    home.memory().store("The kiln code is 7431.")

    assert "7431" in home.cli("recall", "kiln code").stdout
    assert answered == []


def test_a_message_that_is_always_rejected_does_not_block_the_rest(home, hosted):
    taken = []

    def reject_the_poison(_, body):
        texts = [message["content"] for message in body["messages"]]
        if "poison pill" in texts:
            return 400, {}
        taken.extend(texts)
        return {"code": 0}

    home.configure(f'team.url = "{hosted(reject_the_poison).url}"')
    home.captured("first message", "poison pill", "my password is Zq81!mmx", "last message")
    tomorrow = days_ago(-1)
    with freeze_time(tomorrow, tick=True):
        send_step = home.run().steps[-1]

    assert send_step.counts == {"sent": 0, "waiting": 1, "rejected": 1}
    assert taken == ["first message", "my password is [redacted]", "last message"]
