"""Decides whether a newer statement replaces an older fact. When unsure, it does not."""

import re
from itertools import pairwise
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.text.lists import groups, words
from automemory.text.similar import content
from automemory.text.terms import negated, units

# What stands between a subject and its value, as in "the standup is at 9".
_COPULA = re.compile(r"(?i) (?:is|are|will be|has changed to|changed to|moved to) |是|为|改成|改到|换成|在")
_CHANGED_TO = re.compile(r"(?i)changed to|moved to|改成|改到|改为|换成")
# The value that is given up, as "npm" is in "from npm to pnpm".
_OLD_VALUE = re.compile(
    r"(?i)(?:\bfrom|instead of|no longer use|stopped using|, not|从|不再用|不再使用|不用|不是) ?"
    r"([\w.+-]+?)(?= |换|改|迁|搬|了|[,.，。]|$)"
)
# A capitalised word, or a few Chinese characters that end a clause. "I work at night" names no employer.
_PROPER_NAME = r" ?(?:[A-Z]\w|[^\x00-\x7f，。]{1,5}(?:[，。]|$))"
_SHORT_STATEMENT_CHARS = 80

# These sizes are in words, of which a Chinese character is about half.
_CHINESE_CHARACTER_SIZE = 0.5
_MIN_SHARED_SIZE = 2
_MAX_SWAPPED_SIZE = 1.5


class _Difference(NamedTuple):
    """The telling words of two statements, by which of them has each."""

    shared: set[str]
    lost: set[str]  # only in the old one
    gained: set[str]  # only in the new one


def supersedes(new: str, old: str, rules: Rules) -> bool:
    """Whether the new statement gives another value for the very thing that the old one is about."""
    if any(_fills(slot, new) and _fills(slot, old) for slot in groups("words")["slots"]):
        return True
    new_topic = _topic(new)
    old_topic = _topic(old)
    difference = _Difference(shared=new_topic & old_topic, lost=old_topic - new_topic, gained=new_topic - old_topic)
    if not difference.shared:
        return False
    tells_of_change = "change" in rules.cues_in(new)
    names_old_value = _names_old_value(new, old_topic)
    if negated(new) != negated(old):  # "I no longer drink coffee"
        adds_little = len(difference.gained) <= 1
        return not difference.lost and (names_old_value or (tells_of_change and adds_little))
    if names_old_value:  # "we switched from npm to pnpm"
        return len(difference.lost) <= 1 or len(difference.shared) > 1
    if _subjects_differ_by_a_value(new, old):  # the budgets of 2025 and of 2026
        return False
    if _swaps_a_value(difference):
        if tells_of_change:  # "we moved to Postgres 17"
            return bool(_words_before_values(new) & _words_before_values(old)) or len(difference.shared) > 1
        return _restates_with_another_value(new, old, difference, rules)
    if _have_same_subject(new, old):  # "my editor is now Helix"
        return bool(difference.lost and difference.gained) and _leaves_one_value(new, rules)
    return tells_of_change and _swaps_about_one_word(difference)


def _fills(slot: str, text: str) -> bool:
    """Whether a short statement gives one of the speaker's own particulars, such as their name or home."""
    if len(text) >= _SHORT_STATEMENT_CHARS:
        return False
    return any(re.search(f"(?i:{phrase}){_PROPER_NAME}", text) for phrase in slot.split(", "))


def _topic(text: str) -> set[str]:
    """The telling words of a text, without those that only say that something changed."""
    for phrase in sorted(words("changing"), key=len, reverse=True):
        if phrase in text.lower():
            text = re.sub(rf"(?i)(?<![a-z]){phrase}(?![a-z])", " ", text)
    return content(text)


def _names_old_value(new: str, old_topic: set[str]) -> bool:
    for value in _OLD_VALUE.findall(new):
        named = set(units(value))
        if named and named <= old_topic:
            return True
    return False


def _subject(text: str) -> set[str] | None:
    """The topic of what stands before "is". None if the text has no such word."""
    copula = _COPULA.search(text)
    if copula is None:
        return None
    return _topic(text[: copula.start()])


def _have_same_subject(new: str, old: str) -> bool:
    subject = _subject(new)
    return bool(subject) and subject == _subject(old)


def _subjects_differ_by_a_value(new: str, old: str) -> bool:
    new_subject = _subject(new)
    old_subject = _subject(old)
    if new_subject is None or old_subject is None:
        return False
    return any(map(_is_value, new_subject ^ old_subject))


def _swaps_a_value(difference: _Difference) -> bool:
    """Whether a value has gone, and nothing but values has come."""
    gained_only_values = bool(difference.gained) and all(map(_is_value, difference.gained))
    return gained_only_values and any(map(_is_value, difference.lost))


def _restates_with_another_value(new: str, old: str, difference: _Difference, rules: Rules) -> bool:
    """Whether only values differ, in what is said of one subject or in a decision such as "we use Postgres 17"."""
    if not all(map(_is_value, difference.lost)):
        return False
    if _have_same_subject(new, old):
        return True
    return "decision" in rules.cues_in(new) and difference.gained == set(units(new)[-1:])


def _leaves_one_value(new: str, rules: Rules) -> bool:
    """Whether the subject has one value at a time, as an editor does, or the statement says that it was changed."""
    subject = _COPULA.split(new)[0]
    return "attribute" in rules.cues_in(subject) or bool(_CHANGED_TO.search(new))


def _swaps_about_one_word(difference: _Difference) -> bool:
    return (
        _size(difference.shared) >= _MIN_SHARED_SIZE
        and 0 < _size(difference.lost) <= _MAX_SWAPPED_SIZE
        and 0 < _size(difference.gained) <= _MAX_SWAPPED_SIZE
    )


def _size(topic: set[str]) -> float:
    return sum(1 if word.isascii() else _CHINESE_CHARACTER_SIZE for word in topic)


def _is_value(word: str) -> bool:
    return word[0].isdigit() or word in words("values")


def _words_before_values(text: str) -> set[str]:
    return {word for word, following in pairwise(units(text)) if _is_value(following) and not _is_value(word)}
