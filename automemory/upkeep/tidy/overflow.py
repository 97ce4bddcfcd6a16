"""Brings a MEMORY.md under the host's cap, past which the host cuts out its middle unseen."""

import re
from itertools import pairwise

from automemory.home import files
from automemory.markdown import blocks

OVERFLOW = "memory/moved-from-MEMORY.md"
_POINTER = f"Older notes are in {OVERFLOW}.\n"
_HEAD_SHARE = 0.7  # of the cap; the host keeps about this much of the start


def split_overflow(text: str, cap: int) -> tuple[str, str]:
    """The text that stays, and the text that moves: Auto Memory's digests first, then what the host would cut."""
    if len(text) <= cap:
        return text, ""
    parts = _parts(text, r"##? ")
    if max(map(len, parts)) > cap // 2:
        parts = _parts(text, r"\S")
    starts = [0]
    for part in parts:
        starts.append(starts[-1] + len(part))
    movable = [
        at
        for at, part in enumerate(parts)
        if at and blocks.BEGIN not in part and "openclaw-memory-promotion" not in part
    ]
    movable.sort(key=lambda at: ("周报提炼" not in parts[at][:20], starts[at + 1] < cap * _HEAD_SHARE))
    moved: set[int] = set()
    excess = len(text) + len(_POINTER) + 4 - cap
    for at in movable:
        if excess > 0:
            moved.add(at)
            excess -= len(parts[at])
    kept = "".join(part for at, part in enumerate(parts) if at not in moved)
    if moved and OVERFLOW not in kept:
        kept += files.in_style_of(text, "\n" + _POINTER)
    return kept, "".join(parts[at] for at in sorted(moved))


def _parts(text: str, opening: str) -> list[str]:
    """Split before lines that open like this, but never inside a fence or our block."""
    whole = rf"(?ms)^{blocks.BEGIN}.*?^{blocks.END}|^```.*?^```"
    masked = re.sub(whole, lambda match: "x" * len(match[0]), text)
    cuts = sorted({0, len(text), *(match.start() for match in re.finditer(rf"(?m)^{opening}", masked))})
    return [text[start:end] for start, end in pairwise(cuts)]
