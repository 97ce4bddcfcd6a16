"""Decides what a newer statement does to an older one. When unsure, it does not replace it."""

import re
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.text.gist import any_phrase, gist
from automemory.text.lists import groups
from automemory.text.people import people_in
from automemory.text.terms import is_han, negated, runs, units

_LISTS = groups("changes")
# What stands between a subject and its value, as in "the standup is at 9".
_COPULA = re.compile(
    r"(?i) (?:is|are|will be|has changed to|changed to|has moved to) |是|改为|为|改成|改到|换成|(?<!现)在"
)
# The value that is given up, as "npm" is in "from npm to pnpm" and in "pnpm, not npm".
_REJECTED = re.compile(
    r"(?i)(?:instead of|rather than|, not|\bfrom(?= \S+ to )|[,，]而?不是|[,，]不用|从(?=.{1,20}[换改迁搬跳])) ?"
    r"(\w[\w.+#-]*?)(?=[ 换改迁搬跳了,，。]|\.?$|\. )"
)
# Capitalised words, or a few Chinese characters that end a clause. "I work at night" names no employer.
_PROPER_NAME = r" ?([A-Z][\w&-]*(?: [A-Z0-9][\w&-]*)*|[^\x00-\x7f，。]{1,5}?(?=了?(?:[，。]|$)))"
_NAME_OR_NUMBER = re.compile(r"[A-Z\d]")
_SPEAKER = re.compile(r"(?i)\b(?:i|my)\b|我(?!们)")
_COMPARED_CHARS = 600
_CACHED_STATEMENTS = 1000

# These sizes are in words, of which a Chinese character is about half.
_CHINESE_CHARACTER_SIZE = 0.5
_MIN_SHARED_SIZE = 2
_MAX_SWAPPED_SIZE = 1.5


class Bearing(Enum):
    """What a newer statement does to an older one."""

    REPLACES = auto()
    MAY_CHANGE = auto()  # Both stay current, and the older is never recalled without the newer.
    NONE = auto()


class _Statement(NamedTuple):
    said: str
    text: str  # without the values that it rejects
    topic: list[str]  # its telling words, in order
    rejected: set[str]
    subject: set[str] | None  # the topic of what stands before "is"
    value: str  # what stands after it
    people: set[str]  # whom it is about, other than the speaker
    is_negative: bool


class _Pair(NamedTuple):
    """Two statements, and their telling words by which of them has each."""

    new: _Statement
    old: _Statement
    shared: set[str]
    lost: set[str]  # only in the old one
    gained: set[str]  # only in the new one, apart from those that it rejects
    cues: set[str]  # of the new one


def bearing(newer: str, older: str, rules: Rules) -> Bearing:
    """Whether the newer statement gives another value for the very thing that the older is about, or may do so."""
    new, old = _read(newer), _read(older)
    if new.people != old.people or gist(newer) == gist(older):
        return Bearing.NONE
    new_topic, old_topic = set(new.topic), set(old.topic)
    named = new_topic | new.rejected
    cues = rules.cues_in(_pattern("standing").sub(" ", new.said))
    pair = _Pair(new, old, shared=named & old_topic, lost=old_topic - named, gained=new_topic - old_topic, cues=cues)
    if _are_about_different_things(pair):
        return Bearing.NONE
    if _replaces(pair, rules):
        return Bearing.REPLACES
    return Bearing.MAY_CHANGE if _may_change(pair) else Bearing.NONE


def tells_of_own_change(text: str) -> bool:
    """Whether speakers say that something of their own has ended or begun."""
    return bool(_SPEAKER.search(text) and _pattern("endings", "arrivals", "switches", "against").search(text))


@lru_cache(maxsize=_CACHED_STATEMENTS)
def leads(text: str) -> frozenset[str]:
    """A statement can bear only on one with which it shares one of these: a word or a walk of life."""
    statement = _read(text)
    return frozenset([*statement.topic, *statement.rejected, *_walks_of_life(statement)])


