"""Splits a message into the sentences that its writer is saying, as opposed to quoting or pasting."""

import re

_SENTENCE_END = re.compile(
    r"(?<=[。！？；.!?])(?:"  # This one test rules out most places.
    r"(?<=[。！？；])(?![”」』）。！？])\s*"  # a Chinese stop, unless a closing mark or another stop follows
    r"|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!\bMr\.)(?<!\bDr\.)"  # a stop that ends no abbreviation
    r"(?<!\bMs\.)(?<!\bMrs\.)(?<!\bProf\.)(?<!\bSt\.)\s+)"
)
_QUOTATION = re.compile(
    r"“[^“”\n]{1,400}”|\"[^\"\n]{1,400}\"|「[^「」\n]{1,400}」"
    r"|`[^`\n]{1,400}`"  # a code span
    r"|(?<!\w)'[^'\n]{12,400}'(?!\w)"  # single quotes, where they cannot be apostrophes
)
_LIST_MARK = re.compile(r"^(?:[-*•]|\d{1,2}[.)、])\s+")
_BEFORE_NEXT_ITEM = re.compile(r",? (?=[2-9][.)、] )")
_FENCES = ("```", "~~~")
_FENCES_OF_A_WHOLE_BLOCK = 2
_STARTS_OF_OTHER_BLOCKS = ("# ", "##", "|", ">", "---")


def sentences(text: str) -> list[str]:
    """The sentences of the prose. A quotation stays within one, whatever it holds."""
    found = []
    for line in _prose_lines(text):
        start = 0
        for stop in _SENTENCE_END.finditer(masked(line)):
            found.append(line[start : stop.end()].strip())
            start = stop.end()
        found.append(line[start:].strip())
    return [sentence for sentence in found if sentence]


def masked(line: str) -> str:
    """The line with each quotation and code span blotted out, so that it can be cut anywhere but inside them."""
    return _QUOTATION.sub(lambda quotation: "x" * len(quotation[0]), line)


def unquoted(sentence: str) -> str:
    """The sentence with each quotation and code span replaced by a pair of quotes."""
    return _QUOTATION.sub(' "" ', sentence)


def _prose_lines(text: str) -> list[str]:
    """The lines outside code fences, headings, tables and block quotes, without list marks and bold."""
    lines = []
    in_code = False
    for line in map(str.strip, text.split("\n")):
        if line.startswith(_FENCES):
            if line.count("```") != _FENCES_OF_A_WHOLE_BLOCK:
                in_code = not in_code
        elif line and not in_code and not line.startswith(_STARTS_OF_OTHER_BLOCKS):
            lines += [_LIST_MARK.sub("", item).replace("**", "") for item in _items(line)]
    return lines


def _items(line: str) -> list[str]:
    """People answer numbered questions on one line: "1. yes 2. the blue one"."""
    if line.startswith(("1.", "1)", "1、")):
        return _BEFORE_NEXT_ITEM.split(line)
    return [line]
