"""Recognises a fact in other words about it: in the agent's repetition, or in a request to forget it."""

import re

from automemory.text.gist import gist
from automemory.text.sentences import sentences
from automemory.text.terms import negated, units

_MIN_UNITS = 2  # One word turns up elsewhere by chance.
_MIN_SHARE = 0.5
# A number, or a capitalised word that does not open a sentence.
_VALUE = re.compile(r"\d+|(?<=[\w,:] )[A-Z]\w+")


def content(text: str) -> set[str]:
    """The units of a statement, without the words that only frame it."""
    return set(units(gist(text)))


def echoes(text: str, fact: str) -> bool:
    """Whether a sentence of the text has all of a fact's words, or its names and numbers and half of the others."""
    stated = content(fact)
    if len(stated) < _MIN_UNITS:
        return False
    values = stated.intersection(units(" ".join(_VALUE.findall(fact))))
    topic = stated - values
    for sentence in sentences(text):
        said = set(units(sentence))
        if stated <= said:
            return True
        if values and topic and values <= said and len(topic & said) >= len(topic) * _MIN_SHARE:
            return True
    return False


def acknowledges(reply: str, fact: str) -> bool:
    """Whether the reply to the message that stated a fact says much of it again."""
    stated = content(fact)
    return bool(stated) and len(stated.intersection(units(reply))) >= len(stated) * _MIN_SHARE


def plainly_states(text: str, fact: str) -> bool:
    """Whether a sentence of the text says this fact, and not much else."""
    stated = content(fact)
    for sentence in sentences(text):
        said = content(sentence)
        if stated <= said and len(stated) >= len(said) * _MIN_SHARE and negated(sentence) == negated(fact):
            return True
    return False
