"""Finds and edits our weekly sections in a text that may hold the user's own too."""

import re
from functools import cache

from automemory.home import files
from automemory.text.lists import groups
from automemory.text.wording import LANGUAGES, say

Weeks = dict[str, str]  # each week's section, by the ISO date of its Sunday

_SUNDAY = r"(\d{4}-\d\d-\d\d)"
_ITEM = r"[ \t]*[-*+][^\S\r\n][^\n]*(?:\n|\Z)"
_LIST = rf"(?:(?:[ \t\r]*\n)?(?:{_ITEM})+)?"  # Formatters put a blank line under a heading.
_OTHER_LIST_MARK = r"(?m)^([ \t]*)[-*+][^\S\r\n]+"
_BLANK_LINE = r"\A\r?\n"


def weeks_in(text: str) -> Weeks:
    """Our sections, with LF line ends. One is our exact heading and the list right under it."""
    return {sunday: match[0].replace("\r\n", "\n").rstrip("\n") + "\n" for sunday, match in _sections(text).items()}


def with_weeks(text: str, weeks: Weeks) -> str:
    """The text with these sections and no others of ours. A new one goes before the older ones, or last."""
    stored = weeks_in(text)
    for sunday in sorted(stored.keys() | weeks.keys()):
        if weeks.get(sunday) != stored.get(sunday):
            text = _with_week(text, sunday, files.in_style_of(text, weeks.get(sunday, "")))
    return text


def added_lines(section: str) -> str:
    """The lines that the user has put into one of our sections."""
    _heading, *lines = files.split_lines(section)
    added = []
    holds_our_items = False
    for line in filter(str.strip, lines):
        plain = as_we_write(line)
        if plain.startswith("- "):
            holds_our_items = plain.startswith(_labels()) and plain.rstrip().endswith(":")
        if not (holds_our_items or plain.startswith(_labels())):
            added.append(line)
    return "".join(added)


def as_we_write(text: str) -> str:
    """The text with our list marks, which formatters change unasked."""
    return re.sub(_OTHER_LIST_MARK, r"\1- ", text)


def _with_week(text: str, sunday: str, section: str) -> str:
    sections = _sections(text)
    if old := sections.get(sunday):
        below = text[old.end() :]
        return text[: old.start()] + section + (below if section else re.sub(_BLANK_LINE, "", below))
    line_end = files.in_style_of(text, "\n")
    older = [match.start() for other, match in sections.items() if other < sunday]
    if older:
        return text[: min(older)] + section + line_end + text[min(older) :]
    while not text.endswith(line_end * 2):
        text += line_end
    return text + section


def _sections(text: str) -> dict[str, re.Match[str]]:
    """Where a heading stands twice, the second is left alone."""
    found: dict[str, re.Match[str]] = {}
    for match in _section().finditer(text):
        found.setdefault("".join(match.groups("")), match)
    return found


@cache
def _section() -> re.Pattern[str]:
    titles = [re.escape(say(language, "digest_week", day="DAY")).replace("DAY", _SUNDAY) for language in LANGUAGES]
    return re.compile(rf"(?m)^### (?:{'|'.join(titles)})[ \t\r]*(?:\n|\Z){_LIST}")


@cache
def _labels() -> tuple[str, ...]:
    """How our own lines start, in any language and release."""
    wordings = (line.partition(" = ") for language in LANGUAGES for line in groups("wording")[language])
    return tuple(f"- {label}:" for name, _, label in wordings if name.startswith("digest_"))
