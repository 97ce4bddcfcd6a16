"""Removes secrets from a whole memory file. Our own keys and ids look like secrets, and must survive."""

import re
from collections.abc import Callable

from automemory.text.secrets import redact, redact_certain

_KEYS_FIELD = r"^- Keys:(?: [0-9a-f]{12})+\r?$"
_SESSION_FIELD = r"^- Session: [\w:.-]{1,80}\r?$"
_MARKER = r"<!-- automemory:[^>\n]{0,700}-->"
_MESSAGE_KEY = r"<!-- [0-9a-f]{12} -->\r?$"
_OURS = re.compile(f"{_KEYS_FIELD}|{_SESSION_FIELD}|{_MARKER}|{_MESSAGE_KEY}", re.MULTILINE)


def redact_file(text: str) -> str:
    """Redact everything between our own fields and markers."""
    return _between_ours(text, redact)


def redact_file_for_good(text: str) -> str:
    """Redact only what is surely a secret, since no copy of the file is kept."""
    return _between_ours(text, redact_certain)


def _between_ours(text: str, clean: Callable[[str], str]) -> str:
    parts = []
    position = 0
    for ours in _OURS.finditer(text):
        parts += [clean(text[position : ours.start()]), ours[0]]
        position = ours.end()
    parts.append(clean(text[position:]))
    return "".join(parts)
