"""Our marked block in a file that is otherwise the user's."""

import re
from pathlib import Path

from automemory.home.files import BOM, in_style_of
from automemory.versions import refuse_newer_marks

BEGIN = "<!-- automemory:begin -->"
END = "<!-- automemory:end -->"
_VERSION = 1
MARKER_START = "<!-- automemory:"  # of every marker of ours; in some, a version follows
VERSION_LINE = f"{MARKER_START}{_VERSION} -->"

# A block starts at the last BEGIN before an END, so that a marker left unpaired never claims the user's text.
_BLOCK = re.compile(
    rf"(?ms)(?:^|(?<=\A{BOM})){BEGIN}[ \t\r]*\n"
    rf"(?P<content>(?:(?!^{BEGIN}).)*?)"  # no further BEGIN
    rf"^{END}"
)
# What stays above a new block. Each part is optional.
_TOP_OF_FILE = (
    rf"(?s){BOM}?"
    r"(?:---\r?\n.{0,5000}?\n---\r?\n)?"  # front matter
    r"(?:\s{0,20}# [^\n]*(?:\n|\Z))?"  # the title
)
_DREAMED = r"(?s)<!-- openclaw:dreaming:\w+:start -->.*?(?:<!-- openclaw:dreaming:\w+:end -->|\Z)"
_LEADING_LINE_END = r"\A\r?\n"
_TRAILING_BLANK_LINE = r"(?<=\n)\r?\n\Z"


def refuse_newer_text(path: Path, text: str) -> None:
    """Raise AutomemoryError if a later release wrote a block or a heading of messages in this text."""
    refuse_newer_marks(path, text, MARKER_START, _VERSION)


def read_block(text: str) -> str:
    """What is between the markers, with LF line ends; empty if the file has no block."""
    match = _BLOCK.search(text)
    if not match:
        return ""
    return match["content"].replace("\r\n", "\n").replace(VERSION_LINE + "\n", "")


def block_lines(text: str) -> range:
    """The numbers of the block's lines, from 0."""
    if BEGIN not in text:  # most files have no block, and this test is much faster than the pattern
        return range(0)
    match = _BLOCK.search(text)
    if not match:
        return range(0)
    first = text.count("\n", 0, match.start())
    last = text.count("\n", 0, match.end())
    return range(first, last + 1)


def dreamed_lines(text: str) -> set[int]:
    """The numbers of the lines, from 0, that OpenClaw's dreaming has put between markers of its own."""
    numbers: set[int] = set()
    for match in re.finditer(_DREAMED, text):
        numbers.update(range(text.count("\n", 0, match.start()), text.count("\n", 0, match.end()) + 1))
    return numbers


def with_block(text: str, content: str) -> str:
    """Replace the block, or put it under the title: the host cuts the middle out of a long file."""
    block = f"{BEGIN}\n{VERSION_LINE}\n{content.strip()}\n{END}"
    if match := _BLOCK.search(text):
        return text[: match.start()] + in_style_of(text, block) + text[match.end() :]
    top = re.match(_TOP_OF_FILE, text)
    above = top[0] if top else ""
    below = text[len(above) :]
    text_follows = bool(below[:1].strip())
    gap_below = "\n\n" if text_follows else "\n"
    return above + in_style_of(text, _gap_after(above) + block + gap_below) + below


def without_block(text: str) -> str:
    """Remove the block, and the blank line that set it apart."""
    match = _BLOCK.search(text)
    if not match:
        return text
    above = text[: match.start()]
    below = re.sub(_LEADING_LINE_END, "", text[match.end() :])
    if above.strip(BOM):
        return re.sub(_TRAILING_BLANK_LINE, "", above) + below
    return above + re.sub(_LEADING_LINE_END, "", below)


def _gap_after(above: str) -> str:
    """The line ends that put a blank line between this text and the block."""
    if not above.strip(BOM):
        return ""
    if above.endswith("\n"):
        return "\n"
    return "\n\n"
