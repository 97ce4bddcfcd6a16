"""Finds what came of a request. No result is better than that of another request."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from automemory.capture.episodes.subjects import MIN_TERMS, Exchange, Sentence, Subject, substance_of

_NEXT_SUBJECTS = 2  # A result may be reported after the talk has moved on.
_LEAD_SENTENCES = 2
_FADING_OF_REPLIES = 0.85  # for each reply between it and the request
_FADING_OF_SENTENCES = 0.6  # A reply leads with its point.
_DONE_WEIGHT = 2.5
_ON_TOPIC_WEIGHT = 0.5  # for each term that a statement shares with the request
_MAX_SHARED_TERMS = 3
_SHARED_WITHIN_SUBJECT = 1  # for a report that is no direct reply
_SHARED_AFTER_SUBJECT = 2
_NO_RESULT = frozenset({"filler", "question", "obstacle"})


class Result(NamedTuple):
    """A statement of the agent's. Its text is empty if there is none."""

    score: float
    text: str
    is_done: bool  # It reports success, and does not just answer.


def result_of(subjects: Sequence[Subject]) -> Result:
    """What came of the first of these subjects: a report of success with it, or else the answer to its request."""
    (request, own), *later = subjects
    exchanges = [*own, *(exchange for subject in later[:_NEXT_SUBJECTS] for exchange in subject.exchanges)]
    direct = _direct_replies(own)
    answering = next((number for number in range(direct) if _answers(own[number])), None)
    best = Result(0, "", is_done=False)
    for earlier, exchange in enumerate(exchanges):
        needed = _SHARED_WITHIN_SUBJECT if earlier < len(own) else _SHARED_AFTER_SUBJECT
        is_first_word = earlier == answering
        for place, (sentence, is_done) in enumerate(_statements(exchange)):
            shared = min(substance_of(sentence.terms & request.terms), _MAX_SHARED_TERMS)
            is_report = is_done and (earlier < direct or shared >= needed)
            is_answer = is_first_word and "item" not in sentence.cues and (shared > 0 or not place)
            if is_report or is_answer:
                fading = _FADING_OF_REPLIES**earlier * _FADING_OF_SENTENCES**place
                score = _weight(sentence, shared, is_done) * fading
                best = max(best, Result(score, sentence.text, is_done))
    return best


def _weight(sentence: Sentence, shared_terms: float, is_done: bool) -> float:
    """A statement weighs more if it reports success, is about the request, and has words enough to stand alone."""
    success = _DONE_WEIGHT if is_done else 1
    on_topic = 1 + _ON_TOPIC_WEIGHT * shared_terms
    completeness = min(1, sentence.substance / MIN_TERMS) ** 2
    return success * on_topic * completeness


def _direct_replies(exchanges: Sequence[Exchange]) -> int:
    """How many replies are surely about the request: those until it is done, or the owner says something new."""
    for count, (before, exchange) in enumerate(pairwise(exchanges), 1):
        if before.asks_back or any(one.cues & {"poll", "follow_up"} for one in exchange.prompt[:1]):
            continue
        is_done = any(is_done for _sentence, is_done in _statements(before))
        if is_done or any(one.substance >= MIN_TERMS for one in exchange.prompt):
            return count
    return len(exchanges)


def _statements(exchange: Exchange) -> Iterator[tuple[Sentence, bool]]:
    """A reply's statements, each with whether it reports success. A bare "Done!" speaks for the one after it."""
    follows_done = False
    for sentence in exchange.reply:
        is_done = "done" in sentence.cues
        is_bare = sentence.substance <= 1
        is_title = "heading" in sentence.cues
        if (is_done or not (is_bare or is_title)) and sentence.cues.isdisjoint(_NO_RESULT):
            yield sentence, is_done or (follows_done and "item" not in sentence.cues)
        follows_done = is_bare and (is_done or follows_done)


def _answers(exchange: Exchange) -> bool:
    """A reply that starts by asking back, or by saying that it is held up, is no answer."""
    lead = exchange.reply[:_LEAD_SENTENCES]
    return bool(lead) and not any(one.cues & {"obstacle", "open"} or one.is_real_question for one in lead)
