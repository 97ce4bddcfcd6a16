"""The owner's `/memory` command, through the plugin in plain Node under a stand-in for the host."""

import json
import shutil
import subprocess

import pytest
from suggesting import suggest_logged
from support import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
HOST = """
import { readFileSync } from "node:fs";
const { plugin, command, ctx } = JSON.parse(readFileSync(0, "utf8"));
let registered;
const runtime = { channel: { routing: { resolveAgentRoute: ({ cfg }) => ({ agentId: cfg?.routed ?? "main" }) } } };
const api = { pluginConfig: { command }, logger: { warn() {} }, runtime, on() {}, registerTool() {} };
(await import(plugin)).default.register({ ...api, registerCommand: (given) => (registered = given) });
console.log((await registered.handler(ctx)).text);
"""
# An older release says neither which conversation this is nor whether the sender is the owner.
OLD = {"senderId": "42", "isAuthorizedSender": True, "from": "telegram:42", "to": "telegram:42"}
OWNER = OLD | {"senderIsOwner": True, "sessionKey": "agent:main:main", "sessionId": "s"}
KILN = "The kiln fires at cone 6."


def send(home, typed, ctx=OWNER, command=None):
    given = {"plugin": (ROOT / "hooks/openclaw/index.js").as_uri(), "command": command or home.command()}
    given["ctx"] = ctx | {"args": typed.removeprefix("/memory")}
    node = ["node", "--input-type=module", "-e", HOST]
    return subprocess.check_output(node, input=json.dumps(given), encoding="utf-8", timeout=60).strip()


def test_the_owner_sees_what_was_remembered_and_injected(home):
    entry = home.memory().store(KILN)
    home.memory(session="s").before_turn("Which cone does the kiln fire at?", False, [])
    assert f"{KILN} ({entry.id})" in send(home, "/memory")
    assert KILN in send(home, "/memory injected")
    assert send(home, "/memory 注入", OWNER | {"sessionId": "another"}) == "这里还没有注入过内容。"


def test_the_owner_reviews_pins_and_unpins(home):
    asides = ["The glaze shelf by the window gets damp.", "后院的水龙头有点漏水。"]
    home.captured(*asides)
    for aside in asides:
        suggest_logged(home, aside)
    kept, dropped = sorted(home.memory().review(), key=lambda suggestion: suggestion.text)
    assert dropped.id in send(home, "/memory review")
    assert send(home, f"/memory 驳回{dropped.id}") == "已驳回 1 条。"
    send(home, f"/memory review accept {kept.id}")
    (entry,) = home.memory().list()
    assert (entry.text, home.memory().review()) == (asides[0], [])
    send(home, f"/memory Pin {entry.id}")
    assert asides[0] in send(home, "/memory profile")
    send(home, f"/memory 取消置顶 {entry.id}")
    assert not home.memory().profile().entries


@pytest.mark.parametrize(
    ("typed", "text"), [("forget Elm Road", "We live on Elm Road"), ("忘记梧桐路", "我家在梧桐路")]
)
def test_a_query_forgets_only_what_was_shown(home, typed, text):
    other = home.memory().store(KILN)
    home.memory().store(text)
    preview = send(home, typed)
    assert text in preview
    home.memory().store(f"{text}: the gate sticks in winter, lift it first", "practice")
    second_preview = send(home, preview.splitlines()[-1])
    assert len(home.memory().list()) == 3
    send(home, second_preview.splitlines()[-1])
    assert [entry.id for entry in home.memory().list()] == [other.id]
    send(home, f"forget {other.id}")
    assert not home.holding(KILN)


@pytest.mark.parametrize(
    "ctx",
    [
        OWNER | {"senderIsOwner": False},
        OWNER | {"sessionKey": "agent:main:telegram:group:-1"},
        OWNER | {"sessionKey": "agent:main:discord:slash:42", "from": "discord:channel:7"},
        OLD | {"senderId": "99", "from": "telegram:99", "to": "telegram:99"},
        OLD | {"from": "feishu:42", "to": "chat:7"},
        OLD | {"isAuthorizedSender": False},
        {"isAuthorizedSender": True, "gatewayClientScopes": ["operator.write"]},
        {"isAuthorizedSender": True, "sessionKey": "agent:main:main"},
    ],
)
def test_nobody_else_and_no_group_is_answered(home, ctx):
    home.configure('owners = ["telegram:42"]')
    entry = home.memory().store(KILN, scope="global")
    assert send(home, f"forget {entry.id}", ctx) == "Only the owner can use this, in a private chat."
    assert home.holding(KILN)


@pytest.mark.parametrize("ctx", [OLD, {"isAuthorizedSender": True, "gatewayClientScopes": ["operator.admin"]}])
def test_an_older_release_answers_the_owner_from_the_agent_that_it_routes_to(home, ctx):
    home.configure('owners = ["telegram:42"]')
    (home.root / "agents/potter").mkdir(parents=True)
    home.memory("potter").store(KILN)
    assert KILN in send(home, "", ctx | {"config": {"routed": "potter"}})


def test_a_reply_is_short_and_remembered_text_stays_text(home):
    for thing in ("kiln", "wheel", "glaze", "clay", "shelf", "sink", "apron", "scale"):
        home.memory().store(f"![{thing}](x.png) <b>{thing}</b> " + f"{thing} " * 80)
    reply = send(home, "list")
    assert "2 more" in reply
    assert len(reply) < 1500
    assert not set(reply) & set("[<")


def test_a_mistake_gets_help_or_a_reason(home):
    assert "/memory forget ID" in send(home, "forget")
    assert "/memory 忘记 ID" in send(home, "这是什么")
    assert send(home, "pin FACT-20260101-XYZ").startswith("That did not work")
    assert "doctor" in send(home, "", command=["/no/such/program"])


def test_the_command_and_its_reply_are_not_captured(home):
    reply = {"provider": "openclaw", "model": "gateway-injected"}
    turns = ["/memory forget that I always use MARKER", "/memory 忘记 我以后都用MARKER"]
    assert home.captured(*turns, ("assistant", "Matches: 1. MARKER", reply)) == []
    assert not home.holding("MARKER")
