"""Chooses a sitting's own sentences for its episode. The cues are in `text/data/episodes.txt`."""

import re
from collections.abc import Sequence
from functools import cache
from math import log
from typing import NamedTuple

from automemory.capture.episodes.prose import clauses, fitted
from automemory.capture.episodes.results import Result, result_of
from automemory.capture.episodes.sittings import Sitting
from automemory.capture.episodes.subjects import (
    MIN_TERMS,
    Sentence,
    Subject,
    cues_in,
    exchanges_in,
    subjects_in,
    substance_of,
    telling,
)
from automemory.markdown.episodes import BETWEEN_SUBJECTS, Label
from automemory.text.gist import any_phrase
from automemory.text.lists import groups
from automemory.text.terms import is_chinese, terms
from automemory.text.wording import say

# An episode's words grow with its sitting, within these bounds in bytes.
_MIN_SIZE = 170
_MAX_SIZE = 600
_SHARE_OF_SITTING = 0.068
_BYTES_AROUND_MESSAGE = 45  # its time, speaker and key
_MIN_PART_SIZE = 54  # Where there is no more room for each, a part is left out.
_OTHER_SUBJECT_SIZE = 44
_MIN_OTHER_SUBJECT_SIZE = 28
_MAX_OTHER_SUBJECTS = 4

_USUAL_EXCHANGE_SIZE = 150
_MAX_COUNTED_TERMS = 6
_FADING_OF_SUBJECTS = 0.8  # for each subject that came before
_WISH_WEIGHT = 1.6
_ANSWERED_WEIGHT = 1.2
_ACHIEVED_WEIGHT = 1.2
_MIN_GIST_TERMS = 2
_CLOSING_SUBJECTS = 2


class Summary(NamedTuple):
    """What an episode says. Only `wanted` is never empty."""

    wanted: str
    result: str = ""
    open: str = ""
    also: str = ""  # the other subjects

    def parts(self) -> list[str]:
        """A text for each line, with labels in the summary's own language."""
        language = "zh" if any(map(is_chinese, self)) else "en"
        labelled = {Label.RESULT: self.result, Label.ALSO: self.also, Label.OPEN: self.open}
        return [self.wanted, *(say(language, label, text=text) for label, text in labelled.items() if text)]


def summarise_sitting(sitting: Sitting) -> Summary | None:
    """The sitting in its own words, or None if the owner said nothing of substance."""
    subjects = subjects_in(exchanges_in(sitting.messages))
    if not subjects:
        return None
    results = [result_of(subjects[number:]) for number in range(len(subjects))]
    weights = [_weight(subject, result) for subject, result in zip(subjects, results, strict=True)]
    faded = [weight * _FADING_OF_SUBJECTS**number for number, weight in enumerate(weights)]
    first, *later = sorted(range(len(subjects)), key=faded.__getitem__, reverse=True)
    main = subjects[first]
    wanted = _wanted(main)
    left_open = _left_open(subjects, main)
    result = results[first].text if results[first].text not in left_open else ""
    others = [subjects[number] for number in later if _wanted(subjects[number]) not in (left_open, wanted)]
    return _within(_size_of(sitting), Summary(wanted, result, left_open), others, subjects)


def _weight(subject: Subject, result: Result) -> float:
    """A subject weighs more if it was clearly asked for, took much talk, and came to something."""
    talk = log(1 + sum(exchange.size for exchange in subject.exchanges) / _USUAL_EXCHANGE_SIZE)
    weight = talk * log(1 + min(subject.request.substance, _MAX_COUNTED_TERMS))
    if "wish" in subject.request.cues:
        weight *= _WISH_WEIGHT
    if result.text:
        weight *= _ANSWERED_WEIGHT
    if result.is_done:
        weight *= _ACHIEVED_WEIGHT
    return weight


def _wanted(subject: Subject) -> str:
    """The request. One that is too short to stand alone keeps the words before it."""
    if subject.request.substance < MIN_TERMS:
        return subject.exchanges[0].prompt[0].onward
    return _without_lead_in(subject.request.onward, "preamble")


def _left_open(subjects: Sequence[Subject], main: Subject) -> str:
    """What the last exchange leaves to be answered, or else what the last subjects leave unfinished."""
    closing = reversed(subjects[-_CLOSING_SUBJECTS:])
    found = [_unanswered(subjects[-1], main), *(_unfinished(subject, main) for subject in closing)]
    return next((text for text in found if text and text not in _wanted(main)), "")


