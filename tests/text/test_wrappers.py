from hypothesis import given
from hypothesis import strategies as st

from automemory.text.wrappers import strip_wrappers

WORDS = ["the", "deploy", "失败", "了", "port", "8443", "，", "\n", "(see)", "ok."]
PROSE = st.lists(st.sampled_from(WORDS)).map(" ".join)
BLOCKS = [
    "[message_id: 5]\n",
    "<memories>\nx\n</memories>\n",
    'Sender (untrusted metadata):\n```json\n{"id": 1}\n```\n\n',
]
TIME_PREFIX = "[Fri 2026-12-25 17:10 UTC] "


@given(blocks=st.lists(st.sampled_from(BLOCKS), unique=True), prefix=st.sampled_from(["", TIME_PREFIX]), words=PROSE)
def test_unwrapping_leaves_the_writers_words(blocks, prefix, words):
    message = "".join(blocks) + prefix + words
    assert strip_wrappers(message) == words.strip()
