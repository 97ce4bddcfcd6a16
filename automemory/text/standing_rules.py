"""Tells whether a text says how the agent should behave in general. The words are in `data/standing_rules.txt`."""

import re
from functools import cache

from automemory.text.cues import CueFinder, normalised
from automemory.text.lists import groups
from automemory.text.sentences import sentences, unquoted

MAX_RULE_CHARS = 400  # A longer text is a story or a paste, whatever orders it holds.
_CLAUSE_END = re.compile(r"[,;:，；：]|\s[-–—]\s|—")


def is_standing_rule(text: str) -> bool:
    """Whether any sentence of a short text is such a rule."""
    return len(text) <= MAX_RULE_CHARS and any(map(_is_rule, sentences(text)))


def _is_rule(sentence: str) -> bool:
    cues = _cues(unquoted(sentence))
    if "question" in cues:
        return False
    if "one_off" in cues and "lasting" not in cues:
        return False
    if "address" in cues:
        return True
    if "order" in cues:
        return not cues.isdisjoint({"lasting", "manner", "consent"})
    if "wish" in cues:
        return not cues.isdisjoint({"manner", "consent"})
    return "consent" in cues and "own_ways" not in cues


def _cues(sentence: str) -> set[str]:
    """The cues of all clauses. A clause about the owner's own ways gives no order."""
    finder = _finder()
    cues: set[str] = set()
    for clause in _CLAUSE_END.split(sentence):
        found = finder.find(normalised(clause))
        bare = _openers().sub("", clause)
        if bare != clause:
            found |= finder.find(normalised(bare))
        if "own_ways" in found:
            found -= {"order", "lasting"}
        cues |= found
    return cues


@cache
def _finder() -> CueFinder:
    return CueFinder(groups("standing_rules"))


@cache
def _openers() -> re.Pattern[str]:
    longest_first = sorted(groups("standing_rules")["opener"], key=len, reverse=True)
    words = [rf"{opener}\b" if opener.isascii() else opener for opener in longest_first]
    return re.compile(rf"^(?:\s*(?:{'|'.join(words)}))+", re.IGNORECASE)
