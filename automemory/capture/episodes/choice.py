"""Chooses a sitting's own sentences for its episode. The cues are in `text/data/episodes.txt`."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import log
from typing import NamedTuple

from automemory.capture.episodes.prose import fitted, plain_sentences
from automemory.capture.episodes.sittings import Sitting
from automemory.index.rows import Row
from automemory.records import Role
from automemory.text.cues import CueFinder, normalised
from automemory.text.dates import now
from automemory.text.lists import groups, words
from automemory.text.terms import is_chinese, terms
from automemory.text.time_questions import time_question
from automemory.text.wording import say
from automemory.text.wrappers import strip_wrappers

# An episode grows with its sitting, within these bounds in bytes.
_MIN_SIZE = 180
_MAX_SIZE = 600
_SHARE_OF_SITTING = 0.08
_WANTED_SHARE = 0.45
_WHOLE_PROMPT_SHARE = 0.7

# Only so many messages are read, so that a long sitting costs no more than a short one.
_FIRST_PROMPTS = 8
_FIRST_REPLIES = 15
_LAST_REPLIES = 5
_SAMPLED_MESSAGES = 60
_READ_CHARS = 700
_CLOSING_MESSAGES = 2

_MIN_TERMS = 3  # A sentence with fewer seldom stands on its own.
_MIN_QUESTION_TERMS = 2
_MAX_COUNTED_TERMS = 8
_FADING_OF_PROMPTS = 0.85  # for each prompt that came before
_FADING_OF_REPLIES = 0.9  # for each reply between it and what was wanted
_WISH_WEIGHT = 1.5
_PASTE_WEIGHT = 0.2
_DONE_WEIGHT = 2.5
_ON_TOPIC_WEIGHT = 0.5  # for each term that a reply shares with what was wanted


class Summary(NamedTuple):
    """What an episode says. Only `wanted` is never empty."""

    wanted: str
    result: str = ""
    open: str = ""

    def parts(self) -> list[str]:
        """A text for each line, with labels in the summary's own language."""
        language = "zh" if any(map(is_chinese, self)) else "en"
        labelled = {"episode_result": self.result, "episode_open": self.open}
        return [self.wanted, *(say(language, name, text=text) for name, text in labelled.items() if text)]


class _Sentence(NamedTuple):
    message: Row
    text: str
    onward: str  # with the rest of its message
    cues: set[str]
    terms: set[str]


def summarise_sitting(sitting: Sitting) -> Summary | None:
    """The sitting in its own words, or None if the owner said nothing of substance."""
    messages = sitting.messages
    step = 1 + len(messages) // _SAMPLED_MESSAGES
    topics = Counter(term for message in messages[::step] for term in _telling(message.terms.split()))
    wanted = _wanted(sitting.prompts[:_FIRST_PROMPTS], topics)
    if wanted is None:
        return None
    left_open = _left_open(messages, wanted)
    replies = [row for row in messages[messages.index(wanted.message) :] if row.origin == Role.ASSISTANT]
    del replies[_FIRST_REPLIES:-_LAST_REPLIES]
    result = _result(replies, topics, wanted, left_open)
    size = _size_of(sitting)
    whole_prompt = _sentences(wanted.message)[0].onward
    fits_whole = len(whole_prompt.encode()) <= size * _WHOLE_PROMPT_SHARE
    return _within(size, Summary(whole_prompt if fits_whole else wanted.onward, result, left_open))


def _wanted(prompts: Sequence[Row], topics: Counter[str]) -> _Sentence | None:
    """An early sentence of the owner's, about what the sitting keeps coming back to."""
    scored = []
    for earlier, prompt in enumerate(prompts):
        if _only_asks_what_went_on(prompt):
            continue
        for sentence in _sentences(prompt):
            if sentence.terms and "poll" not in sentence.cues:
                weight = _WISH_WEIGHT if "wish" in sentence.cues else 1
                weight *= _PASTE_WEIGHT if "pasted" in sentence.cues else 1
                scored.append((_substance(sentence, topics) * weight * _FADING_OF_PROMPTS**earlier, sentence))
    return _best(scored)