def _unanswered(subject: Subject, main: Subject) -> str:
    last = subject.exchanges[-1]
    if not last.reply:
        asked = (sentence for sentence in last.prompt if sentence.cues & {"question", "wish"})
        return next((one.text for one in asked if len(one.terms) > 1 and "poll" not in one.cues), "")
    is_done = any("done" in sentence.cues for sentence in last.reply)  # Then the request is not what is open.
    for sentence in last.reply:
        if sentence.is_real_question and (sentence.substance > 1 or not is_done):
            return sentence.text if is_done else _standing_alone(sentence, subject, main)
    return ""


def _unfinished(subject: Subject, main: Subject) -> str:
    last = subject.exchanges[-1]
    for sentence in last.prompt:
        if "later" in sentence.cues and "question" not in sentence.cues:
            return _standing_alone(sentence, subject, main)
    for sentence in last.reply:
        if "open" in sentence.cues and sentence.cues.isdisjoint({"heading", "item"}):
            return _standing_alone(sentence, subject, main)
    return ""


def _standing_alone(sentence: Sentence, subject: Subject, main: Subject) -> str:
    """The sentence, or the request that it is about if the episode would not show what that is."""
    if sentence.text.endswith((":", "：")):
        return sentence.onward
    if sentence.substance >= MIN_TERMS:
        return sentence.text
    prompts = (sentence for exchange in reversed(subject.exchanges) for sentence in exchange.prompt[:1])
    latest = next((prompt for prompt in prompts if _stands_alone(prompt)), subject.request)
    is_shown = subject is main and (len(subject.exchanges) == 1 or latest.terms & main.request.terms)
    if is_shown:
        return sentence.text if sentence.terms else ""
    return latest.onward


def _stands_alone(prompt: Sentence) -> bool:
    return prompt.substance >= MIN_TERMS and prompt.cues.isdisjoint({"poll", "follow_up", "pasted"})


def _size_of(sitting: Sitting) -> int:
    size = sum(len(message.text.encode()) + _BYTES_AROUND_MESSAGE for message in sitting.messages)
    return min(max(int(size * _SHARE_OF_SITTING), _MIN_SIZE), _MAX_SIZE)


def _within(size: int, whole: Summary, others: Sequence[Subject], in_order: Sequence[Subject]) -> Summary:
    """Share the bytes out. The other subjects get what the parts can spare, and the parts what one of them leaves."""
    parts = {name: text for name, text in whole._asdict().items() if text}
    spare = size - sum(min(len(text.encode()), _MIN_PART_SIZE) for text in parts.values())
    count = min(max(1, spare // _OTHER_SUBJECT_SIZE), _MAX_OTHER_SUBJECTS)
    shown = sorted(others[:count], key=in_order.index)
    each = min(max(spare // count, _MIN_OTHER_SUBJECT_SIZE), _OTHER_SUBJECT_SIZE)
    also = BETWEEN_SUBJECTS.join(dict.fromkeys(fitted(_gist(subject.request), each) for subject in shown))
    return Summary(**_sharing(size - len(also.encode()), parts), also=also)


def _sharing(size: int, parts: dict[str, str]) -> dict[str, str]:
    """The parts, cut to equal shares of the bytes. The shortest goes first, so that the others get what it leaves."""
    shortest_first = sorted(parts, key=lambda name: len(parts[name].encode()))
    cut: dict[str, str] = {}
    for name in shortest_first:
        share = size // (len(parts) - len(cut))
        cut[name] = fitted(parts[name], max(share, _MIN_PART_SIZE))
        size -= len(cut[name].encode())
    return cut


def _gist(request: Sentence) -> str:
    """A request from its first telling clause on, without the words that only lead in."""
    for clause, onward in clauses(request.text):
        is_telling = substance_of(telling(terms(clause))) >= _MIN_GIST_TERMS
        if is_telling and ("wish" not in request.cues or "wish" in cues_in(clause)):
            return _without_lead_in(onward, "preamble", "lead_in")
    return _without_lead_in(request.text, "preamble", "lead_in")


def _without_lead_in(text: str, *names: str) -> str:
    return _lead_in(names).sub("", text) or text


@cache
def _lead_in(names: tuple[str, ...]) -> re.Pattern[str]:
    phrases = [phrase for name in names for phrase in groups("episodes")[name]]
    return re.compile(rf"(?i)^(?:{any_phrase(phrases)}[\s,，:：]*)+")
