import pytest
from support import days_ago

from automemory.capture.judge.rules import load_rules
from automemory.capture.supersede import Bearing, bearing, leads
from automemory.text.similar import signature

DIFFERENT = [
    ("Keep the heating on overnight.", "Keep the heating off overnight."),
    ("Take the tablets before breakfast.", "Take the tablets after breakfast."),
    ("I write tools in F#.", "I write tools in F."),
    ("Her bike is in the shed.", "Our bike is in the shed."),
    (
        "The guest network at the office is secured by default.",
        "The guest network at the office is unsecured by default.",
    ),
    ("Il faut arroser les plantes du balcon le soir", "Il faut pas arroser les plantes du balcon le soir"),
    ("Keep the freezer at -18.", "Keep the freezer at 18."),
    ("The fee is $40.", "The fee is €40."),
    ("Alert when load > 4.", "Alert when load < 4."),
    ("Ana reports to Ben.", "Ben reports to Ana."),
    ("Do not always ask.", "Do not ask."),
    ("她的钥匙在抽屉里", "你的钥匙在抽屉里"),
    ("मुझे दिन पसंद है", "मुझे दान पसंद है"),
    ("👍", "👎"),
]
SAME = [
    ("I'm allergic to kiwi.", "Please remember that I am allergic to kiwi!"),
    ("Always use the staging bucket.", "From now on, use staging bucket"),
    ("Don't call before 9.", "Again: do not call before 9, thanks."),
    ("记住：我的车位是B12。", "对了，我车位是 B12"),
]
ONE_FAILURE = [
    ("call {} was refused by the gateway", "req_aB3dE9xQ", "req_QwErTyUi", "req_0011zz"),
    ("upstream closed (request id: {})", "abcdxyz", "7HJK2M", "0b6f6c1e-aaaa-4bbb-8ccc-0123456789ab"),
    ("job {} was rejected", "x7Kp2Qa9", "01HZX3K9QW8E", "kqWzPbXr"),
    ("pod {} was evicted", "cart-6c9f7d5b8d-x2vqp", "cart-58fd6bb7c4-abcde", "cart-zx7wq"),
    ("bad object {}", "3fa9c1d", "9be01f77aa3c", "1234567"),
    ("{} sync: error: no space left", "Sat Jan 30 23:59:01", "Mon Feb 1 00:00:07", "2026-03-04T10:00:00Z"),
    ("gave up after {}", "30s", "1m12.5s", "250 ms", "2 minutes"),
    ("cannot write {}: read-only", "/tmp/tmpab_x/o.sh", "/var/folders/zz/T/a", r"C:\Users\a\Temp\b.txt"),
    ("{}备份失败，耗时过长", "周一", "星期五"),
]
SEVERAL_FAILURES = [
    ("sh: {}: not found", "python2", "python3", "/usr/bin/jq", "/usr/bin/yq", "./build.sh"),
    (
        "Cannot find module '{}'",
        "request",
        "requests",
        "@acme/ui",
        "@acme/db",
        "chart.js",
        "three.js",
        "log4js",
        "i18next",
    ),
    ("KeyError: '{}'", "user.name", "user.mail", "line_1", "line_2", "getUserById"),
    (
        "could not connect to {}:5432",
        "db1",
        "db2",
        "db-1",
        "db-2",
        "10.0.0.4",
        "10.0.0.5",
        "a.example.io",
        "b.example.io",
    ),
    ("GET https://{}/v1/items failed", "eu-1.example.com", "eu-2.example.com"),
    ("pod {}-6c9f7d5b8d-x2vqp was evicted", "cart", "search"),
    ("HTTP {} from the gateway", "401", "503"),
]
REPLACED = [
    ("I live in Ghent.", "I moved from Ghent to Lille."),
    ("I live in Ghent.", "I live in Lille now."),
    ("I work for Initech.", "I quit Initech and joined Hooli last month."),
    ("I usually eat meat at lunch.", "I no longer eat meat."),
    ("I love jazz.", "I hate jazz now."),
    ("I eat fish.", "I don't eat fish anymore."),
    ("I smoke.", "I quit smoking."),
    ("We use npm.", "We switched from npm to pnpm."),
    ("My editor is Vim.", "My editor is now Helix."),
    ("My favourite colour is blue.", "My favourite colour is green."),
    ("The port is 8080.", "No, the port is 8443, not 8080."),
    ("No, the port is 8443, not 8080.", "No, the port is 9000, not 8443."),
    ("No, use pnpm, not npm.", "No, use npm, not pnpm."),
    ("我住在西安。", "我搬到无锡了。"),
    ("我很喜欢跑步。", "我现在讨厌跑步。"),
    ("我喝咖啡。", "我不再喝咖啡了。"),
    ("小张的工位在二楼。", "小张的工位改到六楼了。"),
]
MAYBE_CHANGED = [
    ("I live in Ghent.", "I moved to Lille in May."),
    ("I live in Ghent.", "I moved to Linux."),
    ("I live in Ghent and keep bees.", "I live in Lille."),
    ("I work at Initech.", "I started a new job at Hooli."),
    ("I drink tea.", "I no longer drink tea at night."),
    ("I drink tea and cocoa.", "I no longer drink tea."),
    ("I am vegetarian.", "I eat meat again."),
    ("I live in Ghent.", "Moved to Lille last week."),
    ("I'm a baker.", "I'm a florist now."),
    ("I use Fish.", "I switched to Zsh."),
    ("I prefer tabs.", "I prefer spaces now."),
    ("Keep the heating on overnight.", "Keep the heating off overnight."),
    ("我在华为上班。", "我跳槽到小米了。"),
    ("我住在西安。", "我上个月搬家去了苏州。"),
]
STILL_TRUE = [
    ("My brother is learning Greek.", "My sister is now learning Greek."),
    ("My son is allergic to eggs.", "My son is now allergic to cats."),
    ("Staging runs on Postgres.", "Production now runs on Postgres."),
    ("Ana has yoga on Monday.", "I now have yoga on Friday."),
    ("Ana's review is at 4.", "The review is now at 5."),
    ("I live in Ghent.", "I live in Apartment 12."),
    ("I live in Ghent.", "I work from Ghent now."),
    ("I live in Ghent.", "My sister moved to Lille."),
    ("I work at Initech.", "I also work at Hooli."),
    ("My name is Tomas.", "My name is NOT written with an h."),
    ("My name is Tomas.", "My name is Tomas Novak."),
    ("My manager is Ana.", "My manager is in Rome."),
    ("Call me before 9.", "Don't call me after 9."),
    ("We use npm for billing.", "We switched from npm to pnpm for the blog."),
    ("I like olives.", "I hate anchovies."),
    ("老刘的车位在地下一层。", "老陈的车位改到地下二层了。"),
    ("测试环境的端口是80。", "生产环境的端口改成90了。"),
    ("我住在西安。", "我搬到三楼了。"),
]


