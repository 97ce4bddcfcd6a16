"""Machines that share memory through a TencentDB cluster."""

import json
from datetime import datetime

import pytest
from support import days_ago
from tencentdb import TencentDB

from automemory.connect.tools import call_tool
from automemory.errors import UnavailableError
from automemory.external.team.client import TeamClient

LESSON = "The kiln firmware is frozen on Fridays."
QUESTION = "is the kiln firmware frozen on Fridays?"


@pytest.fixture
def cluster(hosted):
    """It has a gateway key, and Mira and Omar in the team of the potters."""
    cluster = TencentDB(hosted)
    cluster.gateway_key = "gate-0451"
    cluster.mira = cluster.add_user("key-of-mira")
    cluster.omar = cluster.add_user("key-of-omar")
    cluster.potters = cluster.add_team("potters", cluster.mira, cluster.omar)
    return cluster


def connect(home, cluster, **changed):
    urls = {"core_url": cluster.core.url, "import_url": cluster.panel.url, "knowledge_url": cluster.knowledge.url}
    settings = {**urls, "key": "key-of-mira", "gateway_key": "gate-0451", **changed}
    lines = [f"team.{name} = {json.dumps(value)}" for name, value in settings.items()]
    home.configure("\n".join([*lines, "recall.deadline_seconds = 20"]))
    return home


def team_checks(home):
    return {check.name: check for check in home.memory().checks() if check.name.startswith("team")}


def found(home, query=QUESTION):
    return [hit.text for hit in home.memory().search_team("conversations", query)]


def send_step(home):
    return next(step for step in home.run().steps if step.name == "send")


def test_the_keys_are_enough_to_send_and_to_recall_with_the_time_of_the_message(cluster, new_home):
    laptop = connect(new_home("laptop"), cluster)
    desktop = connect(new_home("desktop"), cluster)
    assert found(desktop) == []
    assert "the first sending creates" in team_checks(desktop)["team"].detail
    assert cluster.agents == []

    said_at = days_ago(3)
    laptop.captured(LESSON, at=said_at)
    desktop.captured("The glaze is celadon.")

    (agent,) = cluster.agents
    assert (agent["name"], agent["owner_user_id"], agent["team_id"]) == ("main", cluster.mira, cluster.potters)
    (hit,) = desktop.json("team", "conversations", "firmware")
    assert datetime.fromisoformat(hit["time"]).date() == said_at.date()
    assert LESSON in desktop.cli("recall", QUESTION).stdout
    check = team_checks(desktop)["team"]
    assert check.status == "ok"
    assert agent["agent_id"] in check.detail


def test_a_search_covers_the_users_own_agents_and_only_those_of_others_that_are_named(cluster, new_home):
    for number in range(120):  # more than one page
        cluster.add_agent(cluster.potters, cluster.omar, f"idle-{number}")
    connect(new_home("scout"), cluster, agent_id="scout").captured("The kiln of the scout is blue.")
    connect(new_home("omar"), cluster, key="key-of-omar", agent_id="studio").captured("The kiln of Omar is red.")

    assert found(connect(new_home("private"), cluster)) == ["The kiln of the scout is blue."]
    reader = connect(new_home("reader"), cluster, read_agents=["studio", "nobody"])
    assert sorted(found(reader)) == ["The kiln of Omar is red.", "The kiln of the scout is blue."]
    assert team_checks(reader)["team"].detail == "the team has no agent nobody"


def test_the_ids_of_release_1_and_another_instance_can_be_set(cluster, home):
    cluster.instance = "studio"
    cluster.gateway_key = None
    cluster.add_team("weavers", cluster.mira)
    agent_id = cluster.add_agent(cluster.potters, cluster.mira, "any name")["agent_id"]
    ids = {"team_id": cluster.potters, "user_id": cluster.mira, "agent_id": agent_id}
    connect(home, cluster, instance="studio", gateway_key="", **ids).captured(LESSON)

    cluster.outage["panel"] = 503

    assert [hit["text"] for hit in home.json("team", "conversations", "kiln")] == [LESSON]
    assert len(cluster.agents) == 1


