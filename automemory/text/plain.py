"""Keeps remembered text plain: no control characters, no markup that could act, a bounded length."""

import re
from functools import cache

TYPE_CHECKING = False  # Hooks import this module, and even `typing` costs them time.
if TYPE_CHECKING:
    from hashlib import blake2b

_CONTROL = (
    r"\x1b\[[0-?]{0,32}[ -/]{0,4}[@-~]"  # a terminal's sequence for colours or the cursor
    r"|\x1b\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)"  # a terminal's sequence for a title or a link
    # Control characters, direction overrides, a stray BOM and lone surrogates.
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
# The place inside `<!--` or `-->` where a backslash goes. Backslashes that are there already get one more.
_INSIDE_COMMENT_MARK = r"(?<=<)(?=\\*!--)|(?<=--)(?=\\*>)"
_BACKSLASH_IN_COMMENT_MARK = r"(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>)"
# An angle bracket, also a full-width one, that starts a tag or a comment.
_TAG_START = r"[<＜](?=\s*/?\s*[^\W\d]|!--)"
_BYTES_PER_UTF16_UNIT = 2
_TITLE_CHARS = 80
_TITLE_SOURCE_CHARS = 400  # Only this much of a long first line is cleaned, to save time.


def printable(text: str) -> str:
    r"""The text with `\n` line ends and nothing that a terminal would act on."""
    if text.replace("\n", "").isprintable():
        return text
    with_plain_line_ends = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROL, "", with_plain_line_ends)


def one_line(text: str, limit: int = 0) -> str:
    """The printable text with single spaces and no line ends. It is clipped to `limit`, unless that is 0."""
    line = " ".join(printable(text).split())
    if limit:
        return clip(line, limit)
    return line


def clip(text: str, limit: int) -> str:
    """At most `limit` characters of the text, ending in an ellipsis if it was longer."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"


def utf16_length(text: str) -> int:
    """The length as JavaScript counts it, and so as OpenClaw's limits do: an emoji counts twice."""
    return len(text.encode("utf-16-le", "surrogatepass")) // _BYTES_PER_UTF16_UNIT


def title_of(text: str) -> str:
    """The text's first line, cut to the length of a title."""
    first_line = text.strip().partition("\n")[0]
    return one_line(first_line[:_TITLE_SOURCE_CHARS], _TITLE_CHARS)


def escape(text: str) -> str:
    """Stop one line from opening or closing an HTML comment, and with it one of our markers."""
    if "--" not in text:
        return text
    return re.sub(_INSIDE_COMMENT_MARK, r"\\", text)


def unescape(text: str) -> str:
    """The text as it was before `escape`."""
    if "--" not in text:
        return text
    return re.sub(_BACKSLASH_IN_COMMENT_MARK, "", text)


def escape_for_prompt(text: str, limit: int) -> str:
    """One line for a prompt, in which nothing can open or close a tag."""
    line = one_line(text, limit)
    if "<" not in line and "＜" not in line:
        return line
    return re.sub(_TAG_START, "‹", line)


def short_hash(*parts: str, length: int = 12) -> str:
    """A hash of the parts in `length` hex digits. Keys and ids are made of it, so it must never change."""
    joined = "\0".join(parts).encode("utf-8", "surrogatepass")
    return _blake2b()(joined, digest_size=length // 2).hexdigest()


@cache
def _blake2b() -> "type[blake2b]":
    """hashlib is too slow to load for a hook that hashes nothing, and an import in each call costs more than a hash."""
    from hashlib import blake2b

    return blake2b
