"""A receipt is one line of what `why` answers."""

from enum import StrEnum
from typing import NamedTuple

MAX_SHOWN = 5  # of each sort of receipt
MAX_QUOTED_CHARS = 300


class About(StrEnum):
    """What a receipt explains."""

    RECORD = "record"
    SUGGESTION = "suggestion"
    SOURCE = "source"  # a message that an entry came from
    INJECTION = "injection"
    TURN = "turn"
    TRIAL = "trial"  # a text that nobody has said


class Receipt(NamedTuple):
    """One thing that happened to a text, or would happen to it."""

    about: str  # a value of `About`
    verdict: str
    rule: str = ""
    text: str = ""
    id: str | None = None
    place: str | None = None
    time: str | None = None
    session: str | None = None
