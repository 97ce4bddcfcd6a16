import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from automemory.errors import AutomemoryError
from automemory.external.sources.sent_log import Sent, SentLog

KEYS = {"a", "b", "c"}
SENT = st.builds(Sent, account=st.text(), bases=st.lists(st.text(), max_size=2), settles=st.integers(0, 2**31))
NOTES = st.lists(st.tuples(st.sets(st.sampled_from(sorted(KEYS))), SENT, st.booleans()), max_size=5)


@given(NOTES)
def test_the_last_whole_line_holds_whatever_a_crash_has_cut_short(notes):
    with tempfile.TemporaryDirectory() as folder:
        log = SentLog(Path(folder), "mem0", "main")
        expected = {}
        for keys, sent, is_cut_short in notes:
            log.note(keys, sent)
            if is_cut_short:
                log.path.write_bytes(log.path.read_bytes()[:-3])
            else:
                expected |= dict.fromkeys(keys, sent)
        assert log.read(KEYS) == expected


def test_a_log_of_a_later_release_is_refused(home):
    home.write("automemory/state/sent/mem0/main.jsonl", '{"version": 2}')
    with pytest.raises(AutomemoryError, match="Upgrade"):
        SentLog(home.root, "mem0", "main").read(KEYS)
