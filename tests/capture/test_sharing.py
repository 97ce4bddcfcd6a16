import pytest
from support import days_ago

from automemory.capture.judge.rules import load_rules
from automemory.capture.sharing import place
from automemory.records import Finding

AGENT, PROJECT = "agent:main", "project:shop"


@pytest.fixture
def placed(tmp_path):
    rules = load_rules(tmp_path / "none.toml")

    def place_text(kind, text, scope=AGENT, open_scopes=(AGENT, PROJECT, "global"), **fields):
        finding = Finding(kind, text, "0123456789ab", days_ago(0), **fields)
        places = place(finding, scope, rules, agent="main", open_scopes=open_scopes)
        return {where: found.text for found, where in places}

    return place_text


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("I prefer short answers.", AGENT),
        ("My time zone is Europe/Oslo.", AGENT),
        ("My daughter starts school in August.", AGENT),
        ("以后用中文回答我。", AGENT),
        ("我对花生过敏。", AGENT),
        ("I prefer tabs in this repo.", PROJECT),
        ("I like the helpers to stay in src/lib.", PROJECT),
        ("Always run the linter before a commit.", PROJECT),
        ("这个项目里我喜欢用 pnpm。", PROJECT),
    ],
)
def test_what_owners_say_of_themselves_in_a_project_holds_everywhere(placed, text, scope):
    assert list(placed("fact", text, PROJECT)) == [scope]
    assert list(placed("fact", text, PROJECT, open_scopes=[PROJECT])) == [PROJECT]


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("As a rule, rebuild Docker images after changing package.json.", "global"),
        ("最佳实践是先写测试再重构。", "global"),
        ("建议今后升级前先备份数据库。", "global"),
        ("It is best to ask Marta before a release.", AGENT),
        ("Marta prefers small pull requests.", AGENT),
        ("As a rule, check with me before paying.", AGENT),
        ("It is best to back up to nas.home.lan first.", AGENT),
        ("A good habit is to keep notes in ~/diary.", AGENT),
        ("最好先问一下王总再发布。", AGENT),
        ("以后发消息之前先检查一遍。", AGENT),
    ],
)
def test_only_general_advice_is_shared(placed, text, scope):
    assert list(placed("practice", text)) == [scope]
    assert list(placed("practice", text, suggested=True)) == [AGENT]


@pytest.mark.parametrize(
    ("message", "private", "symptom"),
    [
        ("ssh: connect to host attic port 22: Connection refused", "attic", "Connection refused"),
        ("getaddrinfo ENOTFOUND wiki.kestrel.example", "kestrel", "ENOTFOUND"),
        ("GET https://kestrel.example/a?b=c returned 403", "kestrel", "403"),
        ('FATAL: permission denied for database "payroll"', "payroll", "permission denied"),
        ("Access denied for user marta", "marta", "Access denied"),
        ("403 Forbidden: Marta Novak has blocked the bot", "Novak", "403 Forbidden"),
        ("EACCES: permission denied, open /srv/payroll/a.db", "payroll", "EACCES"),
        ("401 Unauthorized for ou_7d8a6e6df76", "7d8a", "401 Unauthorized"),
        ("API access denied, enter KQ7M-PX2A", "KQ7M", "access denied"),
        ("API access denied, approve with WQZKHTRN", "WQZK", "access denied"),
        ("connection to attic:6379 timed out", "attic", "timed out"),
        ("api.github.com: 429 Too Many Requests for 48211937", "4821", "api.github.com: 429 Too Many Requests"),
        ('429 {"error": "rate limit exceeded", "user": "marta"}', "marta", "rate limit"),
        ("权限不足：用户张伟 无法访问", "张伟", "权限不足"),
    ],
)
def test_the_shared_copy_of_an_error_holds_only_the_symptom(placed, message, private, symptom):
    places = placed("error", message, source="tool")
    assert places[AGENT] == message
    assert private not in places["global"]
    assert symptom in places["global"]


def test_a_preference_from_a_project_is_recalled_in_another(home):
    said = ["Remember that I am allergic to sesame.", "Remember that this repo is deployed by hand."]
    for text in said:
        home.memory(project="shop").ingest("s1", [("user", text, None)])
    assert [fact.text for fact in home.memory(project="blog").list("fact")] == said[:1]


def test_a_failure_to_pair_is_not_shared(placed):
    assert list(placed("error", "Access not configured. Pairing code: plum", source="tool")) == [AGENT]
