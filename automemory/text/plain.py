"""Keeps remembered text plain: no control characters, no markup that could act, a bounded length."""

import re

# Terminal escape sequences, then control characters, direction overrides, a stray BOM and lone surrogates.
_CONTROL = (
    r"\x1b\[[0-?]{0,32}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def printable(text: str) -> str:
    """The text with `\\n` line ends and nothing that a terminal would act on."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_CONTROL, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 0) -> str:
    line = " ".join(printable(text).split())
    return clip(line, limit) if limit else line


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def title_of(text: str) -> str:
    return one_line(text.strip().partition("\n")[0][:400], 80)


def escape(text: str) -> str:
    """Stop one line from opening or closing an HTML comment, and with it one of our markers."""
    return re.sub(r"(?<=<)(?=\\*!--)|(?<=--)(?=\\*>)", r"\\", text) if "--" in text else text


def unescape(text: str) -> str:
    return re.sub(r"(?<=<)\\(?=\\*!--)|(?<=--)\\(?=\\*>)", "", text) if "--" in text else text


def escape_for_prompt(text: str, limit: int) -> str:
    """One line for a prompt, in which nothing can open or close a tag."""
    line = one_line(text, limit)
    return re.sub(r"[<＜](?=\s*/?\s*[^\W\d]|!--)", "‹", line) if "<" in line or "＜" in line else line


def short_hash(*parts: str, length: int = 12) -> str:
    from hashlib import blake2b

    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=length // 2).hexdigest()
