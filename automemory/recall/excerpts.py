"""Cuts a long text down to the sentences that the query is about."""

import re

from automemory.recall.query import Query
from automemory.recall.relevance import how_telling
from automemory.text.plain import clip
from automemory.text.terms import terms

_GAP = " … "
_NEXT_SENTENCE_SHARE = 0.5  # An answer often follows the sentence that names its subject.
_PREVIOUS_SENTENCE_SHARE = 0.2
# A sentence of up to 200 characters. A longer one is cut at a space or a comma or, failing that, anywhere.
_SENTENCE = r"(?s).{1,200}?(?:[.!?;]\s|[。！？；\n]|$)|.{1,200}[\s,，]|.{1,200}"


def excerpt(text: str, query: Query, max_chars: int) -> str:
    """The text if it fits. Else its best sentences in their order or, if no word of the query is in it, its start."""
    if len(text) <= max_chars:
        return text
    sentences = re.findall(_SENTENCE, text)
    worth = _worth_of_each(sentences, query)
    chosen: set[int] = set()
    room = max_chars
    for position in sorted(range(len(sentences)), key=lambda position: -worth[position]):
        needed = len(sentences[position]) + len(_GAP)
        if worth[position] and needed <= room:
            chosen.add(position)
            room -= needed
    if not chosen:
        return clip(text, max_chars)
    return _joined(sentences, chosen)


def _worth_of_each(sentences: list[str], query: Query) -> list[float]:
    """A word of the query counts for less the more sentences hold it."""
    matched = [query.terms.keys() & terms(sentence) for sentence in sentences]
    own = []
    for found in matched:
        shares = [how_telling(term, query.terms[term]) / sum(term in other for other in matched) for term in found]
        own.append(sum(shares))
    before = [0.0, *own[:-1]]
    after = [*own[1:], 0.0]
    return [
        here + _NEXT_SENTENCE_SHARE * previous + _PREVIOUS_SENTENCE_SHARE * following
        for here, previous, following in zip(own, before, after, strict=True)
    ]


def _joined(sentences: list[str], chosen: set[int]) -> str:
    text = ""
    for position in sorted(chosen):
        if position > 0 and position - 1 not in chosen:
            text = text.rstrip() + _GAP
        text += sentences[position]
    return text.strip()
