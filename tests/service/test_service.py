import os
import plistlib
import re
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from support import ROOT, wait_until

from automemory.remote.launch import is_locked, note_starting
from automemory.remote.service_client import socket_path
from automemory.service.control import status

TURN_ENDED = '{"hook": "agent_end", "ctx": {"agentId": "main"}}'


def stored_vectors(home):
    with closing(sqlite3.connect(home.root / "automemory/index/index.sqlite")) as index:
        return index.execute("SELECT count(*) FROM stored").fetchone()[0]


def test_it_answers_by_meaning_and_embeds_a_hand_edit_unasked(home):
    home.configure(model=True)
    home.memory().store("My daughter has piano lessons on Saturday.")
    home.run()
    assert home.json("recall", "女儿星期六上钢琴课吗") == []  # Without the service, a recall has only keywords.

    pid = home.json("service", "start")["pid"]
    assert home.json("service", "start")["pid"] == pid
    assert "already running" in home.cli("service", "run", code=1).stderr
    assert stat.S_IMODE(os.stat(socket_path(str(home.root))).st_mode) == 0o600
    assert "piano" in home.json("recall", "女儿星期六上钢琴课吗")[0]["text"]

    before = stored_vectors(home)
    home.write("workspace/memory/notes.md", "- the kiln is new\n")
    wait_until(lambda: stored_vectors(home) == before + 1)

    home.cli("service", "stop")
    home.cli("service", "status", code=1)
    assert not (home.root / "automemory/index/chroma.damaged").exists()
    (index_step,) = home.run(steps=["index"]).steps
    assert index_step.counts["embedded"] == 0


def test_run_forwards_its_environment(home):
    home.cli("service", "start")
    home.write("workspace/memory/2999-01-01.md", "- later\n")
    home.say("The quokka ships in June.")

    (report,) = home.json("run", env={"AUTOMEMORY_CAPTURE__ENABLED": "false"})
    counts = {step["name"]: step["counts"] for step in report["steps"]}
    assert counts["capture"] == {}

    home.cli("run")
    assert home.json("search", "quokka")


def test_it_runs_the_routine_on_its_interval(home):
    home.configure("service.interval_minutes = 0.01")
    home.cli("service", "start")
    for word in ("quokka", "wombat"):
        home.say(f"The {word} ships in June.")
        wait_until(lambda word=word: home.memory().search(word))


def test_a_hook_starts_it_and_it_exits_when_idle(home):
    home.configure("service.idle_minutes = 0.03")
    home.say("The quokka ships in June.")
    home.cli("hook", "openclaw", stdin=TURN_ENDED)
    wait_until(lambda: any(b"quokka" in text for text in home.markdown().values()))
    wait_until(lambda: not is_locked(str(home.root)))


def test_it_survives_a_stale_socket_and_restarts_after_a_change_of_settings(home):
    home.memory().store("The kiln code is 7431.")
    pid = home.json("service", "start")["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_locked(str(home.root)))
    assert Path(socket_path(str(home.root))).exists()
    assert home.json("recall", "kiln code")

    home.cli("service", "start")
    log = home.root / "automemory/state/service.log"
    home.configure("days_to_kep = 3")
    wait_until(lambda: "days_to_kep" in log.read_text())
    home.configure("days_to_keep = 3")
    wait_until(lambda: log.read_text().count("ready") == 3)  # two starts, and the restart
    wait_until(lambda: status(str(home.root))["running"])


def test_a_frozen_service_holds_up_neither_a_hook_nor_a_recall(home):
    home.memory().store("The kiln code is 7431.")
    pid = home.json("service", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        event = '{"hook": "before_prompt_build", "event": {"prompt": "kiln code"}, "ctx": {}}'
        assert home.cli("hook", "openclaw", stdin=event).stdout == ""
        assert home.json("recall", "kiln code")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert "did not answer in time" in (home.root / "automemory/state/hooks.log").read_text()


def test_a_very_long_home_with_spaces_and_chinese_works_in_a_c_locale(new_home):
    home = new_home("我的 记忆/" + "long/" * 40)
    c_locale = {"LC_ALL": "C", "LANG": "C"}
    home.say("记住：我对花生过敏。")
    home.cli("service", "start", env=c_locale)
    home.cli("run", env=c_locale)
    assert "花生" in home.cli("recall", "我对花生过敏吗", env=c_locale).stdout


def test_a_run_through_the_service_is_reported_as_one_without_it(home):
    home.configure('language = "zh"\nworkspace = "elsewhere"')
    home.run()
    alone = home.cli("run")
    home.cli("service", "start")
    served = home.cli("run")
    assert (served.stdout, served.stderr) == (alone.stdout, alone.stderr)
    assert "提取" in served.stdout
    assert "workspace" in served.stderr
    assert "Known agents: main" in home.cli("run", "nobody", code=2).stderr


def test_a_service_whose_output_is_discarded_still_writes_its_log(home):
    log = home.root / "automemory/state/service.log"
    with subprocess.Popen(home.command("service", "run"), stderr=subprocess.DEVNULL) as service:
        try:
            wait_until(lambda: log.exists() and "ready" in log.read_text())
        finally:
            service.terminate()
    assert log.read_text().count("ready") == 1


def test_the_commands_in_the_launchd_template_give_a_log_that_can_be_opened(tmp_path):
    template = ROOT / "templates/automemory.plist"
    commands = re.findall(r"(?m)^ +((?:mkdir|sed) .*)", template.read_text())
    programs = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=template.parent, env=os.environ | programs, check=True)
    job = plistlib.loads((Path.home() / "Library/LaunchAgents/automemory.plist").read_bytes())
    log = tmp_path / "user/.openclaw/automemory/state/service.log"
    assert job["StandardOutPath"] == job["StandardErrorPath"] == str(log)
    assert log.parent.is_dir()
    assert Path(job["ProgramArguments"][0]).exists()


def test_an_edit_of_an_archived_log_reaches_a_recall(home):
    log = home.write("workspace/memory/archive/2020-01-05.md", "- The glaze bucket is in the garage.\n")
    home.cli("service", "start")
    prompt = "Where did I put the glaze bucket?"
    wait_until(lambda: "garage" in home.cli("recall", prompt).stdout)
    log.write_text("- The glaze bucket is in the cellar.\n")
    wait_until(lambda: "cellar" in home.cli("recall", prompt).stdout)


def test_status_tells_a_service_that_is_starting_from_a_stopped_one(home):
    assert "stopped" in home.cli("service", "status", code=1).stdout
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as not_ready:
        note_starting(str(home.root), not_ready.pid)
        assert "starting" in home.cli("service", "status", code=1).stdout
    assert "stopped" in home.cli("service", "status", code=1).stdout