@lru_cache(maxsize=_CACHED_STATEMENTS)
def _read(said: str) -> _Statement:
    said = said[:_COMPARED_CHARS].replace("’", "'")
    text = _REJECTED.sub(" ", said)
    subject, *value = _COPULA.split(text, maxsplit=1)
    return _Statement(
        said=said,
        text=text,
        topic=_topic(text),
        rejected=set(units(" ".join(_REJECTED.findall(said)))),
        subject=set(_topic(subject)) if value else None,
        value="".join(value),
        people=people_in(subject),
        is_negative=negated(_pattern("asides").sub(" ", text)) != _has("against", text),
    )


@cache
def _pattern(*group_names: str) -> re.Pattern[str]:
    return re.compile(any_phrase(phrase for name in group_names for phrase in _LISTS[name]), re.IGNORECASE)


def _has(group_name: str, text: str) -> bool:
    return bool(_pattern(group_name).search(text))


def _topic(text: str) -> list[str]:
    """The telling words of a text, without those that say that it changed, when, or whether it is wanted."""
    telling = _pattern("asides", "changing", "for", "against", "denials").sub(" ", text)
    topic = []
    for run in runs(telling):
        topic += [run] if run in _LISTS["relations"] else units(run)
    return topic


def _are_about_different_things(pair: _Pair) -> bool:
    """Whether each subject has a word of its own, as the budgets of 2025 and of 2026 have."""
    new, old = pair.new.subject, pair.old.subject
    if new is None or old is None:
        return False
    return bool(new - old and old - new)


def _replaces(pair: _Pair, rules: Rules) -> bool:
    new, old = pair.new, pair.old
    if _has("hedges", new.text) or bool(_SPEAKER.search(new.text)) != bool(_SPEAKER.search(old.text)):
        return False
    is_reversed = new.is_negative != old.is_negative
    for slot in _LISTS["slots"]:
        if _value_in(slot, old):
            return _refills(slot, pair) or (is_reversed and _reverses(pair))
    if is_reversed:
        return _reverses(pair)
    if not pair.shared or (None not in (new.subject, old.subject) and new.subject != old.subject):
        return False
    if new.rejected & pair.shared:  # "we switched from npm to pnpm"
        return _gives_up_the_value(pair)
    if new.is_negative:  # One can be against any number of things.
        return False
    if _swaps_a_value(pair):
        return _restates_with_another_value(pair)
    if new.subject and new.subject == old.subject:  # "my editor is now Helix"
        return bool(pair.lost and pair.gained) and _leaves_one_value(pair, rules)
    return _has("switches", new.text) and _swaps_its_last_word(pair)


def _reverses(pair: _Pair) -> bool:
    """Whether the very same thing is now denied or affirmed. "I no longer drink coffee" covers the morning's too."""
    if pair.gained or not pair.shared:
        return False
    if not pair.lost:
        return True
    is_narrower = _size(pair.lost) <= _MAX_SWAPPED_SIZE and _size(pair.shared) > 1
    return is_narrower and _has("endings", pair.new.text) and not _has("joiners", pair.old.text)


def _value_in(slot: str, statement: _Statement) -> str:
    """The name that a statement gives for one of the speaker's own particulars, such as their home."""
    match = re.search(f"(?i:{any_phrase(slot.split(', '))}){_PROPER_NAME}", statement.text)
    if match is None or _has("addresses", match[1]):
        return ""
    return match[1]


def _refills(slot: str, pair: _Pair) -> bool:
    """Whether a particular gets another name, and the old statement said nothing else."""
    old_value = _value_in(slot, pair.old)
    if set(pair.old.topic) - set(units(f"{slot} {old_value}")):
        return False
    leaves_it = set(units(old_value)) <= pair.new.rejected or _has("endings", pair.new.text)
    has_moved = _has("moves", pair.new.said) and not _has("denials", pair.new.said)
    if leaves_it and has_moved and old_value in pair.new.said:
        return True  # "I left Acme and joined Globex"
    new_value = _value_in(slot, pair.new)
    if not new_value or old_value in pair.new.text or new_value in old_value:
        return False
    return not set(pair.new.topic) - set(units(f"{slot} {new_value}"))


