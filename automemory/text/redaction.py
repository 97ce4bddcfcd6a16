"""Removes secrets from a whole memory file. Our own keys and ids look like secrets, and must survive."""

import re

from automemory.text.secrets import redact

_KEYS_FIELD = r"^- Keys:(?: [0-9a-f]{12})+\r?$"
_SESSION_FIELD = r"^- Session: [\w:.-]{1,80}\r?$"
_MARKER = r"<!-- automemory:[^>\n]{0,700}-->"
_OURS = re.compile(f"{_KEYS_FIELD}|{_SESSION_FIELD}|{_MARKER}", re.MULTILINE)


def redact_file(text: str) -> str:
    """Redact everything between our own fields and markers."""
    parts = []
    position = 0
    for ours in _OURS.finditer(text):
        parts += [redact(text[position : ours.start()]), ours[0]]
        position = ours.end()
    parts.append(redact(text[position:]))
    return "".join(parts)
