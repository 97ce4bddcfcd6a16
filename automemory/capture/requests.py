"""Finds the owner's request not to remember something. The phrases are in `text/data/retractions.txt`."""

import re
from enum import Enum, auto
from functools import cache
from itertools import product
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.text.echoes import content
from automemory.text.lists import groups
from automemory.text.sentences import sentences, unquoted
from automemory.text.terms import as_phrase, is_han, runs, spaced_words

# Splitting by this gives each clause, and then the mark that ends it.
_CLAUSE_END = re.compile(
    r"([,，:：;；()（）\[\]【】—–…]|\.\.\.| --? "
    r"| (?:but|because) "
    r"| and (?=(?:please|do|don.?t)\b)"  # Any other "and" may be part of a fact.
    r"|(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff]))"
)
_COLONS = (":", "：")
_QUESTION_MARKS = ("?", "？", "吗")
_CUES_OF_OTHERS_WORDS = {"relayed", "pasted"}
_MAX_ASIDE_UNITS = 2  # "Oops, too personal" is an aside, and not the thing that is to be kept out.
_MAX_CHINESE_ASIDE_UNITS = 4
_MIN_FACT_UNITS = 2


class Target(Enum):
    """What a request is about, besides the message that holds it."""

    NOTHING_ELSE = auto()
    PREVIOUS_MESSAGE = auto()
    FACT = auto()


class Request(NamedTuple):
    """A request not to remember."""

    target: Target
    fact: str = ""


def may_hold_request(message: str) -> bool:
    """A quick test that rules out most messages."""
    return _hints().search(message.lower()) is not None


def request_in(message: str, rules: Rules) -> Request | None:
    """The request that the writer makes in their own words, if there is one."""
    if not may_hold_request(message):
        return None
    said = [unquoted(sentence) for sentence in sentences(message)]
    for number, sentence in enumerate(said):
        if not may_hold_request(sentence):
            continue
        pieces = _CLAUSE_END.split(sentence)
        for place in range(0, len(pieces), 2):
            before = " ".join([*said[:number], "".join(pieces[:place])])
            rest_of_sentence = "".join(pieces[place + 1 :])
            after = " ".join([rest_of_sentence, *said[number + 1 :]])
            request = _request_of(pieces[place], before, after)
            if request is None or _is_lapse(pieces[place], after):
                continue
            if not _is_passed_on(before, rules):
                return request
    return None


def _request_of(clause: str, before: str, after: str) -> Request | None:
    words = " ".join(runs(clause))
    for trimmed in _without_courtesies(words):
        if objects := _phrases().get(_any_of("inside").sub("", trimmed)):
            return Request(_target(objects, before, after))
        if _opener().match(trimmed):
            return Request(Target.NOTHING_ELSE)
    for trimmed in _without_courtesies(words):
        fact = _fact_in(trimmed)
        if fact and not (is_han(trimmed) and clause.rstrip().endswith(_QUESTION_MARKS)):
            return Request(Target.FACT, fact)
    return None


def _target(objects: str, before: str, after: str) -> Target:
    """A word such as "that" means the previous message only if this one has nothing for it to mean."""
    if objects == "earlier":
        return Target.PREVIOUS_MESSAGE
    if objects == "that" and _is_aside(before):
        return Target.PREVIOUS_MESSAGE
    if objects == "this" and not _bare(before) and not _bare(after):
        return Target.PREVIOUS_MESSAGE
    return Target.NOTHING_ELSE


def _fact_in(words: str) -> str:
    for pattern in _fact_patterns():
        if match := pattern.fullmatch(words):
            fact = _any_of("fact_padding").sub("", match[1])
            is_statement = any(as_phrase(word) in spaced_words(fact) for word in _listed("statement"))
            if is_statement and len(content(fact)) >= _MIN_FACT_UNITS:
                return fact
    return ""


def _is_lapse(clause: str, after: str) -> bool:
    """In "Don't remember that, when was it?" it is the writer who does not remember."""
    words = spaced_words(clause)
    lacks_subject = words.startswith(" don t remember ") and words.endswith((" that ", " it "))
    return lacks_subject and after.rstrip().endswith("?") and bool(_bare(after))


def _is_passed_on(before: str, rules: Rules) -> bool:
    """Whether what follows these words is somebody else's, as after "she wrote:" or a name in a pasted chat."""
    if before.rstrip().endswith(_COLONS) and _bare(before):
        return True
    return not _CUES_OF_OTHERS_WORDS.isdisjoint(rules.cues_in(before))


def _is_aside(text: str) -> bool:
    said = content(_bare(text))
    if any(map(str.isdigit, text)) or any(as_phrase(word) in spaced_words(text) for word in _listed("first_person")):
        return False
    return len(said) <= (_MAX_CHINESE_ASIDE_UNITS if any(map(is_han, said)) else _MAX_ASIDE_UNITS)


def _bare(text: str) -> str:
    return _without_courtesies(" ".join(runs(text)))[-1]


def _without_courtesies(words: str) -> list[str]:
    """The words as they are, and then with ever fewer courtesies, since a phrase may itself begin or end with one."""
    starts = [words]
    while match := _any_of("before").match(starts[-1]):
        starts.append(starts[-1][match.end() :].strip())
    forms = []
    for form in starts:
        forms.append(form)
        while match := _any_of("after", at_end=True).search(forms[-1]):
            forms.append(forms[-1][: match.start()].strip())
    return forms


@cache
def _phrases() -> dict[str, str]:
    """Each whole request, with the name of the group that its object is from."""
    objects_by_requests = {
        "requests": ("this", "that", "earlier", "coming"),
        "requests_about_words": ("this", "earlier", "coming"),
        "requests_about_earlier_words": ("earlier",),
    }
    phrases = dict.fromkeys(_listed("bare"), "this")
    for requests, object_groups in objects_by_requests.items():
        for group in object_groups:
            # A bare "don't save this" may be about a file, so it must not erase the message before it.
            meaning = "coming" if (requests, group) == ("requests_about_words", "this") else group
            for request, words in product(_listed(requests), _listed(group)):
                phrases[request.replace("*", words)] = meaning
    return phrases


@cache
def _hints() -> re.Pattern[str]:
    return re.compile("|".join(_listed("hints")))


@cache
def _opener() -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(_listed('openers'))})(?:$| (?:{'|'.join(_listed('after_openers'))})\b)")


@cache
def _fact_patterns() -> list[re.Pattern[str]]:
    return [re.compile(phrase.replace("*", "(.+)")) for phrase in _listed("forget_fact")]


@cache
def _any_of(group: str, at_end: bool = False) -> re.Pattern[str]:
    longest_first = sorted(_listed(group), key=len, reverse=True)
    phrases = "|".join(phrase if is_han(phrase) else rf"\b{phrase}\b" for phrase in longest_first)
    return re.compile(f"(?:{phrases})$" if at_end else phrases)


def _listed(group: str) -> tuple[str, ...]:
    return groups("retractions")[group]
