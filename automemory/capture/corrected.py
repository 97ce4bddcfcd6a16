"""Finds the sentence of the agent's that a correction refutes, where that can be known."""

import re
from collections.abc import Sequence

from automemory.capture.judge.rules import Rules
from automemory.records import Turn
from automemory.text.plain import one_line
from automemory.text.sentences import sentences
from automemory.text.terms import units

_MAX_CHARS = 240
_MAX_READ_SENTENCES = 40
_FEW_SENTENCES = 3  # In a reply this short, a shared word points at the sentence. In a long one it may be chance.
_MIN_SHARED_CHARACTERS = 2  # One Chinese character says less than one word.
# The value that the owner rejects, as in "8443, not 8080" and 不是下载目录.
_REJECTED = re.compile(r"(?i)(?:\bnot|\binstead of|\brather than|不是|别用|不用)\s*([^,.;!?，。；！？\n]{1,60})")


def refuted_sentence(correction: str, replies: Sequence[Turn], rules: Rules) -> str:
    """The sentence in the last replies, given oldest first, that was wrong. Empty if none plainly is."""
    said = set(units(correction))
    rejected = set(units(" ".join(_REJECTED.findall(correction))))
    best = ""
    best_shared = 0
    for reply in reversed(replies):
        statements = _statements_in(reply.text, rules)
        for sentence in statements:
            words = set(units(sentence))
            names_the_value = bool(rejected) and rejected <= words
            if len(statements) > _FEW_SENTENCES and not names_the_value:
                continue
            shared = _weight(words & said) + _weight(words & rejected)
            if shared > best_shared and shared >= _MIN_SHARED_CHARACTERS:
                best = sentence
                best_shared = shared
    if not best and replies and len(only := sentences(replies[-1].text)) == 1:
        best = "".join(_statements_in(only[0], rules))
    return one_line(best, _MAX_CHARS)


def _statements_in(reply: str, rules: Rules) -> list[str]:
    """The sentences that could be wrong, which a question or an offer cannot."""
    read = sentences(reply)[:_MAX_READ_SENTENCES]
    return [sentence for sentence in read if "question" not in rules.cues_in(sentence) and units(sentence)]


def _weight(shared: set[str]) -> int:
    return sum(min(len(unit), _MIN_SHARED_CHARACTERS) for unit in shared)
