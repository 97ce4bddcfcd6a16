"""Removes secrets from a whole memory file. Our own keys and ids look like secrets, and must survive."""

import re

from automemory.text.secrets import redact

_OURS = re.compile(
    r"(?m)(^- Keys:(?: [0-9a-f]{12})+\r?$|^- Session: [\w:.-]{1,80}\r?$|<!-- automemory:[^>\n]{0,700}-->)"
)


def redact_file(text: str) -> str:
    parts = _OURS.split(text)
    parts[::2] = map(redact, parts[::2])
    return "".join(parts)
