"""Takes the plain sentences out of a message, whose Markdown was folded onto one line."""

import re
from collections.abc import Iterator
from itertools import pairwise

from automemory.text.sentences import sentences

# What is no prose, and ends the sentence before it.
_BREAK = re.compile(
    r"(```.*?(?:```|$)"  # a code block
    r"|(?<!\S)\| .* \|(?!\S)"  # a table
    r"|(?<!\S)(?:#{1,6}|[-*•>]|---+|\d\.)\s"  # the mark of a heading, an item, a quotation or a rule
    r"|\*\*\w[.)]\*\*"  # the label of an option
    r"|(?<=[.!?])\*\*"  # the end of a sentence in bold
    r"|[\u2190-\u21ff\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]+(?<![→←]))"  # emoji
)
_MAX_MARK_CHARS = 7  # A longer break is a table or code.
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
# The start of an address or a path, whose last part says what it is.
_WAY_TO_NAME = re.compile(r"https?://(?:[\w.:@%-]+/)*(?=\w)|\b[A-Z]:\\(?:[\w.-]+\\)+(?=\w)")
# An address that ends in an id, of which only the host says anything.
_WAY_TO_ID = re.compile(r"https?://([\w.-]+)/(?:[\w.-]+/)*(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}")
_CLUTTER = re.compile(r"\*\*|`|\[[ x]\] |\?\w+=\S+")  # emphasis, a tick box, the query of an address
_CLAUSE_END = re.compile(r"[,;:] |[，；：、]")
_MIN_SHARE_KEPT = 0.6  # A cut at the end of a clause or a word may cost the rest.
_ELLIPSIS = "…"
_LOOSE_ENDS = " ,;:，；：、.。"


def plain_sentences(message: str) -> list[str]:
    """The sentences of a message, without tables, code, emoji and other markup."""
    return [sentence for _markup, sentence in marked_sentences(message)]


def marked_sentences(message: str) -> Iterator[tuple[str, str]]:
    """Each plain sentence, after the marks that stood right before it, such as that of a heading."""
    shortened = _WAY_TO_NAME.sub("", _WAY_TO_ID.sub(r"\1\n", _LINK.sub(r"\1", message)))
    marks = ""
    for number, piece in enumerate(_BREAK.split(shortened)):
        if number % 2:  # The pattern has one group, so every other piece is a break.
            marks += piece if len(piece) <= _MAX_MARK_CHARS else ""
            continue
        for sentence in sentences(_CLUTTER.sub("", piece)):
            if any(map(str.isalnum, sentence)):
                yield marks, sentence
                marks = ""


def clauses(sentence: str) -> Iterator[tuple[str, str]]:
    """Each clause, alone and with the rest of the sentence."""
    starts = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence))]
    for start, end in pairwise([*starts, len(sentence)]):
        yield sentence[start:end], sentence[start:]


def fitted(text: str, size: int) -> str:
    """The text in at most `size` bytes, cut after a clause or a word if that is near."""
    if len(text.encode()) <= size:
        return text.rstrip(_LOOSE_ENDS)
    start = text.encode()[: size - len(_ELLIPSIS.encode())].decode(errors="ignore")
    clause_ends = [match.start() for match in _CLAUSE_END.finditer(start)]
    for end in (max(clause_ends, default=0), start.rfind(" ")):
        if end >= len(start) * _MIN_SHARE_KEPT:
            return start[:end].rstrip(_LOOSE_ENDS) + _ELLIPSIS
    return start + _ELLIPSIS
