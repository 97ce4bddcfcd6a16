"""Reads and writes the episodes in a daily log: a few lines for each conversation."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.markdown.entries import bare_lines
from automemory.records import EPISODE_ID_PREFIX
from automemory.text.plain import escape, escape_for_prompt, short_hash, unescape
from automemory.text.wording import LANGUAGES, say
from automemory.versions import refuse_newer_marks

MAX_LINE_CHARS = 400
BETWEEN_SUBJECTS = " / "  # in the line that lists a conversation's other subjects
_VERSION = 1
_BEFORE_VERSION = "<!-- ep"
_MARK = f"{_BEFORE_VERSION}{_VERSION} "
_SEAL_CHARS = 4
_BY_MODEL = " model"
# `- 21:40 What was wanted <!-- ep1 log-988ad4cabe8a 3f2a -->`. The id is that of the first message.
_HEAD = re.compile(
    rf"(?P<before>.*){_MARK}log-(?P<key>[0-9a-f]{{12}}) (?P<seal>[0-9a-f]*)(?P<model>{_BY_MODEL})? -->(?P<after>.*)"
)
_LIST_MARK = re.compile(r"^\s*(?:(?:[-*+]|\d{1,3}[.)])(?:\s+|$))?")
_CLOCK = re.compile(r"(?:(?P<hour>[01]?\d|2[0-3])[:：](?P<minute>[0-5]\d)(?:\s+|$))?")
_COLON = "[:：]"


class Label(StrEnum):
    """The lines under an episode's first, by the names of their labels in `wording.txt`."""

    RESULT = "episode_result"
    ALSO = "episode_also"
    OPEN = "episode_open"


class Episode(NamedTuple):
    """An episode as it stands in a file."""

    start: int  # line numbers from 0; `end` is excluded
    end: int
    key: str  # of the first message
    clock: time
    parts: tuple[str, ...]  # a text for each line: what was wanted, and then the others with their labels, or ""
    is_untouched: bool  # nobody has edited it since we wrote it
    by_model: bool

    @property
    def id(self) -> str:
        """The id of its record."""
        return EPISODE_ID_PREFIX + self.key

    @property
    def text(self) -> str:
        """The text of its record."""
        return "\n".join(filter(None, self.parts))

    @property
    def is_as_we_chose_it(self) -> bool:
        """Whether it is still in its conversation's own words, which neither a person nor a model has changed."""
        return self.is_untouched and not self.by_model

    @property
    def content(self) -> tuple[str, time, str, bool]:
        """All that it says, wherever it stands and however it is laid out."""
        return self.key, self.clock, self.text, self.by_model


def render_episode(key: str, start: datetime, parts: Sequence[str], by_model: bool = False) -> str:
    """The lines of an episode. A host loads the daily log, so nothing in them may act as a tag or a marker."""
    wanted, *others = (escape(escape_for_prompt(part, MAX_LINE_CHARS)) for part in parts)
    lines = [f"- {start:%H:%M} {wanted}", *(f"  - {other}" for other in others)]
    lines[0] += f" {_MARK}log-{key} {_seal_of(lines)}{_BY_MODEL if by_model else ''} -->"
    return "\n".join(lines) + "\n"


def parse_episodes(lines: Sequence[str]) -> Iterator[Episode]:
    """Each line that has our marker, with the lines that belong to it."""
    for start, line in enumerate(lines):
        head = _HEAD.fullmatch(line) if _MARK in line else None
        if head:
            yield _episode(head, start, lines[start + 1 : _end_of_episode(lines, start)])


def refuse_newer_episodes(path: Path, text: str) -> None:
    """Raise AutomemoryError if a later release wrote an episode in this text."""
    refuse_newer_marks(path, text, _BEFORE_VERSION, _VERSION, tail=" log-")


def labelled(part: str) -> tuple[Label | None, str]:
    """The label of one of an episode's parts, in any language and letter case, and its text without it."""
    word, *rest = re.split(_COLON, part, maxsplit=1)
    label = _labels().get(word.strip("* ").lower())
    if label and rest:
        return label, rest[0].lstrip("*").strip()
    return None, part


def episodes_in(text: str) -> list[Episode]:
    """The episodes in a file's text."""
    if _MARK not in text:
        return []
    return list(parse_episodes(bare_lines(text)))


def with_episode_replaced(text: str, episode: Episode, rendered: str) -> str:
    """The file's text with other lines in the place of one of its episodes."""
    bom, body = files.split_bom(text)
    lines = files.split_lines(body)
    lines[episode.start : episode.end] = [files.in_style_of(text, rendered)]
    return bom + "".join(lines)


def _end_of_episode(lines: Sequence[str], start: int) -> int:
    """It has the indented lines right under it. Editors also put blank lines before those with our labels."""
    end = start + 1
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if not line.strip():
            continue
        if _MARK in line or not line[0].isspace():
            break
        label, _text = labelled(_unmarked(line))
        if number > end and label is None:
            break
        end = number + 1
    return end


def _episode(head: re.Match[str], start: int, others: Sequence[str]) -> Episode:
    first = head["before"] + head["after"]
    opening = _unmarked(first)
    clock = _CLOCK.match(opening)
    assert clock  # All of the pattern is optional.
    return Episode(
        start=start,
        end=start + 1 + len(others),
        key=head["key"],
        clock=time(int(clock["hour"] or 0), int(clock["minute"] or 0)),
        parts=tuple(map(unescape, [opening[clock.end() :], *map(_unmarked, others)])),
        is_untouched=head["seal"] == _seal_of([first, *others]),
        by_model=bool(head["model"]),
    )


def _unmarked(line: str) -> str:
    """A line's words between single spaces, without the mark of a list's item."""
    return " ".join(_LIST_MARK.sub("", line).split())


def _seal_of(lines: Sequence[str]) -> str:
    """White space and the kind of list mark do not count, since editors and git change them unasked."""
    items = [f"- {_unmarked(line)}" for line in lines if line.strip()]
    return short_hash(*" ".join(items).split(), length=_SEAL_CHARS)


@cache
def _labels() -> dict[str, Label]:
    written = {say(language, label, text=""): label for label in Label for language in LANGUAGES}
    return {re.split(_COLON, text)[0].lower(): label for text, label in written.items()}
