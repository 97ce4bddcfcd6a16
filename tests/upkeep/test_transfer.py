import json

import lancedb
import pytest
from support import days_ago

LANCEDB_PRO_ROWS = [
    {
        "id": "1",
        "text": "Invoices go out on the 3rd.",
        "category": "decision",
        "scope": "global",
        "importance": 0.9,
        "timestamp": 1775115000000,
        "metadata": "{}",
    },
    {
        "id": "2",
        "text": "Invoices go out on the 1st.",
        "category": "fact",
        "scope": "global",
        "importance": 0.7,
        "timestamp": 1775115000,
        "metadata": '{"superseded_by": "1"}',
    },
]
MEM0_ROWS = [
    {
        "id": "a",
        "memory": "Prefers metric units",
        "created_at": "2026-04-02T07:30:00+00:00",
        "user_id": "mira:agent:travel",
    }
]


def records(home):
    """Every entry, log line and note, as its id, scope, text, time and count."""
    memory = home.memory(user="ada")
    found = [*memory.list(), *memory.list("log"), *memory.list("note")]
    return {(record.id, record.scope, record.text, record.time, record.count) for record in found}


def test_an_export_round_trips_and_merges_without_doubles(home, new_home, tmp_path):
    home.write("workspace/memory/notes.md", "# Notes\n\n- the wheel is old\n")
    home.captured("We decided to fire the kiln on Fridays.", at=days_ago(9))
    home.memory(user="ada").store("Ada likes tea.", scope="user:ada")
    home.cli("export", tmp_path / "all.json", "--all")
    empty, used = new_home("empty"), new_home("used")
    used.write("workspace/memory/notes.md", "- the door is new\n")
    used.captured("Remember that the kiln code is 7431.", session="other", at=days_ago(9))
    for target in (empty, used):
        target.cli("import", tmp_path / "all.json")
        assert target.json("import", tmp_path / "all.json")["added"] == {}
    assert empty.markdown() == home.markdown()
    # A digest is not merged, because each home writes its own from its logs.
    digest_lines = "- Decided"
    exported = {
        (id, scope, text, *rest) for id, scope, text, *rest in records(home) if not text.startswith(digest_lines)
    }
    assert exported < records(used)


@pytest.mark.parametrize("path", ["../../x.md", "/x.md", "AGENTS.md", "memory/../SOUL.md"])
def test_an_export_cannot_write_outside_the_memory_files(home, path):
    row = {"scope": "agent:main", "path": path, "text": "x"}
    file = home.write("x.json", json.dumps({"format": "automemory-export", "version": 1, "files": [row]}))
    assert "row 1" in home.cli("import", file, code=1).stderr
    assert home.markdown() == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_lancedb_pro_export_keeps_its_fields_and_names_a_bad_row(home, encoding):
    current, superseded = LANCEDB_PRO_ROWS
    export = {"version": "1.0", "memories": [current, {"text": 7}, superseded]}
    file = home.write("pro.json", json.dumps(export).encode(encoding))
    assert "row 2: has no text" in home.cli("import", file, code=1).stderr
    assert home.json("import", file, code=1)["known"] == 1
    (fact,) = home.memory().list()
    assert (fact.text, fact.scope, fact.time[:7]) == (current["text"], "global", "2026-04")
    assert "- Category: decision\n- Importance: 0.9\n" in home.read(".learnings/shared/facts.md")
    home.cli("undo")
    assert home.memory().list() == []


@pytest.mark.parametrize(
    "document",
    [
        MEM0_ROWS,
        {"results": MEM0_ROWS},
        {"count": 2, "next": None, "results": [*MEM0_ROWS, {"memory": "old", "replaced_by": "a"}]},
    ],
)
def test_each_shape_of_a_mem0_export_goes_to_the_agent_that_it_names(home, document):
    assert home.json("import", home.write("mem0.json", json.dumps(document)))["added"] == {"agent:travel": 1}
    assert home.memory("travel").search("metric")


def test_migrate_reads_both_real_tables_past_a_thousand_rows(home):
    many = [LANCEDB_PRO_ROWS[0] | {"id": f"n{n}", "text": f"Shelf {n} is free."} for n in range(1200)]
    old = {"id": "o", "text": "Likes tea.", "importance": 4.0, "category": "preference", "createdAt": 1775115000000}
    for name, rows in (("lancedb-pro", LANCEDB_PRO_ROWS + many), ("lancedb", [old])):
        lancedb.connect(home.root / "memory" / name).create_table(
            "memories", [row | {"vector": [0.1, 0.2]} for row in rows]
        )
    assert [result["added"] for result in home.json("migrate", "check")] == [{"global": 1201}, {"agent:main": 1}]
    assert home.markdown() == {}
    for _ in range(2):
        home.cli("migrate", "run")
        assert len(home.json("list")) == 1202
    assert "Importance: 0.8" in home.read("memory/facts.md")


def test_migrate_takes_the_options_of_memory_lancedb_pro(home, tmp_path):
    lancedb.connect(tmp_path / "old").create_table("memories", [LANCEDB_PRO_ROWS[0] | {"vector": [0.1, 0.2]}])
    source = ["--source", tmp_path / "old"]
    assert "would add 1" in home.cli("migrate", "run", *source, "--dry-run").stdout
    assert home.markdown() == {}
    home.cli("migrate", "run", *source, "--skip-existing")
    assert "already there 1" in home.cli("migrate", "verify", *source).stdout
