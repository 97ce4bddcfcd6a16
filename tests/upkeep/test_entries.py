def test_an_undone_capture_is_not_redone_and_an_empty_run_is_not_journalled(home):
    home.captured("Remember that the kiln code is 7431.")
    before = home.markdown()
    home.captured("Remember that the kiln code is 7431.", "The quokka ships in June.")
    home.run()
    assert [change["label"] for change in home.json("undo", "--list")] == ["run", "run"]
    home.cli("undo")
    home.run()
    assert home.markdown() == before


def test_undo_refuses_to_lose_a_later_edit(home):
    home.memory().store("The kiln code is 7431.")
    edited = home.read("memory/facts.md").replace("7431", "9000")
    home.write("workspace/memory/facts.md", edited)
    assert "would lose that edit" in home.cli("undo", code=1).stderr
    assert home.read("memory/facts.md") == edited


def test_an_entry_keeps_its_id_when_reworded_and_is_archived_once_resolved(home):
    entry = home.json("store", "The kiln trips the fuse.", "--kind", "error")
    assert home.json("update", entry["id"], "The kiln trips the 16 A fuse.")["id"] == entry["id"]
    resolved = home.json("resolve", entry["id"], "--fix", "A 32 A line.")
    assert resolved["text"] == "The kiln trips the 16 A fuse.\nFix: A 32 A line."
    home.run()
    assert home.json("list") == []
    assert "archive" in home.json("get", entry["id"])["path"]
    assert entry["id"] in home.cli("list", "--archived").stdout
    assert home.json("stats")["agent:main"]["error"] == 1
