"""A backup, the original of a copied home, and a file's owner all outlast what we do."""

import json
import os
import resource
import shutil
import stat
import subprocess

import pytest
from support import SAMPLES, unprivileged

from automemory.home import files
from automemory.remote.launch import note_starting, starting_pid

INVOICES = "Invoices go out on the 3rd."
ANOTHER_USER = 4242


def with_little_room(home, *arguments, room):
    """Writes stop part-way, as on a full disk."""
    return subprocess.run(
        home.command(*arguments),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )


def test_an_export_that_fails_or_lacks_a_file_leaves_the_earlier_one(home, tmp_path):
    notes = home.write("workspace/memory/notes.md", "- A note about the garden.\n" * 2000)
    backup = tmp_path / "backups/memory.json"
    backup.parent.mkdir()
    home.cli("export", backup)
    before = backup.read_bytes()
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    done = with_little_room(home, "export", backup, room=20_000)
    assert (done.returncode, str(backup) in done.stderr) == (1, True)
    assert os.listdir(backup.parent) == [backup.name]

    notes.write_bytes("花园".encode("gbk"))
    assert "memory.json.partial" in home.cli("export", backup, code=1).stderr
    assert backup.read_bytes() == before


def test_an_export_can_go_to_a_pipe(home):
    home.memory().store(INVOICES)
    assert INVOICES in home.cli("export", "/dev/stdout").stdout


def test_whatever_is_done_in_a_copy_leaves_the_original_alone(home, new_home):
    home.write("handbook/rules.md", "Glazes dry overnight.\n")
    home.memory().add_base("docs", home.root / "handbook", write=True)
    home.captured("Remember that the kiln code is 7431.")
    entry = home.memory().store(INVOICES)
    home.memory().update(entry.id, "Invoices go out on the 4th.")
    copy = new_home("copy")
    shutil.copytree(home.root, copy.root, dirs_exist_ok=True)
    before = home.markdown()

    memory = copy.memory()
    memory.undo()
    assert memory.get(entry.id).text == INVOICES
    memory.pin(entry.id)
    memory.store("The van is blue.", scope="kb:docs")
    assert memory.run().ok
    assert len(memory.list("log")) == 1
    memory.forget(query="kiln")
    assert all(record.path.startswith(f"{copy.root}/") for record in memory.list())
    assert home.markdown() == before


@pytest.mark.parametrize("original", ["still there", "gone"])
def test_a_journal_of_release_1_is_undone_in_the_home_that_holds_it(home, new_home, original):
    shutil.copytree(SAMPLES / "release-1", home.root, dirs_exist_ok=True)
    for record in (home.root / "automemory/state/journal").iterdir():
        record.write_text(record.read_text().replace("/home/user/.openclaw", str(home.root)))
    copy = new_home("copy")
    shutil.copytree(home.root, copy.root, dirs_exist_ok=True)
    before = home.markdown()
    if original == "gone":
        shutil.rmtree(home.root)

    paths = [path for change in copy.memory().journal() for path in change.paths]
    assert paths
    assert all(path.startswith(f"{copy.root}/") for path in paths)
    copy.memory().undo()
    assert copy.markdown() != before
    assert home.markdown() == ({} if original == "gone" else before)


def test_a_workspace_outside_the_home_is_still_undone_after_the_home_moved(home, new_home, tmp_path):
    home.configure(f"agents.main.workspace = {json.dumps(str(tmp_path / 'desk'))}")
    home.memory().store(INVOICES)
    moved = new_home("moved")
    shutil.rmtree(moved.root)
    home.root.rename(moved.root)
    moved.memory().undo()
    assert not (tmp_path / "desk/memory/facts.md").exists()


def test_doctor_names_a_workspace_that_lies_in_another_home(home, new_home):
    home.memory().store(INVOICES)
    copy = new_home("copy")
    copy.configure(f"agents.main.workspace = {json.dumps(str(home.workspace))}")
    assert any(f"another home, {home.root}" in check.detail for check in copy.memory().checks())


def test_a_copy_does_not_take_the_originals_service_for_its_own(home, tmp_path):
    note_starting(str(home.root), os.getpid())
    shutil.copytree(home.root, tmp_path / "copy")
    found = [starting_pid(str(home.root)), starting_pid(str(tmp_path / "copy"))]
    (home.root / "automemory/state/service.pid").unlink()
    assert found == [os.getpid(), 0]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can write a file as another user's")
def test_a_rewrite_by_root_keeps_the_owner_and_the_group(home):
    entry = home.memory().store(INVOICES)
    os.chown(entry.path, ANOTHER_USER, ANOTHER_USER + 1)
    home.memory().update(entry.id, "Invoices go out on the 4th.")
    home.memory().undo()
    status = os.stat(entry.path)
    assert (status.st_uid, status.st_gid) == (ANOTHER_USER, ANOTHER_USER + 1)


def test_a_rewrite_keeps_the_mode_and_renews_the_time(home):
    path = home.write("workspace/MEMORY.md", "first\n")
    path.chmod(0o640)
    os.utime(path, (0, 0))
    files.rewrite(path, lambda _text: "")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert path.stat().st_mtime > 0


def test_a_change_that_cannot_be_journalled_is_reported_as_made(home):
    home.memory().store("Tea is at four.")
    (home.root / "automemory/state/journal").chmod(0o500)
    done = subprocess.run([*unprivileged(), *home.command("store", INVOICES)], capture_output=True, text=True)
    (home.root / "automemory/state/journal").chmod(0o700)
    assert (done.returncode, INVOICES in done.stdout) == (0, True)
    assert "`undo` cannot take it back" in done.stderr


def test_an_entry_that_cannot_be_indexed_is_reported_as_stored_once(home):
    home.memory().store("Tea is at four.")
    text = " ".join(f"crate{number}" for number in range(2500))
    done = with_little_room(home, "store", text, room=40_000)
    assert (done.returncode, "index is not up to date" in done.stderr) == (0, True)
    assert [entry.count for entry in home.memory().list()] == [1, 1]