def _gives_up_the_value(pair: _Pair) -> bool:
    """Whether the old value is rejected, and not just for another purpose than the old statement's."""
    adds_only_a_value = _size(pair.gained) <= _MAX_SWAPPED_SIZE
    if not pair.lost:
        return adds_only_a_value or len(pair.shared) > 1
    return "change" in pair.cues and adds_only_a_value and (len(pair.lost) == 1 or len(pair.shared) > 1)


def _swaps_a_value(pair: _Pair) -> bool:
    """Whether a value has gone, and nothing but values has come."""
    return bool(pair.gained) and all(map(_is_value, pair.gained)) and any(map(_is_value, pair.lost))


def _restates_with_another_value(pair: _Pair) -> bool:
    """Whether the value is that of a change, of one subject, or of a decision such as "we use Postgres 17"."""
    new, old = pair.new, pair.old
    if "change" in pair.cues:  # "we moved to Postgres 17"
        return bool(_words_before_values(new) & _words_before_values(old)) or len(pair.shared) > 1
    if not all(map(_is_value, pair.lost)):
        return False
    if new.subject and new.subject == old.subject:
        return True
    return _has("decisions", new.text) and pair.gained == set(new.topic[-1:])


def _leaves_one_value(pair: _Pair, rules: Rules) -> bool:
    """Whether it is said to be changed, or the subject has one value at a time and each statement names one."""
    new, old = pair.new, pair.old
    if _has("switches", new.text):
        return True
    subject = new.text.removesuffix(new.value)
    if _has("choices", subject):
        return True
    return "attribute" in rules.cues_in(subject) and _names_a_value(new) and _names_a_value(old)


def _names_a_value(statement: _Statement) -> bool:
    """Whether a name follows, as in "my manager is Anna" and unlike "my manager is in Rome"."""
    value = _pattern("asides").sub("", statement.value).strip()
    if is_han(value):
        return "在" not in statement.text.replace("现在", "")
    first_word = value.partition(" ")[0]
    return bool(_NAME_OR_NUMBER.search(first_word)) or (first_word == value and _has("asides", statement.value))


def _swaps_its_last_word(pair: _Pair) -> bool:
    """A swap further to the front makes a statement about something else."""
    ends_differ = pair.new.topic[-1] in pair.gained and pair.old.topic[-1] in pair.lost
    return ends_differ and pair.new.topic[0] == pair.old.topic[0] and _are_near_twins(pair)


def _are_near_twins(pair: _Pair) -> bool:
    return _size(pair.shared) >= _MIN_SHARED_SIZE and max(_size(pair.lost), _size(pair.gained)) <= _MAX_SWAPPED_SIZE


def _may_change(pair: _Pair) -> bool:
    new, old = pair.new, pair.old
    if any(_value_in(slot, new) and _value_in(slot, old) for slot in _LISTS["slots"]):
        return True
    tells_of_change = "change" in pair.cues or bool(_pattern("endings", "arrivals", "switches").search(new.text))
    if tells_of_change and _walks_of_life(new) & _walks_of_life(old):
        return True
    if _size(pair.shared) < 1:
        return False
    if new.rejected & pair.shared or _has("endings", new.text) or (new.subject and new.subject == old.subject):
        return True
    if tells_of_change or new.is_negative != old.is_negative:
        return _size(pair.shared) * 2 >= min(_size(pair.lost), _size(pair.gained))
    return _are_near_twins(pair) or not (pair.lost or pair.gained)


def _walks_of_life(statement: _Statement) -> set[str]:
    """Such as home and work, in which a change is told in other words than the state was."""
    return {name for name in _LISTS if name.startswith("life_") and _has(name, statement.text)}


def _size(topic: set[str]) -> float:
    return sum(_CHINESE_CHARACTER_SIZE if is_han(word) else 1 for word in topic)


def _is_value(word: str) -> bool:
    return word[0].isdigit() or word in _LISTS["values"]


def _words_before_values(statement: _Statement) -> set[str]:
    return {word for word, following in pairwise(statement.topic) if _is_value(following) and not _is_value(word)}
