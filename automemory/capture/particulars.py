"""Finds what says who and where in a text, as opposed to what went wrong or what to do."""

import re
from functools import cache

from automemory.text.gist import any_phrase
from automemory.text.incidentals import looks_random
from automemory.text.lists import groups, words

_LISTS = groups("particulars")
_PUBLIC_WORDS = frozenset(_LISTS["public_words"]) | words("stop") | frozenset(groups("repeats")["calendar"])
_NO_PUBLIC_HOST = rf"(?!{any_phrase(_LISTS['public_hosts'])}(?![\w-]|\.\w))"
_NO_PUBLIC_WORD = rf"(?!{any_phrase(_PUBLIC_WORDS)}(?![\w-]))"
_LABEL = any_phrase(_LISTS["labels"])
_HUMAN_VERB = any_phrase(_LISTS["human_verbs"])

# These are known by their shape. Each stands with what replaces it.
_SHAPES = (
    (r"[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})*", "[email]"),
    (r"(?<=://)([^\s/]{1,200})/[^\s'\"`]*", r"\1/…"),  # what follows the host in a URL
    (rf"(?<=://){_NO_PUBLIC_HOST}[\w.-]+", "[host]"),
    (r"(?i)(?<![\w/\]])(?!/(?:usr|dev|var/run)/|i/o)(?:[a-z]:\\|[\w.~-]{0,80}/(?=[\w.]))[^\s'\"`:,]*", "[path]"),
    (r"\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b|(?:\b[0-9a-f]{1,4}::?){3,7}[0-9a-f]{1,4}\b", "[address]"),
    (r"\+?\d[\d -]{4,20}\d", "[number]"),  # a phone number, an account or a code
    (r"\b[A-Z0-9]{3,8}(?:-[A-Z0-9]{3,8})+\b", "[id]"),
    (rf"(?a)(?<![\w./-]){_NO_PUBLIC_HOST}(?:[\w-]{{1,64}}\.)+[a-z]{{2,12}}\b", "[name]"),  # of a host or a file
)
# In a failure's message, a word that is quoted, labelled or given a port is a name too.
_NAMES_IN_MESSAGES = (
    (r"(?<![a-zA-Z])(['\"`‘“「])(?![\[{:,])[^\s'\"`’”」]{1,200}(['\"`’”」])(?!\s?:\s?[\[{\"'\d])", r"\1[name]\2"),
    (rf"(?i)({_LABEL}(?:[ :=：]+|(?<![a-z]))){_NO_PUBLIC_WORD}{_NO_PUBLIC_HOST}[\w#@][\w.-]*", r"\1[name]"),
    (rf"(?<![\w./-]){_NO_PUBLIC_HOST}{_NO_PUBLIC_WORD}[a-z][\w-]{{0,64}}(?=:\d{{2,5}}\b| port \d)", "[host]"),
)
_WORD = re.compile(r"\w+", re.ASCII)
# An error's code or class, a setting's name, or a short acronym.
_TECHNICAL = re.compile(r"\w+(?:Error|Exception)|[A-Z]+(?:_[A-Z]+)+|[A-Z]{1,4}")
# A capitalised word inside a sentence, or one that opens it as a person would.
_NAME_IN_ADVICE = re.compile(
    rf"(?<=[^\s.!?:：。]) ?(?<![a-zA-Z])([A-Z][a-z]+)|\b([A-Z][a-z]+)(?=['’]s\b| {_HUMAN_VERB})"
)
_MAX_PLAIN_NUMBER_CHARS = 5  # a port


def mentions(group_name: str, text: str) -> bool:
    """Whether the text has a phrase of this group of `particulars.txt`."""
    return bool(_pattern(group_name).search(text.replace("’", "'")))


def has_particulars(advice: str) -> bool:
    """Whether advice holds a name, an address, a path or an id. A well-known product or file is none."""
    without_known = _pattern("public_files").sub(" ", advice)
    if _masked(without_known, _SHAPES) != without_known or any(map(looks_random, _WORD.findall(advice))):
        return True
    names = (inside or opening for inside, opening in _NAME_IN_ADVICE.findall(advice))
    return any(name.lower() not in _PUBLIC_WORDS for name in names)


def without_particulars(message: str) -> str:
    """A failure's message without names, ids, private paths and hosts. When unsure, a word is taken for a name."""
    return _WORD.sub(_public_word, _masked(message, (*_SHAPES, *_NAMES_IN_MESSAGES)))


@cache
def _pattern(group_name: str) -> re.Pattern[str]:
    return re.compile(any_phrase(_LISTS[group_name]), re.IGNORECASE)


def _masked(text: str, replacements: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in replacements:
        text = re.sub(pattern, replacement, text)
    return text


def _public_word(match: re.Match[str]) -> str:
    word = match[0]
    if word.lower() in _PUBLIC_WORDS or _TECHNICAL.fullmatch(word):
        return word
    if word.isdigit():
        return word if len(word) <= _MAX_PLAIN_NUMBER_CHARS else "[number]"
    if looks_random(word) or re.search(r"[a-zA-Z_]\d", word):
        return "[id]"
    return "[name]" if word[0].isupper() else word
