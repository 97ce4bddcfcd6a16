"""`install openclaw` asks a release what it can do. The stand-in refuses the rest, as the real ones do."""

import json

import pytest
from host_programs import read_calls, stand_in

PROGRAM = """
jobs_file = here / "jobs.json"
jobs = json.loads(jobs_file.read_text()) if jobs_file.exists() else []
arguments = sys.argv[1:]
if any(name in argument for name in UNKNOWN for argument in arguments):
    sys.exit("unknown option or key")
match arguments:
    case ["--version"]:
        print("OpenClaw 2026.5.1")
    case ["cron", "add", "--help"] | ["config", "schema"]:
        print("--name", *KNOWN)
    case ["cron", "add", *options]:
        if (here / "only-reads").exists():
            sys.exit("pairing required: device is asking for more scopes than currently approved")
        argv = json.loads(options[options.index("--command-argv") + 1])
        jobs.append({"id": os.urandom(4).hex(), "name": options[1], "payload": {"argv": argv}})
    case ["cron", "list", *_]:
        if not jobs:  # The first call to the gateway decides the rights of the command line.
            (here / "only-reads").touch()
        print(json.dumps({"jobs": jobs}))
    case ["cron", "rm", key]:
        jobs = [job for job in jobs if job["id"] != key]
jobs_file.write_text(json.dumps(jobs))
"""
ABILITIES = ["allowConversationAccess", "--command-argv", "--declaration-key"]  # in the order in which they came


@pytest.fixture
def release(tmp_path, monkeypatch):
    def install(count):
        body = f"KNOWN, UNKNOWN = {ABILITIES[:count]}, {ABILITIES[count:]}{PROGRAM}"
        stand_in(tmp_path, monkeypatch, "openclaw", body)

    return install


def schedules(home, tmp_path):
    """How many cron jobs and how many heartbeat files run the routine."""
    heartbeats = [path for path in home.workspace.glob("HEARTBEAT.md") if "automemory" in path.read_text()]
    return len(json.loads((tmp_path / "programs/jobs.json").read_text())), len(heartbeats)


@pytest.mark.parametrize(("count", "expected"), [(0, (0, 1)), (1, (0, 1)), (2, (1, 0)), (3, (1, 0))])
def test_each_release_gets_what_it_can_take(home, tmp_path, release, count, expected):
    release(count)
    home.cli("install", "openclaw", "--yes")
    assert schedules(home, tmp_path) == expected
    assert ("allowConversationAccess" in str([call["arguments"] for call in read_calls(tmp_path)])) == bool(count)
    home.cli("uninstall", "openclaw")
    assert schedules(home, tmp_path) == (0, 0)


def test_a_command_line_that_may_only_read_is_told_how_to_get_the_right(home, tmp_path, release):
    release(2)
    (tmp_path / "programs/only-reads").touch()
    assert "openclaw devices" in home.cli("install", "openclaw", "--yes", code=1).stderr


def test_upgrading_openclaw_leaves_one_schedule(home, tmp_path, release):
    for count in (0, 2, 2, 3):
        release(count)
        home.cli("install", "openclaw", "--yes")
    assert schedules(home, tmp_path) == (1, 0)
