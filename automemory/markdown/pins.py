"""Reads the marks that put an entry in the profile or keep it out, as we write them and as people do."""

import re
from functools import cache

from automemory.markdown.dialect import spellings

PINNED = "yes"  # the two values of our field
UNPINNED = "no"

_MAX_MARK_CHARS = 40
_DECORATION = " \t-*+_`>#[]()【】（）.。!"
_LABEL_END = r"[:：=]"
_TAG_SEPARATOR = r"[\s,，、;]+"
_PIN_EMOJI = "📌"


def may_mark(line: str) -> bool:
    """A quick test that every line with a mark passes, and few others."""
    return _any_pin_word().search(line.lower()) is not None


def is_mark(line: str) -> bool:
    """Whether a line inside an entry would pin or unpin it."""
    return may_mark(line) and bool(labelled_mark(line) or is_bare_mark(line) or is_tagged(line))


def labelled_mark(line: str) -> str | None:
    """`PINNED` or `UNPINNED` for a line such as `**Pinned**: true`. `PIN: 1234` is no mark."""
    if len(line) > _MAX_MARK_CHARS:
        return None
    label, *values = re.split(_LABEL_END, line, maxsplit=1)
    if not values or spellings("pins").get(_bare(label.replace(_PIN_EMOJI, ""))) not in ("mark", "label"):
        return None
    return spellings("pin_values").get(_bare(values[0]))


def is_bare_mark(line: str) -> bool:
    """Whether a line holds nothing but a mark, such as `📌`, `#pinned` or `- [x] Pinned`."""
    if len(line) > _MAX_MARK_CHARS or "[ ]" in line:
        return False
    word = _bare(line.replace("[x]", "").replace("<!--", "").replace("-->", ""))
    return word == _PIN_EMOJI or spellings("pins").get(_bare(word.replace(_PIN_EMOJI, ""))) == "mark"


def is_tagged(line: str) -> bool:
    """Whether a line such as `Tags: food, pinned` or `Status: pinned` lists a mark."""
    label, *values = re.split(_LABEL_END, line, maxsplit=1)
    if not values or spellings("pins").get(_bare(label)) != "list":
        return False
    return any(map(is_bare_mark, re.split(_TAG_SEPARATOR, values[0])))


def with_mark(line: str, value: str) -> str:
    """A line that has a labelled mark, with another value."""
    return re.sub(rf"({_LABEL_END}[* \t]*)[^\r\n]*", rf"\g<1>{value}", line, count=1)


def without_mark(title: str) -> str:
    """The title of an entry without a mark such as `📌`, `[pinned]` or `#pinned`."""
    return _mark_in_title().sub("", title) if may_mark(title) else title


def _bare(text: str) -> str:
    return text.strip(_DECORATION).lower()


@cache
def _any_pin_word() -> re.Pattern[str]:
    words = [word for word, use in spellings("pins").items() if use != "list"]
    return re.compile("|".join(map(re.escape, [_PIN_EMOJI, *words])))


@cache
def _mark_in_title() -> re.Pattern[str]:
    words = "|".join(word for word, use in spellings("pins").items() if use == "mark")
    return re.compile(rf" ?(?:{_PIN_EMOJI}|[\[(【（](?:{words})[\])】）]|#(?:{words})\b)", re.IGNORECASE)
