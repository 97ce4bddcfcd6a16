import pytest
from hypothesis import given
from hypothesis import strategies as st

from automemory.text.secrets import redact

KEY = "sk-" + "aB3dE6gH9jK2mN5pQ8sT1vW4"
WORDS = ["the", "deploy", "失败", "了", "port", "8443", "，", "\n", "(see)", "ok."]
PROSE = st.lists(st.sampled_from(WORDS)).map(" ".join)


@pytest.mark.parametrize(
    ("turns", "secret"),
    [
        ([f"The API call failed with key {KEY}"], KEY),
        (["Remember that the url is postgres://app:tr0ub4dor@db/x"], "tr0ub4dor"),
        (["记住：数据库密码是 hunter2xyz"], "hunter2xyz"),
        (["密码：Zq81!mmx"], "Zq81!mmx"),
        (["Zx81KqLm02PvTw77RbNc"], "Zx81KqLm02PvTw77RbNc"),
        ([("assistant", "Please send me the API key."), "one sec", "correcthorsebattery"], "correcthorsebattery"),
        (["Remember that I moved. <private>I am at 12 Elm Row</private>"], "Elm Row"),
        ([("failed", f"curl -H 'Authorization: Bearer {KEY}' x", f"error: 401 for {KEY}")], KEY),
    ],
)
def test_a_secret_reaches_no_file(home, turns, secret):
    home.captured("Please look at the billing server.", *turns)
    assert home.holding("billing server")
    assert home.holding(secret) == []


def test_a_secret_in_the_users_own_note_stays_out_of_the_index(home):
    home.write("workspace/memory/keys.md", f"- the billing key is {KEY}\n")
    assert "[redacted]" in home.memory().search("billing key")[0].text
    assert home.holding(KEY) == ["workspace/memory/keys.md"]


@pytest.mark.parametrize(
    "text",
    [
        "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "5d1c0f3e-7a52-4c19-9b60-2e8f41a7c3d4",
        "/srv/App2/releases/20260405T1200Z/current.tar.gz",
    ],
)
def test_commit_ids_uuids_and_paths_survive(home, text):
    home.captured(text, f"please look at {text} again")
    assert [text in line.text for line in home.memory().list("log")] == [True, True]


@given(PROSE, PROSE)
def test_a_key_is_removed_wherever_it_stands_and_nothing_else_is(before, after):
    assert redact(f"{before} {KEY} {after}") == f"{before} [redacted] {after}"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password: $ecret123!", "ecret123"),
        ("my wifi password is sunflower, dont share", "sunflower"),
        ("I changed the password from Oldpw11 to Newpw22", "pw"),
        ("密码我改成了 Zx9981qq", "9981"),
        ("密码是：我爱北京2024", "北京"),
        ("邮箱授权码 QWERTYUIOPASDFGH", "QWERTY"),
        ("export DB_PASS=kitten99", "kitten"),
        ("the root pw is Blue42sky", "Blue"),
        ("The PIN is 4821", "4821"),
        ("docker login -u bob -p Dock3rPw77", "Pw77"),
        ("<password>Xml9pass</password>", "Xml9"),
        ("| password | Tbl9pass |", "Tbl9"),
        ("login: bob / Passw0rd!x", "w0rd"),
        ("postgres://app:p@ss/w0rd@db/x", "w0rd"),
    ],
)
def test_a_labelled_value_goes_however_it_is_put(text, secret):
    assert secret not in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "Primary key: order_id_2024",
        "password=$DB_PASSWORD",
        "Store the password with Argon2id.",
        "see http://localhost:8080/users/@ada",
        "pin numpy to 1.26",
    ],
)
def test_talk_about_secrets_is_no_secret(text):
    assert redact(text) == text
