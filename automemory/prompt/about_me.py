"""Answers "What do you know about me?", which shares no word with its answer: the profile and the chief facts."""

import re
from functools import cache

from automemory.capture.origins import Origin
from automemory.context import Context
from automemory.index.rows import Row
from automemory.prompt.profile import may_hold_profile, profile
from automemory.recall.choice import LINE_CHARS
from automemory.records import CLOSED, Kind, Record
from automemory.text.lists import groups
from automemory.text.plain import clip, one_line
from automemory.text.prompts import read_prompt

_MAX_PROMPT_CHARS = 20_000  # with its wrappers
_MAX_QUESTION_CHARS = 200
_MAX_FACTS = 15
_CLAUSE_END = r"[,.;:!?，。；：！？\n]"
_SCORE = 1.0
_OTHERS = (Origin.GUEST, Origin.TOOL, Origin.ASSISTANT)


def about_me(context: Context, prompt: str) -> list[Record]:
    """The answer if the owner asks this, in private. For any other prompt, nothing."""
    settings = context.settings.recall
    if not (settings.enabled and settings.limit and context.caller.private and asks_about_me(prompt)):
        return []
    told = profile(context)
    scopes = [scope for scope in context.access.readable() if may_hold_profile(scope)]
    rows = context.indexes.entry_keywords(scopes).entries(scopes)
    facts = sorted(filter(_is_current_fact, rows), key=_weight, reverse=True)
    candidates = [*told.left_out, *(row.record for row in facts)]
    chief = _fitting([record for record in candidates if not told.says(record)], settings.max_chars)
    return [record._replace(score=_SCORE) for record in (*told.entries, *chief)]


def asks_about_me(prompt: str) -> bool:
    """Whether a person asks what is known about them."""
    said = read_prompt(prompt[:_MAX_PROMPT_CHARS])
    if said.machine or len(said.words) > _MAX_QUESTION_CHARS:
        return False
    words = said.words.lower().replace("’", "'").replace("关于我，", "关于我")
    return any(_question().search(one_line(clause)) for clause in re.split(_CLAUSE_END, words))


@cache
def _question() -> re.Pattern[str]:
    phrases = groups("about_me")
    asks = "|".join(phrase.replace("^ ", "^") for phrase in phrases["asks"])
    filler = "|".join(phrases["filler"])
    return re.compile(rf"(?:{asks})(?: ?(?:{filler}))*\W*$")


def _is_current_fact(row: Row) -> bool:
    return row.kind == Kind.FACT and not row.archived and row.status not in CLOSED and row.origin not in _OTHERS


def _weight(row: Row) -> tuple[bool, float, int, float]:
    """What is about the owner comes first, then what matters more, was said more often, or is newer."""
    return (_person().search(row.text) is not None, row.importance, row.occurrences or 1, row.epoch or 0)


@cache
def _person() -> re.Pattern[str]:
    words = [rf"\b{word}\b" if word.isascii() else word for word in groups("about_me")["owner"]]
    return re.compile("|".join(words), re.IGNORECASE)


def _fitting(records: list[Record], max_chars: int) -> list[Record]:
    """The first few that fit, with each text once."""
    by_text: dict[str, Record] = {}
    room = max_chars
    for record in records:
        text = clip(record.text, LINE_CHARS)
        if len(text) <= room and text not in by_text:
            by_text[text] = record._replace(text=text)
            room -= len(text)
        if len(by_text) == _MAX_FACTS:
            break
    return list(by_text.values())
