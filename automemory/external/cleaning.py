"""Cleans what goes to another server, and what comes back from it."""

from automemory.text.plain import clip, printable
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

MAX_QUERY_CHARS = 2048
MAX_TEXT_CHARS = 8192
# Cleaning takes time, so a text is cut before it too. These leave room for what cleaning takes out.
_MAX_RAW_QUERY_CHARS = 20_000
_MAX_RAW_TEXT_CHARS = 2 * MAX_TEXT_CHARS
_UTF16_UNIT_BYTES = 2


def clean_query(query: str) -> str:
    """The query without secrets or recalled memory, and short enough for every server."""
    text = printable(query[:_MAX_RAW_QUERY_CHARS])
    return within_units(redact(strip_injected(text)), MAX_QUERY_CHARS)


def within_units(text: str, most: int) -> str:
    """The start of a text. TencentDB counts UTF-16 units, of which an emoji has two."""
    units = text.encode("utf-16-le")[: most * _UTF16_UNIT_BYTES]
    return units.decode("utf-16-le", errors="ignore")


def clean_answer(content: str) -> str:
    """A server's text without secrets, recalled memory or control characters."""
    text = strip_injected(content[:_MAX_RAW_TEXT_CHARS])
    text = redact(printable(text))
    return clip(text.strip(), MAX_TEXT_CHARS)
