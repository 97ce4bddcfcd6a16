"""Takes the plain sentences out of a message, whose Markdown was folded onto one line."""

import re

from automemory.text.sentences import sentences

# What is no prose, and ends the sentence before it.
_BREAK = re.compile(
    r"```.*?(?:```|$)"  # a code block
    r"|(?<!\S)\| .* \|(?!\S)"  # a table
    r"|(?<!\S)(?:#{1,6}|[-*•>]|---+|\d\.)\s"  # the mark of a heading, an item, a quotation or a rule
    r"|\*\*\w[.)]\*\*"  # the label of an option
    r"|(?<=[.!?])\*\*"  # the end of a sentence in bold
    r"|[\u2190-\u21ff\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]+(?<![→←])"  # emoji
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
# The start of an address or a path, whose last part says what it is.
_WAY_TO_NAME = re.compile(r"https?://(?:[\w.:@%-]+/)*(?=\w)|\b[A-Z]:\\(?:[\w.-]+\\)+(?=\w)")
_CLUTTER = re.compile(r"\*\*|`|\[[ x]\] |\?\w+=\S+")  # emphasis, a tick box, the query of an address
_CLAUSE_END = re.compile(r"[,;:] |[，；：、]")
_MIN_SHARE_KEPT = 0.6  # A cut at the end of a clause or a word may cost the rest.
_ELLIPSIS = "…"
_LOOSE_ENDS = " ,;:，；：、.。"


def plain_sentences(message: str) -> list[str]:
    """The sentences of a message, without tables, code, emoji and other markup."""
    shortened = _WAY_TO_NAME.sub("", _LINK.sub(r"\1", message))
    lines = _CLUTTER.sub("", _BREAK.sub("\n", shortened))
    return [sentence for sentence in sentences(lines) if any(map(str.isalnum, sentence))]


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