def _only_asks_what_went_on(prompt: Row) -> bool:
    question = time_question(prompt.text, now().date())
    return question is not None and not question.subject


def _result(replies: Sequence[Row], topics: Counter[str], wanted: _Sentence, left_open: str) -> str:
    """A statement of the agent's, at best an early one that reports success with what was wanted."""
    scored = []
    for earlier, reply in enumerate(replies):
        for sentence in _sentences(reply):
            if sentence.terms and sentence.cues.isdisjoint({"filler", "question"}) and sentence.text not in left_open:
                weight = _DONE_WEIGHT if "done" in sentence.cues else 1
                weight *= 1 + _ON_TOPIC_WEIGHT * len(sentence.terms & wanted.terms)
                scored.append((_substance(sentence, topics) * weight * _FADING_OF_REPLIES**earlier, sentence))
    best = _best(scored)
    return best.text if best else ""


def _left_open(messages: Sequence[Row], wanted: _Sentence) -> str:
    """What the closing messages put off or name as unfinished, or else a last question that got no answer."""
    closing = [(message, _sentences(message)) for message in messages[-_CLOSING_MESSAGES:]]
    for message, said in reversed(closing):
        cue = "later" if message.origin == Role.USER else "open"
        for sentence in said:
            stands_alone = len(_telling(terms(sentence.onward))) >= _MIN_TERMS
            if cue in sentence.cues and stands_alone and sentence.text not in wanted.onward:
                return sentence.onward
    last, said = closing[-1]
    asking = {"question", "wish"} if last.origin == Role.USER else {"question"}
    for sentence in said:
        is_trivial = len(sentence.terms) < _MIN_QUESTION_TERMS or sentence.cues & {"courtesy", "poll"}
        if sentence.cues & asking and not is_trivial and sentence.text not in wanted.onward:
            return sentence.text
    return ""


def _substance(sentence: _Sentence, topics: Counter[str]) -> float:
    """More for terms that recur in the sitting, and little for a sentence that has few."""
    weights = sorted((log(2 + topics[term]) for term in sentence.terms), reverse=True)
    completeness = min(1, len(weights) / _MIN_TERMS)
    return sum(weights[:_MAX_COUNTED_TERMS]) * completeness


def _best(scored: list[tuple[float, _Sentence]]) -> _Sentence | None:
    if not scored:
        return None
    _score, sentence = max(scored, key=lambda pair: pair[0])
    return sentence


def _sentences(message: Row) -> list[_Sentence]:
    """Release 1 logged some of the hosts' wrappers, so they are taken off once more."""
    texts = plain_sentences(strip_wrappers(message.text)[:_READ_CHARS])
    space = "" if is_chinese("".join(texts[:1])) and message.origin == Role.USER else " "
    found = []
    for number, text in enumerate(texts):
        cues = _cue_finder().find(normalised(text))
        found.append(_Sentence(message, text, space.join(texts[number:]), cues, _telling(terms(text))))
    return found


def _telling(found: Sequence[str]) -> set[str]:
    """Single characters say little, in any script."""
    bland = words("bland")
    return {term for term in found if len(term) > 1 and term not in bland}


def _size_of(sitting: Sitting) -> int:
    size = sum(len(message.text.encode()) for message in sitting.messages)
    return min(max(int(size * _SHARE_OF_SITTING), _MIN_SIZE), _MAX_SIZE)


def _within(size: int, whole: Summary) -> Summary:
    """Share the bytes out. What one part does not need goes to the next."""
    others = len((whole.result + whole.open).encode())
    wanted = fitted(whole.wanted, max(int(size * _WANTED_SHARE), size - others))
    left = size - len(wanted.encode())
    left_open = fitted(whole.open, max(left // 2, left - len(whole.result.encode())))
    return Summary(wanted, fitted(whole.result, left - len(left_open.encode())), left_open)


@cache
def _cue_finder() -> CueFinder:
    return CueFinder(groups("episodes"))
