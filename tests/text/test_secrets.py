import re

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


@pytest.mark.parametrize(
    "marked",
    [
        "**Password:** «walnut77»",
        "password: «Pixel123»",
        "The password's «ginger55»",
        "## Passwords\n\n### Router\n\n«!Otter5(Lamp)»\n\n### NAS\n\n«Badger-Lamp»\n\n## Shelves\n\nBilly80x202",
        "| Card | PIN |\n|---|---|\n| sim | «4821» |",
        "«Gx7!rrt2» is the password for the NAS",
        "### API key\n\n```\n«9f3b7c1d5e8a20461b7d3f9c5a1e8b24»\n```",
        "The wifi password is:\n\n«sunflower»",
        "| Host | Password |\n|---|---|\n| nas01a | «pickle88» |\n| pi | «raspberryjam» |",
        "| User | admin01 |\n| 密码 | «qingtian520» |",
        "1. Click the password field\n2. Type «r8mw2kxq»\n3. Open port 8080",
        "密码已修改\n旧：«abc88123»\n新：«xyz99456»\n端口：330600",
        "the key is «R4TQ8ZLM-2WXP-7KDN-5H»\n«BCVMXRQPLT»\nthanks",
        "tool login --password «orchard» --verbose",
        'ftp.login("deploy", "«sunnyside»")',
        'xdotool type "«p9x2mv7k»"',
        "https://maps.example.org/geo?key=«3b7f1d9c5a2e8046b1d7»&q=x",
        '{\\"password\\": \\"«nutmeg55»\\"}',
        "Recovery codes:\n«8f2k-9xq1»\n«3m7z-4tw8»",
        "«730214» is your verification code",
        "app password: «qzvt rmwk lpxb ndhs»",
        "my passphrase is «ladder orbit velvet canyon»",
        "登录密码（临时）：　«tmp55aa1»，再说一遍 «tmp55aa1»",
    ],
)
def test_exactly_the_secret_goes_wherever_its_label_stands(marked):
    expected = re.sub("«.*?»", "[redacted]", marked)
    assert redact(re.sub("[«»]", "", marked)) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The cache key: user:profile:v2",
        "Verification code sent to 13800138000",
        '"childSessionKey": "agent:main:subagent:67abe8b8-7850-465c-9eba-92cfd0a1b2c3"',
        "API密钥：SiliconFlow密钥放在环境变量里",
        "The API key is invalid for model Qwen3-32B.",
        "API key set.\n- Model: `glm-4.7-flash`\n- Port: 18789",
        "| Field | Type |\n|---|---|\n| password | varchar(255) |",
        "### Token usage\n```\n128000\n```",
        "The passphrase is stored in the vault.",
        'server.login("ann@example.org", os.getenv("PW"))',
        'keystroke "hello world"',
    ],
)
def test_an_ordinary_value_near_a_label_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "turns",
    [
        ["the password is acorn5591", ("assistant", "I logged in with acorn5591 just now.")],
        [("assistant", "Send me the password."), "acorn5591", ("failed", "nas acorn5591", "error: bad acorn5591")],
        [("failed", "nas --password acorn5591", "error: unexpected argument acorn5591")],
    ],
)
def test_a_secret_that_comes_again_without_its_label_reaches_no_file(home, turns):
    home.captured("Please look at the billing server.", *turns)
    assert home.holding("billing server")
    assert home.holding("acorn5591") == []


@pytest.mark.parametrize(
    "answer", ["I keep those in SafeInCloud on my iPhone15.", "先不管，我用的是 NoteBook，版本 v3Alpha"]
)
def test_an_answer_that_hands_over_no_credential_stays(home, answer):
    home.captured("Please look at the billing server.", ("assistant", "Please send me the password."), answer)
    assert answer in [line.text for line in home.memory().list("log")]


@pytest.mark.parametrize(
    "note",
    [
        "## Router password\n\nHeron4-Lamp\n",
        "| Device | Password |\n|---|---|\n"
        + "| a spare printer in the hall | none |\n" * 60
        + "| router | Heron4-Lamp |\n",
    ],
)
def test_a_password_that_is_split_from_its_label_stays_out_of_the_index(home, note):
    home.write("workspace/memory/house.md", note)
    assert "[redacted]" in "".join(hit.text for hit in home.memory().search("router"))
    assert home.holding("Heron4-Lamp") == ["workspace/memory/house.md"]


def test_tidy_removes_only_what_is_surely_a_secret_and_shows_neither(home):
    doubtful = "- The sheet is 1Bx7Kq2Lm9Zt4Vw8Rn3Yc6Hd\n- API key: team2026alpha\n- The password is laminated.\n"
    home.write("workspace/memory/house.md", f"{doubtful}- Router password: Heron4-Lamp\n")
    shown = home.cli("tidy", "--apply").stdout
    assert "Heron4" not in shown
    assert "laminated" not in shown
    assert home.read("memory/house.md") == f"{doubtful}- Router password: [redacted]\n"


def test_tidy_removes_no_line_that_it_could_not_bring_back(home):
    note = "# Memory\n\n" + "- The sheet is 1Bx7Kq2Lm9Zt4Vw8Rn3Yc6Hd\n" * 2
    home.write("workspace/MEMORY.md", note)
    memory = home.memory()
    assert memory.tidy(apply=True) == []
    assert "MEMORY.md:3: this line may hold a secret" in memory.problems[0]
    assert home.read("MEMORY.md") == note


@given(st.lists(st.sampled_from([*WORDS, KEY, "password", ":", "|", "`", "token", "密码", "kettle12", "\r\n", "# "])))
def test_redaction_can_keep_the_numbers_of_lines(pieces):
    text = "".join(pieces)
    assert redact(text, keep_lines=True).count("\n") == text.count("\n")
