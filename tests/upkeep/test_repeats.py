import pytest


@pytest.mark.parametrize(
    "text",
    [
        "**Hotel Alma** near the old harbour, 90 a night\n- Breakfast is included\n\n"
        "**Pension Sol** up the hill, 60 a night\n- Breakfast is included\n",
        "城东那家面馆，评分四点五\n- 招牌是红烧牛肉面\n\n城西那家面馆，评分四点一\n- 招牌是红烧牛肉面\n",
        "- **Alma**, near the harbour\n- Breakfast is included\n- **Sol**, up the hill\n- Breakfast is included\n",
        "- Check it is still green\n- Swap the second disk\n- Check it is still green\n",
        "- 重启一下消息队列\n- 执行数据库迁移\n- 重启一下消息队列\n",
        "1. Press the reset button\n1. Press the reset button\n",
        "# Bread recipe\n- Fold the dough over\n- Fold the dough over\n",
        "Give it <memory unit='GiB'>4</memory> at least.\n\n<memory>8192</memory>\n\nThen reboot it.\n",
    ],
)
def test_lines_that_only_look_like_repeats_stay(home, text):
    home.write("workspace/memory/a.md", text)
    with home.memory() as memory:
        assert memory.tidy() == []


@pytest.mark.parametrize(
    ("kept", "repeat"),
    [
        ("- Ada prefers green tea\n- Ada lives in Porto now\n", "- Ada prefers green tea\n"),
        ("- 用户喜欢喝绿茶\n- 用户住在杭州西湖区\n", "- 用户喜欢喝绿茶\n"),
        ("- Paid the gas bill\n- Called the plumber\n", "- Paid the gas bill\n- Called the plumber\n"),
    ],
)
def test_a_statement_made_again_and_a_run_written_twice_go(home, kept, repeat):
    home.write("workspace/memory/a.md", kept + repeat)
    home.cli("tidy", "--apply")
    assert home.read("memory/a.md") == kept
