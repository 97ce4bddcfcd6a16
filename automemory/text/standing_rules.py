"""Tells whether a text says how the agent should behave in general. The words are in `data/standing_rules.txt`."""

import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from automemory.text.cues import CueFinder, normalised
from automemory.text.lists import groups
from automemory.text.sentences import sentences, unquoted

MAX_RULE_CHARS = 400  # A longer text is a story or a paste, whatever orders it holds.
WEIGHTS_PATH = Path(__file__).with_name("data") / "standing_rules.json"
_MIN_LOG_ODDS = 0.4  # a chance of 60%
_UNIT = re.compile(r"[a-z']+|[^\s\d]")
_CLAUSE_END = re.compile(r"[,;:，；：]|\s[-–—]\s|—")


def is_standing_rule(text: str) -> bool:
    """Whether the cues of any sentence, or else the wording as a whole, make the text such a rule."""
    if not may_be_rule(text):
        return False
    cues_by_sentence = [_cues(unquoted(sentence)) for sentence in sentences(text)]
    lasting = [cues for cues in cues_by_sentence if not _is_passing(cues)]
    if any(map(_states_rule, lasting)):
        return True
    if not lasting or len(lasting) < len(cues_by_sentence):
        return False
    return sum(weights().get(feature, 0.0) for feature in sorted(features(text))) >= _MIN_LOG_ODDS


def may_be_rule(text: str) -> bool:
    """Whether a text is short enough, and is no job for certain hours, which a scheduler has to keep."""
    return len(text) <= MAX_RULE_CHARS and "schedule" not in _finder().find(normalised(text))


def features(text: str) -> set[str]:
    """The cues, the words and Chinese characters, and their pairs. Every text has the feature `^`."""
    units = _UNIT.findall(normalised(text))
    pairs = {" ".join(pair) for pair in pairwise(units)}
    return {*units, *pairs, *(f"cue:{cue}" for cue in _cues(text))}


@cache
def weights() -> dict[str, float]:
    """What each feature adds to the log odds of a rule. `benchmarks/train_standing_rules.py` fits them."""
    fitted: dict[str, float] = json.loads(WEIGHTS_PATH.read_bytes())
    return fitted


def _is_passing(cues: set[str]) -> bool:
    """Whether a sentence asks something, or gives an order for one occasion."""
    return "question" in cues or (not cues.isdisjoint({"one_off", "task"}) and "henceforth" not in cues)


def _states_rule(cues: set[str]) -> bool:
    if "address" in cues:
        return True
    if "order" in cues:
        return not cues.isdisjoint({"henceforth", "lasting", "manner", "consent"})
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
            found -= {"order", "lasting", "henceforth"}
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
