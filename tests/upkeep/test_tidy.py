import pytest

SECRET = "sk-" + "aB3dE6gH9jK2mN5pQ8sT1vW4"
OLD_ENTRY = "\n## [LRN-202604021530] correction\n\n**Priority**: high\n**Status**: pending\n\n### Summary\n{}\n\n---\n"
OLD_LOG = "\n---\n\n## Session 自动提取 (15:30)\n\n📝 关键词: 备份\n\n**👤**: 夜间备份失败了\n\n**🤖**: 已经修好了。\n"
NOTES = "# Memory\n\n## Ada\n- Prefers green tea in the morning.\n\n## Bob\n- Prefers green tea in the morning.\n"
REPEAT_AND_WRAPPERS = (
    "- prefers green tea in the morning\n\n<relevant-memories>\n- old\n</relevant-memories>\n\n"
    'Sender (untrusted metadata):\n```json\n{"id": "1"}\n```\n'
)


@pytest.fixture
def messy(home):
    bodies = ["不对，应该用 pnpm", "不对，应该用 pnpm", "这个是不是免费的？", "<relevant-memories>\n- cut short"]
    home.write("workspace/.learnings/LEARNINGS.md", "".join(map(OLD_ENTRY.format, bodies)))
    home.write("workspace/memory/2026-04-02.md", OLD_LOG * 3)
    home.write("workspace/MEMORY.md", NOTES + REPEAT_AND_WRAPPERS)
    home.write("workspace/memory/keys.md", f"- billing uses {SECRET}\n")
    return home


def test_tidy_shows_a_diff_without_the_secret_and_changes_nothing(messy):
    before = messy.markdown()
    shown = messy.cli("tidy").stdout
    assert "-<relevant-memories>" in shown
    assert "-- billing uses ********" in shown
    assert SECRET not in shown
    assert messy.markdown() == before


def test_apply_cleans_once_and_undo_restores_all_but_the_secret(messy):
    before = messy.markdown()
    messy.cli("tidy", "--apply")
    assert messy.read(".learnings/LEARNINGS.md") == OLD_ENTRY.format("不对，应该用 pnpm")
    assert messy.read("memory/2026-04-02.md").strip() == OLD_LOG.strip()
    assert messy.read("MEMORY.md").strip() == NOTES.strip()
    assert messy.json("tidy") == []
    messy.cli("undo")
    assert messy.markdown() == before | {"workspace/memory/keys.md": b"- billing uses [redacted]\n"}
    assert messy.holding(SECRET) == []


def test_what_we_wrote_is_already_tidy(home):
    home.cli("init")
    home.captured(
        "Remember that the kiln code is 7431.",
        "Remember that the kiln code is 7431.",
        ("failed", "make", "error: no rule"),
    )
    assert home.json("tidy") == []


def test_a_memory_file_past_the_cap_moves_sections_out_and_loses_none(home):
    sections = [f"## Topic {n}\n\n{f'detail{n} ' * 100}\n\n" for n in range(40)]
    home.write("workspace/MEMORY.md", "# Memory\n\n" + "".join(sections))
    home.cli("tidy", "--apply")
    kept, moved = home.read("MEMORY.md"), home.read("memory/moved-from-MEMORY.md")
    assert 18_000 < len(kept) <= 20_000
    assert all((section in kept) != (section in moved) for section in sections)


@pytest.mark.parametrize(
    "text",
    [
        "**Monday**\n- breakfast at the hotel at 8\n\n**Tuesday**\n- breakfast at the hotel at 8\n",
        "周一：\n- 早上吃一片降压药\n\n周二：\n- 早上吃一片降压药\n",
        "# A\n## Status\nWaiting for the contract.\n# B\n## Status\nWaiting for the contract.\n",
        "It opens with `<memories>` and closes with `</memories>`.\n\n```xml\n<memories>x</memories>\n```\n",
    ],
)
def test_what_only_looks_like_junk_stays(home, text):
    home.write("workspace/MEMORY.md", text)
    assert home.memory().tidy() == []
