import json
from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time
from support import WITH_MINILM, days_ago


def error_entry(number, title, priority, status):
    return f"## [ERR-20260101-{number:03}] {title}\n**Priority**: {priority}\n**Status**: {status}\n\n"


def test_archiving_goes_by_the_name_and_overwrites_nothing(home):
    for name in ("2026-01-01.md", "2026-01-02.md", "projects.md", "dreaming/2025-01-01.md", "archive/2026-01-01.md"):
        home.write(f"workspace/memory/{name}", f"note in {name}\n")
    with freeze_time("2026-02-01 12:00"):
        home.run(steps=["archive"])
    assert sorted(name.removeprefix("workspace/memory/") for name in home.markdown()) == [
        "2026-01-02.md",
        "archive/2026-01-01.2.md",
        "archive/2026-01-01.md",
        "dreaming/2025-01-01.md",
        "projects.md",
    ]


def test_a_resolved_error_goes_at_once_and_our_own_fix_after_a_week(home):
    home.write("workspace/.learnings/ERRORS.md", error_entry(1, "old failure", "low", "resolved"))
    home.captured(
        ("failed", "make", "error: no rule for target 'app.o'"), ("ran", "touch app.o", ""), ("ran", "make", "ok")
    )
    home.run()
    assert "old failure" in home.read(".learnings/archive/ERRORS.md")
    assert "no rule" in home.read(".learnings/ERRORS.md")
    with freeze_time(days_ago(-8)):
        home.run()
    assert "no rule" not in home.read(".learnings/ERRORS.md")


@pytest.mark.parametrize(
    ("name", "days"),
    [
        ("Asia/Shanghai", ["2026-12-31", "2027-01-01"]),
        ("America/Los_Angeles", ["2026-12-31"]),
        ("Pacific/Auckland", ["2027-01-01"]),
    ],
)
def test_a_message_is_logged_on_its_own_local_day(home, zone, name, days):
    zone(name)
    home.say("before midnight", at=datetime(2026, 12, 31, 15, 59, tzinfo=UTC))
    home.say("after midnight", at=datetime(2026, 12, 31, 16, 1, tzinfo=UTC))
    with freeze_time("2027-01-02"):
        home.run()
    assert sorted(path.stem for path in home.messages.glob("*.md")) == days


def test_an_old_message_goes_straight_to_the_archive_by_days_to_keep(home):
    home.say("三天前聊过灯塔项目的预算", at=days_ago(3))
    home.cli("run", env={"DAYS_TO_KEEP": "1"})
    (log,) = home.messages.glob("archive/*.md")
    assert "灯塔" in next(line for line in log.read_text("utf-8").splitlines() if line.startswith("## "))


def test_the_brief_puts_urgent_entries_first_and_says_what_it_left_out(home):
    entries = [error_entry(n, f"minor failure {n}", "low", "pending") for n in range(60)]
    entries += [
        error_entry(70, "disk on fire", "critical", "pending"),
        error_entry(71, "long fixed", "critical", "resolved"),
    ]
    home.write("workspace/.learnings/ERRORS.md", "".join(entries))
    home.configure("brief.max_chars = 800")
    brief = home.cli("brief").stdout
    assert len(brief) <= 800
    assert "disk on fire" in brief.splitlines()[2]
    assert "long fixed" not in brief
    pending = 61
    shown = brief.count("- [")
    assert f"{pending - shown} more" in brief


def test_missed_weeks_are_made_up_over_the_turn_of_the_year_in_one_bounded_block(home):
    mine = "# Mine\r\n\r\nMy own notes.\r\n"
    home.write("workspace/MEMORY.md", mine)
    for day in range(1, 60, 7):
        home.say(
            f"We decided to rename the Lantern project to wombat{day}.",
            session=f"s{day}",
            at=datetime(2026, 11, 18, 11, tzinfo=UTC) + timedelta(days=day),
        )
    with freeze_time("2027-02-01"):
        assert home.run().steps[-1].counts == {"weeks": 9}
        before = home.markdown()
        home.run()
    assert home.markdown() == before
    text = home.read("MEMORY.md")
    assert text.count("### Week ending") == 4
    assert text.count("\n") == text.count("\r\n"), "every line ends as the user's own do"
    assert text.endswith("My own notes.\r\n")
    assert "Week ending 2027-01-03" in text
    assert "Active projects: Lantern" in text
    assert "wombat1." in home.read("memory/weekly-digests.md")


def test_the_digest_is_in_the_language_of_the_logs(home):
    home.captured("项目：灯塔。我们决定把备份改到凌晨三点。", at=days_ago(8))
    assert "活跃项目: 灯塔" in home.read("MEMORY.md")
    assert "决定把备份改到凌晨三点" in home.read("MEMORY.md")


def test_a_dry_run_counts_and_writes_nothing(home):
    home.say("Remember that invoices go out on the 3rd.")
    before = sorted(home.root.rglob("*"))
    (report,) = home.json("run", "--dry-run")
    counts = {step["name"]: step["counts"] for step in report["steps"]}
    assert counts["capture"]["fact"] == 1
    assert sorted(home.root.rglob("*")) == before


@pytest.mark.parametrize("with_service", [False, True], ids=["alone", "with the service"])
def test_a_run_of_no_steps_does_nothing_and_gives_an_empty_report(home, with_service):
    if with_service:
        home.cli("service", "start")
    report = home.run(steps=[])
    assert (report.agent, report.steps, report.ok) == ("main", (), True)
    assert home.markdown() == {}


def test_the_report_can_be_chinese(home):
    home.configure('language = "zh"')
    assert "归档" in home.cli("run").stdout


@pytest.mark.parametrize("agent", ["../x", "mian"])
def test_a_bad_agent_id_is_refused_with_the_known_ones(home, agent):
    assert "Known agents: main" in home.cli("run", agent, code=2).stderr


def test_a_damaged_index_state_is_rebuilt(home):
    home.write("workspace/.openclaw/.index-state.json", "1775115011")
    home.captured("The quokka ships in June.")
    assert any("messages/" in name for name in json.loads(home.read(".openclaw/.index-state.json"))["files"])


def test_the_demo_shows_files_and_a_search(home, tmp_path):
    shown = home.cli("demo", env=WITH_MINILM | {"TMPDIR": str(tmp_path)}).stdout
    assert "workspace/.learnings/LEARNINGS.md" in shown
    assert "PostgreSQL 17" in shown.partition("$ automemory search")[2].splitlines()[1]
    assert "hunter2" not in shown
    *_, scratch_home, command = shown.split()
    assert (command, (tmp_path / scratch_home / "workspace").is_dir()) == ("ui", True)


def test_ingesting_no_messages_logs_nothing(home):
    assert home.memory().ingest("s1", []) == 0
