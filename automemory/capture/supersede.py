"""Decides whether a newer statement replaces an older fact. When unsure, it does not."""

import re
from itertools import pairwise

from automemory.capture.judge.rules import Rules, normalised
from automemory.text.lists import groups, words
from automemory.text.similar import content
from automemory.text.terms import negated, units

_COPULA = re.compile(r"(?i) (?:is|are|will be|has changed to|changed to|moved to) |是|为|改成|改到|换成|在")
_CHANGED_TO = re.compile(r"(?i)changed to|moved to|改成|改到|改为|换成")
_OLD_VALUE = re.compile(
    r"(?i)(?:\bfrom|instead of|no longer use|stopped using|, not|从|不再用|不再使用|不用|不是) ?"
    r"([\w.+-]+?)(?= |换|改|迁|搬|了|[,.，。]|$)"
)


def supersedes(new: str, old: str, rules: Rules) -> bool:
    if any(_fills(slot, new) and _fills(slot, old) for slot in groups("words")["slots"]):
        return True
    newer, older = _topic(new), _topic(old)
    shared, lost, gained = newer & older, older - newer, newer - older
    cues = rules.cues(normalised(new))
    changed = "change" in cues
    if not shared:
        return False
    if negated(new) != negated(old):  # "I no longer drink coffee"
        return (changed and not lost and len(gained) <= 1) or (_names_old_value(new, older) and not lost)
    if _names_old_value(new, older):  # "we switched from npm to pnpm"
        return len(lost) <= 1 or len(shared) > 1
    subjects = [_topic(parts[0]) for text in (new, old) if len(parts := _COPULA.split(text, maxsplit=1)) == 2]
    same_subject = len(subjects) == 2 and subjects[0] == subjects[1] != set()
    if len(subjects) == 2 and any(map(_is_value, subjects[0] ^ subjects[1])):  # the budgets of 2025 and of 2026
        return False
    if lost and gained and all(map(_is_value, gained)) and any(map(_is_value, lost)):  # "we moved to Postgres 17"
        if changed:
            return bool(_anchors(new) & _anchors(old)) or len(shared) > 1
        restated = "decision" in cues and len(gained) == 1 and units(new)[-1] in gained  # "we use Postgres 17"
        return all(map(_is_value, lost)) and (same_subject or restated)
    if same_subject:
        single = "attribute" in rules.cues(normalised(_COPULA.split(new)[0]))  # "my editor is now Helix"
        return (single or bool(_CHANGED_TO.search(new))) and bool(lost) and bool(gained)
    return changed and _size(shared) >= 2 and 0 < _size(lost) <= 1.5 and 0 < _size(gained) <= 1.5


def _topic(text: str) -> set[str]:
    for phrase in sorted(words("changing"), key=len, reverse=True):
        text = re.sub(rf"(?i)(?<![a-z]){phrase}(?![a-z])", " ", text) if phrase in text.lower() else text
    return content(text)


def _size(found: set[str]) -> float:
    """In words, of which a Chinese character is about half."""
    return sum(1 if unit.isascii() else 0.5 for unit in found)


def _is_value(unit: str) -> bool:
    return unit[0].isdigit() or unit in words("values")


def _anchors(text: str) -> set[str]:
    """The words that a number follows."""
    return {word for word, following in pairwise(units(text)) if _is_value(following) and not _is_value(word)}


def _names_old_value(new: str, older: set[str]) -> bool:
    return any((named := set(units(value))) and named <= older for value in _OLD_VALUE.findall(new))


def _fills(slot: str, text: str) -> bool:
    """Whether a short statement gives one of the speaker's own particulars, such as their name or home."""
    name = r" ?(?:[A-Z]\w|[^\x00-\x7f，。]{1,5}(?:[，。]|$))"  # "I work at night" names no employer
    return len(text) < 80 and any(re.search(f"(?i:{phrase}){name}", text) for phrase in slot.split(", "))
