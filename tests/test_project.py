import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from functools import reduce

from freezegun import freeze_time
from support import ROOT, SAMPLES, WITH_MINILM, free_port

from automemory.settings import Settings
from automemory.validation import keys


def test_the_command_reference_is_current():
    assert runpy.run_path(ROOT / "docs/make_commands.py")["page"]() == (ROOT / "docs/commands.md").read_text("utf-8")


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(r"(?m)^\| `([\w.]+)` \| `?(.*?)`? \|", (ROOT / "docs/configuration.md").read_text("utf-8"))
    assert {key: json.loads(value or '""') for key, value in rows} == {
        key: reduce(getattr, key.split("."), Settings) for key in keys()
    }


def test_the_examples_in_the_docs_run(home, monkeypatch):
    monkeypatch.setenv("AUTOMEMORY_HOME", str(home.root))
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"))[1])
    for page in (ROOT / "docs").glob("*.md"):
        for example in re.findall(r"(?s)```toml\n(.*?)```", page.read_text("utf-8")):
            for name in re.findall(r"\$\{(\w+)\}", example):
                monkeypatch.setenv(name, "k")
            home.write(f"automemory/{'rules' if '[[rule]]' in example else 'config'}.toml", example)
            assert home.run(steps=["capture"], dry_run=True).ok


def test_a_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    assert (tmp_path / "automemory/bundled/hooks/openclaw/index.js").exists()
    assert (tmp_path / "automemory/web/static/page.css").exists()
    demo = [sys.executable, "-m", "automemory", "demo"]
    shown = subprocess.run(
        demo, cwd=tmp_path, env=os.environ | WITH_MINILM | {"TMPDIR": str(tmp_path)}, check=True, capture_output=True
    )
    assert b"LEARNINGS.md" in shown.stdout


@freeze_time("2026-12-26", tick=True)
def test_a_home_of_the_first_release_opens_whole(home, monkeypatch):
    monkeypatch.setenv("AUTOMEMORY_TEAM__URL", f"http://127.0.0.1:{free_port()}")
    shutil.copytree(SAMPLES / "release-1", home.root, dirs_exist_ok=True)
    expected, memory = json.loads((home.root / "expected.json").read_bytes()), home.memory(user="ada")
    assert memory.run(["capture"]).steps[0].counts["messages"] == 0
    found = [record for kind in (None, "log") for record in memory.list(kind, archived=True)]
    assert sorted([r.id, r.kind, r.scope, r.text, r.status, r.count] for r in found) == expected["records"]
    assert [change.label for change in memory.journal()] == expected["journal"]
    assert memory.import_file(home.root / "export.json").added == {}
    assert home.json("hub", "key", "list")[0]["team"] == "potters"
    assert "backlog: 16 messages" in home.cli("doctor", code=None).stdout


def test_the_plugin_has_the_version_of_the_package():
    package = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    plugin = json.loads((ROOT / "hooks/openclaw/package.json").read_bytes())
    assert plugin["version"] == package["version"]
