"""Brings a MEMORY.md under the host's cap, past which the host cuts out its middle unseen."""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

from automemory.home import files
from automemory.markdown import blocks

OVERFLOW = "memory/moved-from-MEMORY.md"
_POINTER = f"Older notes are in {OVERFLOW}.\n"
_POINTER_CHARS = len(_POINTER) + 4  # with room for the blank line before it, and for Windows line ends
_HEAD_SHARE = 0.7  # of the cap; the host keeps about this much of the start

_OLD_DIGEST_TITLE = "周报提炼"  # the heading of Auto Memory's weekly digest
_TITLE_CHARS = 20
_HOST_PROMOTION_MARKER = "openclaw-memory-promotion"

_POINTER_LINE = re.compile(rf"^{re.escape(_POINTER.strip())}\r?\n", re.MULTILINE)
_SECTION_START = re.compile(r"^##? ", re.MULTILINE)
_UNINDENTED_LINE = re.compile(r"^\S", re.MULTILINE)
_OUR_BLOCK_OR_FENCE = re.compile(rf"^{blocks.BEGIN}.*?^{blocks.END}|^```.*?^```", re.MULTILINE | re.DOTALL)


class _Part(NamedTuple):
    start: int  # offsets in the file's text; `end` is excluded
    end: int
    text: str


def split_overflow(text: str, cap: int) -> tuple[str, str]:
    """The text that stays, and the text that moves: Auto Memory's digests first, then what the host would cut."""
    if len(text) <= cap:
        return text, ""
    parts = _split_before(_SECTION_START, text)
    if any(len(part.text) > cap // 2 for part in parts):  # Moving such a section whole would move too much.
        parts = _split_before(_UNINDENTED_LINE, text)
    moving = _choose_parts(parts, cap, excess=len(text) + _POINTER_CHARS - cap)
    kept = "".join(part.text for part in parts if part not in moving)
    moved = "".join(part.text for part in parts if part in moving)
    moved = _POINTER_LINE.sub("", moved)  # that of an earlier move
    if moved and OVERFLOW not in kept:
        kept += files.in_style_of(text, "\n" + _POINTER)
    return kept, moved


def not_yet_moved(moved: str, overflow: str) -> str:
    """The moving text, less the first lines that the file of overflow already ends with, as it does after a crash."""
    stored = "\n" + overflow.replace("\r\n", "\n")
    moving = moved.replace("\r\n", "\n")
    line_ends = accumulate(map(len, files.split_lines(moving)))
    for end in reversed(list(line_ends)):
        if moving[:end].strip() and stored.endswith("\n" + moving[:end]):
            return moving[end:]
    return moved


def _split_before(opening: re.Pattern[str], text: str) -> list[_Part]:
    """Split before the lines that open like this, but never inside a fence or our block."""
    masked = _OUR_BLOCK_OR_FENCE.sub(lambda match: "x" * len(match[0]), text)
    starts = {match.start() for match in opening.finditer(masked)}
    bounds = sorted({0, *starts, len(text)})
    return [_Part(start, end, text[start:end]) for start, end in pairwise(bounds)]


def _choose_parts(parts: list[_Part], cap: int, excess: int) -> set[_Part]:
    """Choose parts until `excess` characters are gone. The first part of the file always stays."""
    movable = [part for part in parts[1:] if not _must_stay(part)]
    movable.sort(key=lambda part: _moving_order(part, cap))
    chosen = set()
    for part in movable:
        if excess <= 0:
            break
        chosen.add(part)
        excess -= len(part.text)
    return chosen


def _must_stay(part: _Part) -> bool:
    """We and the host each look for our own marked text in this file."""
    return blocks.BEGIN in part.text or _HOST_PROMOTION_MARKER in part.text


def _moving_order(part: _Part, cap: int) -> tuple[bool, bool]:
    """False sorts first, so old digests move before other parts, and the start that the host keeps moves last."""
    is_old_digest = _OLD_DIGEST_TITLE in part.text[:_TITLE_CHARS]
    host_keeps_it = part.end < cap * _HEAD_SHARE
    return not is_old_digest, host_keeps_it
