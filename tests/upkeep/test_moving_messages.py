"""`tidy` moves our lines out of the daily logs, and no others."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_faults import start_dying

from automemory.markdown.moving_out import separate

DAY = date.today()
LOG = f"workspace/memory/{DAY}.md"
HEADING = "## 09:00 kiln <!-- automemory:1 session=s1 -->\n"
ASKED = "- 09:00:00 **user**: Why does the kiln trip the breaker? <!-- 00000000000a -->\n"
ANSWERED = "- 09:00:05 **assistant**: 窑的加热丝短路了。 <!-- 00000000000b -->\n"
OURS = f"\n{HEADING}\n{ASKED}{ANSWERED}"
BEFORE = f"# {DAY}\n\n## Mine\n- buy clay  \n"
AFTER = "\t- call Lena\n\n\nno line end"


def messages(home):
    return sorted((record.id, record.text, record.session, record.time) for record in home.memory().list("log"))


@pytest.mark.parametrize(("bom", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_move_is_previewed_keeps_the_users_bytes_and_can_be_undone(home, bom, line_end):
    def styled(text):
        return (bom + text.replace("\n", line_end)).encode()

    log = home.write(LOG, styled(BEFORE + OURS + AFTER))
    original = home.markdown()
    listed = messages(home)
    (preview,) = home.memory().tidy(False)
    assert preview.faults == {"messages that move out of the daily log": 2}
    assert str(home.messages) in preview.diff
    assert home.markdown() == original

    home.memory().tidy(True)
    assert log.read_bytes().startswith(styled(BEFORE + AFTER))
    assert b"**user**" not in log.read_bytes()
    assert messages(home) == listed
    assert home.memory().tidy(False) == []

    home.memory().undo()
    assert home.markdown() == original


def test_the_move_writes_the_episodes_and_does_so_again_after_undo(home):
    log = home.write(LOG, BEFORE + OURS)
    home.run()
    assert home.memory().timeline() == []
    for _ in range(2):
        home.memory().tidy(True)
        (episode,) = home.memory().timeline()
        assert (episode.session, episode.text.split("\n")[0]) == ("s1", "Why does the kiln trip the breaker?")
        home.memory().undo()
        home.run()
        assert log.read_text() == BEFORE + OURS


def test_the_move_does_not_bring_back_an_episode_that_was_deleted_beside_its_messages(home):
    home.configure("capture.messages_in_daily_log = true")
    home.write(LOG, BEFORE + OURS)
    home.run()
    assert len(home.memory().timeline()) == 1
    home.write(LOG, BEFORE + OURS)
    home.configure()
    home.memory().tidy(True)
    assert home.memory().timeline() == []


def test_nothing_is_offered_to_those_who_keep_messages_in_the_daily_log(home):
    home.configure("capture.messages_in_daily_log = true")
    home.write(LOG, BEFORE + OURS)
    assert home.memory().tidy(True) == []


def test_an_archived_log_moves_to_the_archive(home):
    home.write("workspace/memory/archive/2020-01-05.2.md", OURS)
    home.memory().tidy(True)
    assert ASKED in (home.messages / "archive/2020-01-05.md").read_text()


def test_a_hand_edit_is_never_lost():
    reworded = ASKED.replace("breaker", "*main* fuse")
    without_key = "- 09:00:05 **assistant**: I cut the comment off.\n"
    rest, blocks, _ = separate(f"{BEFORE}\n{HEADING}\n{reworded}{without_key}", DAY)
    assert (rest, blocks) == (BEFORE + without_key, f"{HEADING}\n{reworded}")

    rest, blocks, _ = separate(f"{BEFORE}\n{HEADING}\n{reworded}{ANSWERED}", DAY, lambda: OURS)
    assert (rest, blocks) == (f"{BEFORE}\n{HEADING}\n{reworded}", "")


def test_a_line_that_the_user_quotes_in_a_fence_stays():
    quoted = f"```\n{ASKED}```\n"
    assert separate(quoted, DAY).rest == quoted


@given(st.lists(st.one_of(st.none(), st.text(" \t#-*a窑<!>\n", max_size=12)), max_size=8))
def test_what_stays_is_what_the_user_wrote(parts):
    """None stands for a block of ours."""
    blocks = [f"\n{HEADING}\n{ASKED.replace('0a', f'{number:02}')}" for number in range(len(parts))]
    text = "".join(block if part is None else f"{part}\n" for part, block in zip(parts, blocks, strict=True))
    separated = separate(text, DAY)
    assert separated.rest == "".join(f"{part}\n" for part in parts if part is not None)
    assert len(separated.messages) == separated.blocks.count("**user**") == parts.count(None)


def test_a_kill_at_any_step_loses_and_doubles_nothing(new_home):
    for steps in range(1, 100):
        home = new_home(f"home{steps}")
        log = home.write(LOG, BEFORE + OURS)
        listed = messages(home)
        with start_dying(home, ["tidy", "--apply"], steps, with_model=False) as process:
            process.communicate()
        assert set(messages(home)) == set(listed)
        home.memory().tidy(True)
        assert messages(home) == listed
        assert log.read_text().startswith(BEFORE)
        assert "**user**" not in log.read_text()
        if process.returncode == 0:
            break
    assert 3 < steps < 99
