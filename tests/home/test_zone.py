"""Days follow OpenClaw's `userTimezone`. Each command runs in a process of its own, whose zone it changes."""

import json
import shutil
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from automemory.home.zone import stated_zone

TEXT = "The roofer wants the ladder left out."
SUNDAY_NIGHT = datetime(2026, 3, 1, 23, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _no_stated_zone(monkeypatch):
    monkeypatch.delenv("TZ", raising=False)


def live_in(home, zone):
    home.write("openclaw.json", json.dumps({"agents": {"defaults": {"userTimezone": zone}}}))


def days(home):
    return sorted(path.stem for path in home.messages.rglob("20*.md"))


@pytest.mark.parametrize(
    ("zone", "env", "sent", "day"),
    [
        ("Asia/Tokyo", {}, SUNDAY_NIGHT, "2026-03-02"),
        ("America/Denver", {}, SUNDAY_NIGHT + timedelta(hours=3), "2026-03-01"),
        ("Asia/Tokyo", {"TZ": "UTC"}, SUNDAY_NIGHT, "2026-03-01"),
        ("Asia/Tokyo", {"TZ": "America/Denver", "TZ_FROM_OPENCLAW": "America/Denver"}, SUNDAY_NIGHT, "2026-03-02"),
    ],
)
def test_a_message_goes_to_the_owners_day_unless_tz_is_set(home, zone, env, sent, day):
    live_in(home, zone)
    home.say(TEXT, at=sent)
    home.cli("capture", env=env)
    assert days(home) == [day]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_yesterday_is_the_owners_yesterday(home, zone):
    live_in(home, zone)
    midnight = datetime.combine(datetime.now(ZoneInfo(zone)).date(), time(), ZoneInfo(zone))
    home.say("The roofer wants the ladder left out.", at=midnight - timedelta(minutes=30))
    home.say("The roofer wants the gutter cleared.", at=midnight - timedelta(hours=24, minutes=30), session="s2")
    home.cli("capture")
    recalled = home.cli("recall", "What did I say about the roofer yesterday?").stdout
    assert "ladder" in recalled
    assert "gutter" not in recalled


def test_a_change_of_zone_doubles_nothing(home):
    home.say(TEXT, at=SUNDAY_NIGHT)
    home.cli("capture", env={"TZ": "UTC"})
    live_in(home, "Asia/Tokyo")
    shutil.rmtree(home.root / "automemory/state/cursors")
    home.cli("capture")
    assert days(home) == ["2026-03-01"]


def test_doctor_names_a_zone_that_is_not_known(home):
    live_in(home, "Asia/Atlantis")
    assert "Asia/Atlantis" in home.cli("doctor", code=None).stdout


def test_the_service_and_its_clients_agree_although_only_one_has_taken_the_zone():
    assert stated_zone({"TZ": "Asia/Tokyo", "TZ_FROM_OPENCLAW": "Asia/Tokyo"}) == stated_zone({})
    assert stated_zone({"TZ": "UTC", "TZ_FROM_OPENCLAW": "Asia/Tokyo"}) != stated_zone({})