@pytest.fixture
def rules(tmp_path):
    return load_rules(tmp_path / "none.toml")


@pytest.mark.parametrize(("first", "second"), DIFFERENT + SAME)
def test_only_framing_may_differ_in_a_repeat(first, second):
    assert (signature("fact", first) == signature("fact", second)) == ((first, second) in SAME)


@pytest.mark.parametrize("case", ONE_FAILURE + SEVERAL_FAILURES)
def test_failures_differ_by_what_they_are_about(case):
    message, *parts = case
    signatures = {signature("error", message.format(part)) for part in parts}
    assert len(signatures) == (1 if case in ONE_FAILURE else len(parts)), signatures


@pytest.mark.parametrize(("old", "new"), REPLACED + MAYBE_CHANGED)
def test_a_change_replaces_only_when_it_is_plain(rules, old, new):
    assert leads(old) & leads(new)
    assert bearing(new, old, rules) == (Bearing.REPLACES if (old, new) in REPLACED else Bearing.MAY_CHANGE)


@pytest.mark.parametrize(("old", "new"), STILL_TRUE)
def test_a_statement_about_something_else_replaces_nothing(rules, old, new):
    assert bearing(new, old, rules) != Bearing.REPLACES


def test_a_standing_order_is_no_change(rules):
    assert bearing("From now on I prefer aisle seats.", "I prefer dark themes.", rules) == Bearing.NONE


def test_recall_brings_the_newer_statement_along_with_one_that_it_may_have_changed(home):
    old, new = "Remember that I live in Ghent.", "Remember that I moved to Lille in May."
    home.captured(new)
    home.captured(old, ("assistant", "Noted: you live in Ghent."), session="s2", at=days_ago(5))
    assert [fact.status for fact in home.memory().list("fact")] == [None, None]
    recalled = [hit.text for hit in home.memory().recall("Where do I live?")]
    assert "Lille" in recalled[0]
    assert any("Ghent" in text for text in recalled)


def test_recall_brings_a_change_along_that_is_only_a_suggestion(home):
    home.captured("Remember that I work at Initech.", at=days_ago(5))
    home.captured("so yeah I finally resigned, and I start at Hooli in March", session="s2")
    recalled = [hit.text for hit in home.memory().recall("Where do I work?")]
    assert "Hooli" in recalled[0]


def test_opposites_are_both_found(home):
    for text in DIFFERENT[0]:
        home.memory().store(text)
    assert [hit.text for hit in home.memory().search("heating overnight")] == list(DIFFERENT[0][::-1])


def test_a_correction_can_be_superseded(home):
    first = home.memory().store("No, the port is 8443, not 8080.", kind="correction")
    second = home.memory().store("No, the port is 9000, not 8443.", kind="correction")
    assert home.memory().get(first.id).status == "superseded"
    assert [hit.id for hit in home.memory().recall("which port is it, 8443?")] == [second.id]
