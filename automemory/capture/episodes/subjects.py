"""Splits a sitting at the requests that change its subject. The cues are in `text/data/episodes.txt`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from automemory.capture.episodes.prose import marked_sentences
from automemory.index.rows import Row
from automemory.records import Role
from automemory.text.cues import CueFinder, normalised
from automemory.text.dates import now
from automemory.text.lists import groups, words
from automemory.text.terms import is_chinese, is_han, terms
from automemory.text.time_questions import time_question
from automemory.text.wrappers import strip_wrappers

MIN_TERMS = 3  # A sentence with fewer seldom stands on its own.

# Only so much is read, so that a long sitting costs no more than a short one.
_FIRST_EXCHANGES = 12
_LAST_EXCHANGES = 10
_READ_CHARS = 600

_CHINESE_TERM_SHARE = 0.5
_OPENING_SENTENCES = 3  # What comes later in a prompt is detail, or was pasted.
_MIN_WISH_TERMS = 2
_MAX_SHARED = 0.34  # of the terms of a new subject's request, which the exchange before it has too
_NO_REQUEST = frozenset({"poll", "pasted", "follow_up", "self"})


class Sentence(NamedTuple):
    """One sentence of a message."""

    text: str
    onward: str  # with the rest of its message
    cues: set[str]
    terms: set[str]

    @property
    def substance(self) -> float:
        """About how many telling words it has."""
        return substance_of(self.terms)

    @property
    def is_real_question(self) -> bool:
        """Unlike "Anything else?"."""
        return "question" in self.cues and "courtesy" not in self.cues


class Exchange(NamedTuple):
    """A prompt, and the last reply to it. The replies before that one only tell of work under way."""

    prompt: list[Sentence]
    reply: list[Sentence]
    size: int  # of all its messages, in bytes

    @property
    def terms(self) -> set[str]:
        """Those of both sides."""
        return {term for sentence in (*self.prompt, *self.reply) for term in sentence.terms}

    @property
    def asks_back(self) -> bool:
        """Whether the reply waits for an answer."""
        return any(sentence.is_real_question or "option" in sentence.cues for sentence in self.reply)


class Subject(NamedTuple):
    """A request, with its exchange and those that follow it up."""

    request: Sentence
    exchanges: list[Exchange]


def subjects_in(exchanges: Sequence[Exchange]) -> list[Subject]:
    """The subjects in their order. Small talk before the first belongs to none."""
    subjects: list[Subject] = []
    for exchange in exchanges:
        before = subjects[-1].exchanges[-1] if subjects else None
        request = _request_in(exchange.prompt, before)
        if request:
            subjects.append(Subject(request, [exchange]))
        elif subjects:
            subjects[-1].exchanges.append(exchange)
    return subjects or _only_subject(exchanges)


def exchanges_in(messages: Sequence[Row]) -> list[Exchange]:
    """The first and the last exchanges of a sitting."""
    turns = list(_prompts_with_replies(messages))
    del turns[_FIRST_EXCHANGES:-_LAST_EXCHANGES]
    exchanges = []
    for prompt, *replies in turns:
        said = [] if _only_asks_what_went_on(prompt) else _sentences(prompt)
        reply = _sentences(replies[-1]) if replies else []
        size = sum(len(message.text.encode()) for message in (prompt, *replies))
        exchanges.append(Exchange(said, reply, size))
    return exchanges


def cues_in(text: str) -> set[str]:
    """The groups of `episodes.txt` that have a phrase in this text."""
    return _cue_finder().find(normalised(text))


def telling(found: Sequence[str]) -> set[str]:
    """Without bland terms and single characters, which say little in any script."""
    bland = words("bland")
    return {term for term in found if len(term) > 1 and term not in bland}


def substance_of(found: set[str]) -> float:
    """About how many words these terms are. A Chinese word makes more than one term."""
    return sum(_CHINESE_TERM_SHARE if is_han(term) else 1 for term in found)


def _prompts_with_replies(messages: Sequence[Row]) -> Iterator[list[Row]]:
    current: list[Row] = []
    for message in messages:
        if message.origin == Role.USER:
            if current:
                yield current
            current = [message]
        elif current:
            current.append(message)
    if current:
        yield current


def _request_in(prompt: Sequence[Sentence], before: Exchange | None) -> Sentence | None:
    """The sentence that opens a new subject, if the prompt has one. A wish comes before any other."""
    if prompt and "pasted" in prompt[0].cues:
        return None
    if prompt and before and before.asks_back and "follow_up" in prompt[0].cues:
        return None
    recent = before.terms if before else set()
    fresh = [sentence for sentence in prompt[:_OPENING_SENTENCES] if _is_fresh(sentence, recent)]
    wishes = [sentence for sentence in fresh if "wish" in sentence.cues]
    if wishes:
        return wishes[0]
    if before is None or not fresh:
        return next(iter(fresh), None)
    if before.asks_back or "follow_up" in prompt[0].cues:
        return None
    whole = (sentence for sentence in fresh if sentence.substance >= MIN_TERMS)
    return next((sentence for sentence in whole if sentence.cues & {"question", "asking"}), None)


def _is_fresh(sentence: Sentence, recent: set[str]) -> bool:
    if sentence.substance < _MIN_WISH_TERMS or sentence.cues & _NO_REQUEST:
        return False
    return substance_of(sentence.terms & recent) <= sentence.substance * _MAX_SHARED


def _only_subject(exchanges: Sequence[Exchange]) -> list[Subject]:
    """Where nothing reads as a request, the first words of any substance stand for one."""
    for number, exchange in enumerate(exchanges):
        for sentence in exchange.prompt:
            if sentence.terms and "poll" not in sentence.cues:
                return [Subject(sentence, list(exchanges[number:]))]
    return []


def _only_asks_what_went_on(prompt: Row) -> bool:
    question = time_question(prompt.text, now().date())
    return question is not None and not question.subject


def _sentences(message: Row) -> list[Sentence]:
    """Release 1 logged some of the hosts' wrappers, so they are taken off once more."""
    marked = list(marked_sentences(strip_wrappers(message.text)[:_READ_CHARS]))
    texts = [text for _marks, text in marked]
    space = "" if is_chinese("".join(texts[:1])) and message.origin == Role.USER else " "
    return [
        Sentence(text, space.join(texts[number:]), cues_in(text) | cues_in(marks), telling(terms(text)))
        for number, (marks, text) in enumerate(marked)
    ]


@cache
def _cue_finder() -> CueFinder:
    return CueFinder(groups("episodes"))
