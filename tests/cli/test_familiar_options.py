"""Options as the users of memory-lancedb-pro type them."""

import json


def test_stats_counts_one_scope(home):
    home.memory().store("The kiln code is 7431.")
    home.memory().store("The studio opens at nine.", scope="global")
    assert home.json("stats", "--scope", "global") == {"global": home.json("stats")["global"]}
    assert "agent:main" not in home.cli("stats", "--scope", "global").stdout
    assert "agent:other" in home.cli("stats", "--scope", "agent:other", code=None).stderr


def test_export_writes_to_the_file_that_output_names(home, tmp_path):
    home.memory().store("The kiln code is 7431.")
    home.memory().store("The studio opens at nine.", scope="global")
    file = tmp_path / "memories.json"
    assert home.cli("export", "--scope", "global", "--output", file).stdout == ""
    exported = json.dumps(json.loads(file.read_bytes()))
    assert "opens at nine" in exported
    assert "7431" not in exported
    assert "not both" in home.cli("export", tmp_path / "other.json", "--output", file, code=2).stderr
