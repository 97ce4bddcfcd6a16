"""Reads and writes the episodes in a daily log: a few lines for each conversation."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import NamedTuple

from automemory.home import files
from automemory.markdown.entries import bare_lines
from automemory.text.plain import escape, escape_for_prompt, short_hash, unescape

ID_PREFIX = "episode-"
MAX_LINE_CHARS = 400
_MARK = "<!-- ep1 "  # with the version of the format
_SEAL_CHARS = 4
_BY_MODEL = " model"
# `- 21:40 What was wanted <!-- ep1 log-988ad4cabe8a 3f2a -->`. The id is that of the first message.
_HEAD = re.compile(
    rf"(?P<before>.*){_MARK}log-(?P<key>[0-9a-f]{{12}}) (?P<seal>[0-9a-f]*)(?P<model>{_BY_MODEL})? -->(?P<after>.*)"
)
_OPENING = re.compile(r"\s*(?:[-*+] +)?(?:(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d) )?")
_LIST_MARK = re.compile(r"^\s*(?:[-*+] +)?")


class Episode(NamedTuple):
    """An episode as it stands in a file."""

    start: int  # line numbers from 0; `end` is excluded
    end: int
    key: str  # of the first message
    clock: time
    parts: tuple[str, ...]  # a text for each line: what was wanted, and then the others with their labels
    is_untouched: bool  # nobody has edited it since we wrote it
    by_model: bool

    @property
    def id(self) -> str:
        """The id of its record."""
        return ID_PREFIX + self.key


def render_episode(key: str, start: datetime, parts: Sequence[str], by_model: bool = False) -> str:
    """The lines of an episode. A host loads the daily log, so nothing in them may act as a tag or a marker."""
    wanted, *others = (escape(escape_for_prompt(part, MAX_LINE_CHARS)) for part in parts)
    lines = [f"- {start:%H:%M} {wanted}", *(f"  - {other}" for other in others)]
    lines[0] += f" {_MARK}log-{key} {_seal_of(lines)}{_BY_MODEL if by_model else ''} -->"
    return "\n".join(lines) + "\n"


def parse_episodes(lines: Sequence[str]) -> Iterator[Episode]:
    """Each line that has our marker, with the indented lines right under it."""
    for start, line in enumerate(lines):
        head = _HEAD.fullmatch(line) if _MARK in line else None
        if head is None:
            continue
        end = start + 1
        while end < len(lines) and _continues_an_episode(lines[end]):
            end += 1
        yield _episode(head, start, lines[start + 1 : end])


def episodes_in(text: str) -> list[Episode]:
    """The episodes in a file's text."""
    if _MARK not in text:
        return []
    return list(parse_episodes(bare_lines(text)))


def with_episode_replaced(text: str, episode: Episode, rendered: str) -> str:
    """The file's text with other lines in the place of one of its episodes."""
    bom = files.BOM if text.startswith(files.BOM) else ""
    lines = files.split_lines(text.removeprefix(files.BOM))
    lines[episode.start : episode.end] = [files.in_style_of(text, rendered)]
    return bom + "".join(lines)


def _continues_an_episode(line: str) -> bool:
    return line.startswith((" ", "\t")) and bool(line.strip()) and _MARK not in line


def _episode(head: re.Match[str], start: int, others: Sequence[str]) -> Episode:
    first = head["before"] + head["after"]
    opening = _OPENING.match(first)
    assert opening  # Each part of the pattern is optional.
    texts = [first[opening.end() :], *(_LIST_MARK.sub("", line) for line in others)]
    return Episode(
        start=start,
        end=start + 1 + len(others),
        key=head["key"],
        clock=time(int(opening["hour"] or 0), int(opening["minute"] or 0)),
        parts=tuple(unescape(text.strip()) for text in texts),
        is_untouched=head["seal"] == _seal_of([first, *others]),
        by_model=bool(head["model"]),
    )


def _seal_of(lines: Sequence[str]) -> str:
    """White space does not count, since editors and git change it unasked."""
    return short_hash(*" ".join(lines).split(), length=_SEAL_CHARS)
