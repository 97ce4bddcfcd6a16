"""Turns text into search terms: stemmed words, and Chinese as characters plus bigrams."""

import re
import unicodedata
from functools import cache, lru_cache

import Stemmer

from automemory.text.lists import groups, words

# Scripts written without spaces: kana and Han.
HAN = "\u3040-\u30ff\u3400-\u9fff"
_FIRST_HAN = "\u3040"
_LAST_HAN = "\u9fff"
_MIN_CHINESE_SHARE = 0.25  # of a text's characters; one Han character says as much as several letters

_ASCII_WORD = re.compile(r"[a-z0-9]+")
# A run of Han, or of other letters. Negated classes compile far faster than the ranges above.
_RUN = r"[^\W_\x00-\u303f\ua000-\U0010ffff]+|[^\W_\u3040-\u9fff]+"
# The same for terms. Hindi and Tamil write vowels as marks, which are no letters to `\w`, and stay in their words.
_TERM_RUN = rf"[\u0900-\u0963\u0b80-\u0bff]+|{_RUN}"
# Marks that writers may leave out: Russian stress, the dot of a lower-cased İ, and Hebrew and Arabic vowels.
_OPTIONAL_MARKS = r"[\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652]"
_KATAKANA = r"[\u30a1-\u30f6]"
_KATAKANA_OFFSET = 0x60  # from the hiragana of the same sound
# An opening "no" answers what was said before, and does not negate what follows.
_OPENING_NO = r"(?i)^\W*(?:no\b|不对|不是的)"

_BIGRAM_CHARS = 2
_MAX_WORD_CHARS = 40
_COMMIT_ID_CHARS = 40
_SHORT_COMMIT_ID_CHARS = 7
_CACHED_STEMS = 50_000


def is_han(text: str) -> bool:
    """Whether the text starts with a character of a script that is written without spaces."""
    return _FIRST_HAN <= text[:1] <= _LAST_HAN


def is_chinese(text: str) -> bool:
    """Whether Chinese carries a good part of the text."""
    if text.isascii():
        return False
    han_characters = list(filter(is_han, text))
    return len(han_characters) > len(text) * _MIN_CHINESE_SHARE


def runs(text: str) -> list[str]:
    """Lower-case words and runs of Han, in order."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return re.findall(_RUN, unicodedata.normalize("NFKC", text).lower())


def spaced_words(text: str) -> str:
    """The runs of the text with a space on each side, in which `as_phrase` finds only whole words."""
    return f" {' '.join(runs(text))} "


def as_phrase(phrase: str) -> str:
    """A listed phrase as it would stand in `spaced_words`. Chinese has no spaces around its words."""
    return phrase if is_han(phrase) else f" {phrase} "


@lru_cache(maxsize=_CACHED_STEMS)
def stem(word: str) -> str:
    """The stem of a lower-case word, which its irregular forms share, and its spellings with and without accents."""
    if not word.isascii():
        from automemory.text.word_forms import common_form

        word = common_form(word)
    base_form = _base_forms().get(word, word)
    stemmed: str = Stemmer.Stemmer("english", maxCacheSize=0).stemWord(base_form)
    return stemmed


def terms(text: str) -> list[str]:
    """What the text is indexed under, stop words aside."""
    stop_words = words("stop")
    found: list[str] = []
    for run in _term_runs(text):
        if is_han(run):
            found += [term for term in (*run, *_bigrams(run)) if term not in stop_words]
        elif run not in stop_words:
            found.append(stem(run[:_MAX_WORD_CHARS]))
            if len(run) == _COMMIT_ID_CHARS:  # People ask for a commit by its start.
                found.append(run[:_SHORT_COMMIT_ID_CHARS])
    return found


def units(text: str) -> list[str]:
    """The content of the text, each part once per use: stemmed words and single Han characters."""
    return [term for term in terms(text) if not (is_han(term) and len(term) == _BIGRAM_CHARS)]


def negated(text: str) -> bool:
    """Whether the text has a word that turns a statement into its opposite."""
    negations = words("negation")
    for run in runs(re.sub(_OPENING_NO, "", text)):
        if is_han(run):
            if any(character in negations for character in run):
                return True
        elif run in negations:
            return True
    return False


def _term_runs(text: str) -> list[str]:
    """As `runs`, but without optional marks, and with katakana as hiragana, since a word may be written in either."""
    if text.isascii():
        return runs(text)
    lowered = unicodedata.normalize("NFKC", text).lower()
    unmarked = re.sub(_OPTIONAL_MARKS, "", lowered)
    return re.findall(_TERM_RUN, re.sub(_KATAKANA, _as_hiragana, unmarked))


def _as_hiragana(katakana: re.Match[str]) -> str:
    return chr(ord(katakana[0]) - _KATAKANA_OFFSET)


def _bigrams(run: str) -> list[str]:
    return [run[start : start + _BIGRAM_CHARS] for start in range(len(run) - 1)]


@cache
def _base_forms() -> dict[str, str]:
    """The base form of each irregular form."""
    base_forms: dict[str, str] = {}
    for item in groups("words")["irregular"]:
        forms = item.split()
        base_forms |= dict.fromkeys(forms, forms[0])
    return base_forms
