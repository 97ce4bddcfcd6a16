"""Takes our message lines out of a daily log's text. Every other line stays as it is."""

import re
from collections.abc import Callable
from datetime import date
from itertools import groupby
from typing import NamedTuple

from automemory.home import files
from automemory.markdown import logs
from automemory.markdown.entries import bare_lines
from automemory.markdown.logs import LogLine

_CLOSED_FENCE = re.compile(r"^(?P<fence>```|~~~).*?^(?P=fence)", re.MULTILINE | re.DOTALL)
_NO_HEADING = -1


class Separated(NamedTuple):
    """A daily log, taken apart."""

    rest: str  # what stays in the log
    blocks: str  # what is to be added to the file of messages
    messages: list[LogLine]  # those that leave the log


def separate(text: str, day: date, read_stored: Callable[[], str] = str) -> Separated:
    """Lines and headings move as they are written, with their hand edits.

    `read_stored` gives what the day's files of messages hold. A line that is there already only leaves the log.
    One that is there in other words stays, since either wording may be an edit.
    """
    lines = bare_lines(text)
    ours = _our_messages(lines, day)
    if not ours:
        return Separated(text, "", [])
    stored_lines = set(bare_lines(read_stored()))
    stored_keys = {message.key for message in logs.parse_log(stored_lines, day)}
    new = [message for message in ours if message.key not in stored_keys]
    leaving = [message for message in ours if message.key not in stored_keys or lines[message.number] in stored_lines]
    headings = _heading_above_each(lines)

    blocks = []
    for heading, group in groupby(new, lambda message: headings[message.number]):
        block = list(group)
        title = logs.heading(block) if heading == _NO_HEADING else lines[heading]
        blocks.append("\n".join([title, "", *(lines[message.number] for message in block)]) + "\n")

    dropped = {message.number for message in leaving}
    needed_headings = {headings[message.number] for message in ours if message.number not in dropped}
    for heading in {headings[number] for number in dropped} - needed_headings - {_NO_HEADING}:
        dropped |= _with_its_blank_lines(heading, lines)
    return Separated(_without_lines(text, dropped), "\n".join(blocks), leaving)


def _our_messages(lines: list[str], day: date) -> list[LogLine]:
    """Not Auto Memory's, and not one that the user quotes in a fence."""
    messages = [message for message in logs.parse_log(lines, day) if message.session is not None]
    text = "\n".join(lines)
    quoted: set[int] = set()
    for fence in _CLOSED_FENCE.finditer(text):
        first = text.count("\n", 0, fence.start())
        quoted.update(range(first, first + fence[0].count("\n")))
    return [message for message in messages if message.number not in quoted]


def _heading_above_each(lines: list[str]) -> list[int]:
    """For each line, the number of the last heading of ours."""
    above = []
    heading = _NO_HEADING
    for number, line in enumerate(lines):
        if logs.is_heading(line):
            heading = number
        above.append(heading)
    return above


def _with_its_blank_lines(heading: int, lines: list[str]) -> set[int]:
    """We wrote an empty line on either side of a heading."""
    neighbours = [number for number in (heading - 1, heading + 1) if 0 <= number < len(lines)]
    return {heading, *(number for number in neighbours if not lines[number])}


def _without_lines(text: str, dropped: set[int]) -> str:
    bom, body = files.split_bom(text)
    lines = files.split_lines(body)
    return bom + "".join(line for number, line in enumerate(lines) if number not in dropped)
