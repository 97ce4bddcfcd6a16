"""A seal is a hash of an entry as capture left it. It tells whether anybody has edited the entry since."""

from automemory.home.files import BOM, in_style_of
from automemory.text.plain import short_hash

_LABEL = "- Seal:"
_NEXT_LABEL = "- Format:"  # The seal stands before the last field.
_HASH_CHARS = 8


def sealed(lines: list[str]) -> list[str]:
    """The lines of one of our entries, with a new seal."""
    others = [line for line in lines if not line.startswith(_LABEL)]
    position = max(number for number, line in enumerate(others) if line.startswith(_NEXT_LABEL))
    seal = in_style_of(others[0], _seal_of(others) + "\n")
    return [*others[:position], seal, *others[position:]]


def is_sealed(lines: list[str]) -> bool:
    """Whether an entry's lines have a seal that fits them."""
    others = [line for line in lines if not line.startswith(_LABEL)]
    seals = [line.strip() for line in lines if line.startswith(_LABEL)]
    return seals == [_seal_of(others)]


def _seal_of(lines: list[str]) -> str:
    """White space does not count, since editors and git change it unasked."""
    words = "".join(lines).lstrip(BOM).split()
    return f"{_LABEL} {short_hash(*words, length=_HASH_CHARS)}"