@pytest.mark.parametrize(
    ("changed", "problem", "fix"),
    [
        ({"key": "stolen-key-1"}, "INVALID_USER_KEY", "team.key"),
        ({"gateway_key": ""}, "401", "team.gateway_key"),
        ({"instance": "potters"}, "INVALID_INSTANCE", "team.instance"),
        ({"team_id": "weavers"}, "no team 'weavers'", "(potters)"),
        ({"agent_id": "agt-0000000000"}, "AGENT_NOT_FOUND", "team.agent_id"),
        ({"agent_id": "Omar's"}, "NOT_YOUR_AGENT", "team.agent_id"),
        ({"core_url": "the knowledge service"}, "404", "team.core_url"),
    ],
)
def test_a_wrong_setting_is_named_and_the_messages_wait_whole_until_it_is_mended(cluster, home, changed, problem, fix):
    omars = cluster.add_agent(cluster.potters, cluster.omar, "main")
    meant = {"Omar's": omars["agent_id"], "the knowledge service": cluster.knowledge.url}
    connect(home, cluster, **{name: meant.get(value, value) for name, value in changed.items()})
    home.say(LESSON, "The glaze is celadon.")

    step = send_step(home)
    check = team_checks(home)["team"]

    assert step.counts == {"sent": 0, "waiting": 2, "rejected": 0}
    assert problem in step.warnings[0]
    assert fix in step.warnings[0]
    assert check.status == "fail"
    assert problem in check.detail
    assert fix in check.fix
    assert send_step(connect(home, cluster)).counts == {"sent": 2, "waiting": 0, "rejected": 0}
    assert cluster.texts() == [LESSON, "The glaze is celadon."]


@pytest.mark.parametrize(("part", "status"), [("panel", 500), ("panel", 429), ("core", 503)])
def test_an_outage_only_warns_and_rejects_no_message(cluster, home, part, status):
    connect(home, cluster).say(LESSON, "The glaze is celadon.")
    cluster.outage[part] = status

    assert send_step(home).counts == {"sent": 0, "waiting": 2, "rejected": 0}
    assert team_checks(home)["team"].status == "warn"

    cluster.outage.clear()
    assert send_step(home).counts["sent"] == 2


def test_a_user_of_two_teams_has_to_choose(cluster, home):
    weavers = cluster.add_team("weavers", cluster.mira)
    assert weavers in team_checks(connect(home, cluster))["team"].fix

    connect(home, cluster, team_id="weavers").captured(LESSON)

    assert [agent["team_id"] for agent in cluster.agents] == [weavers]


def test_without_the_core_the_panel_imports(cluster, home):
    connect(home, cluster, core_url="", gateway_key="", recall=False).captured(LESSON)

    assert cluster.texts() == [LESSON]
    assert team_checks(home)["team"].status == "ok"


@pytest.mark.parametrize("setting", ["url", "core_url"])
def test_a_core_that_runs_alone_works_but_cannot_prove_the_ids(cluster, new_home, setting):
    cluster.gateway_key = None
    home = new_home("alone")
    home.configure(f'team.{setting} = "{cluster.core.url}"')
    home.captured(LESSON)

    assert found(home) == [LESSON]
    assert team_checks(home)["team"].status == "warn"


def test_lengths_are_counted_as_the_server_counts_them(cluster, home):
    client = TeamClient(connect(home, cluster).memory().settings.team, "main", 20)

    client.send("s1", [{"role": "user", "content": "kiln " + "🔥" * 8000, "ts": "2026-04-02T15:30:00+08:00"}])

    (hit,) = client.search("conversations", "kiln " + "🔥" * 2000, 5)
    assert datetime.fromisoformat(hit.time) == datetime.fromisoformat("2026-04-02T07:30:00Z")


def test_a_wiki_is_chosen_by_the_setting_the_option_or_the_tool(cluster, home):
    cluster.wikis = {"wiki-kiln": ["It fires at cone 6."], "wiki-glaze": ["Celadon wants cone 10."]}
    connect(home, cluster)
    with pytest.raises(UnavailableError, match=r"set team\.wiki_id"):
        home.memory().search_team("wiki", "cone")

    connect(home, cluster, wiki_id="wiki-kiln", code_graph_id="gone")
    tool = call_tool(str(home.root), {}, "automemory_team_wiki", {"query": "cone", "wiki_id": "wiki-glaze"}, print)

    assert "cone 10" in tool.text
    assert "cone 6" in home.cli("team", "wiki", "cone").stdout
    assert "cone 10" in home.cli("team", "wiki", "cone", "--wiki-id", "wiki-glaze").stdout
    checks = team_checks(home)
    assert (checks["team wiki"].status, checks["team code"].status) == ("ok", "fail")
    assert "team.code_graph_id" in checks["team code"].fix
