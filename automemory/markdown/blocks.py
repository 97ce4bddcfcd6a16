"""Our marked block in a file that is otherwise the user's."""

import re

from automemory.home.files import in_style_of

BEGIN, END = "<!-- automemory:begin -->", "<!-- automemory:end -->"
VERSION_LINE = "<!-- automemory:1 -->"
# From the last BEGIN before an END, so that a marker left unpaired never claims the user's text.
_BLOCK = re.compile(rf"(?ms)(?:^|(?<=\A\ufeff)){BEGIN}[ \t\r]*\n((?:(?!^{BEGIN}).)*?)^{END}")


def read_block(text: str) -> str:
    match = _BLOCK.search(text)
    return match[1].replace("\r\n", "\n").replace(VERSION_LINE + "\n", "") if match else ""


def block_lines(text: str) -> range:
    """The numbers of the block's lines, from 0."""
    match = _BLOCK.search(text) if BEGIN in text else None
    return range(text.count("\n", 0, match.start()), text.count("\n", 0, match.end()) + 1) if match else range(0)


def with_block(text: str, content: str) -> str:
    """Replace the block, or put it under the title: the host cuts the middle out of a long file."""
    block = f"{BEGIN}\n{VERSION_LINE}\n{content.strip()}\n{END}"
    if match := _BLOCK.search(text):
        return text[: match.start()] + in_style_of(text, block) + text[match.end() :]
    top = re.match(r"(?s)\ufeff?(?:---\r?\n.{0,5000}?\n---\r?\n)?(?:\s{0,20}# [^\n]*(?:\n|\Z))?", text)
    head, rest = (top[0], text[top.end() :]) if top else ("", text)
    lead = "" if not head.strip("\ufeff") else "\n" if head.endswith("\n") else "\n\n"
    return head + in_style_of(text, lead + block + ("\n\n" if rest[:1].strip() else "\n")) + rest


def without_block(text: str) -> str:
    match = _BLOCK.search(text)
    if not match:
        return text
    head, rest = text[: match.start()], re.sub(r"\A\r?\n", "", text[match.end() :])
    return re.sub(r"(?<=\n)\r?\n\Z", "", head) + rest if head.strip("\ufeff") else head + re.sub(r"\A\r?\n", "", rest)
