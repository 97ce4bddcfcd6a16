from datetime import date

from support import days_ago


def test_an_empty_home_says_what_to_do_next(owner):
    assert "automemory install openclaw" in owner.get("/").text


def test_the_chart_and_the_command_count_what_was_kept_and_injected(owner, home):
    home.captured("Remember that invoices go out on the 3rd of each month.", at=days_ago(2))
    assert home.memory(session="s2").recall("When do invoices go out each month?")
    days = home.json("activity", "--days", 3)["days"]
    assert [day["kept"] for day in days] == [1, 0, 0]
    assert [bool(day["injected"]) for day in days] == [False, False, True]
    page = owner.get("/").text
    assert f"<title>{days[0]['day']}: 1</title>" in page
    assert "invoices go out" in page


def test_a_host_shows_whether_it_is_connected_and_when_it_was_captured(owner, home):
    home.say("The quokka ships in June.")
    assert "Last captured" not in owner.get("/overview/hosts").text
    home.run()
    home.cli("install", "claude-code", "--yes")
    page = owner.get("/overview/hosts").text
    assert f"Last captured {date.today()}" in page
    assert ("install codex" in page, "install claude-code" in page) == (True, False)


def test_each_problem_is_shown_with_its_fix(owner, home):
    home.say("The quokka ships in June.")
    assert "nothing was captured" not in owner.get("/").text
    page = owner.get("/overview/checks").text
    assert "nothing was captured" in page
    assert "automemory run main" in page


def test_reading_changes_no_file(owner, home):
    entry = home.memory().store("Invoices go out on the 3rd.")
    home.say("Remember that the quokka ships in June.")
    before = home.markdown()
    for path in ("/", "/overview/hosts", "/overview/checks", "/inbox", "/memory?q=invoices", "/memory/profile"):
        assert owner.get(path).status_code == 200
    for action in ("forget", "pin", "resolve"):
        assert owner.get(f"/memory/{action}", params={"id": entry.id, "confirmed": True}).status_code == 405
    assert home.markdown() == before


def test_the_command_sets_its_two_tables_apart(home):
    days, hosts = home.cli("activity", "--days", 1).stdout.split("\n\n")
    assert days.startswith("day")
    assert hosts.startswith("host")
