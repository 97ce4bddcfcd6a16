"""Refuses a stored file that a later release wrote, before it can be misread or overwritten."""

import re
from pathlib import Path

from automemory.errors import AutomemoryError

_NUMBER = r" ?(\d{1,9})\b"


def refuse_newer(path: Path, stated: object, known: int) -> None:
    """Raise AutomemoryError if the version that a file states is past the known one."""
    if isinstance(stated, int) and stated > known:
        raise AutomemoryError(
            f"{path}: written in version {stated} of its format, and this release knows only version {known}. "
            "It was left untouched. Upgrade automemory."
        )


def refuse_newer_marks(path: Path, text: str, lead: str, known: int, tail: str = "") -> None:
    """Likewise for a file whose text states a version wherever a number stands between `lead` and `tail`."""
    for stated in re.findall(re.escape(lead) + _NUMBER + re.escape(tail), text):
        refuse_newer(path, int(stated), known)
