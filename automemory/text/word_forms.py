"""Gives the forms of a word one spelling, in languages other than English and Chinese. See `data/forms.txt`."""

import unicodedata
from functools import cache

import Stemmer

from automemory.text.lists import groups

_FIRST_SYLLABLE = "가"
_LAST_SYLLABLE = "힣"
_SYLLABLES_PER_VOWEL = 28  # Unicode lists a Korean syllable bare, and then with each of 27 final consonants.
_MAX_ENDING_CHARS = 4


def common_form(word: str) -> str:
    """What the forms of a lower-case word share. A word in Latin letters only loses its accents."""
    word = _without_korean_endings(word)
    script, _, _ = unicodedata.name(word[0], "").partition(" ")
    if script == "LATIN":
        return _without_accents(word)
    if language := _pairs("stemmers").get(script):
        stemmed: str = Stemmer.Stemmer(language, maxCacheSize=0).stemWord(word)
        return stemmed or word
    return word


def _without_accents(word: str) -> str:
    plain_letters = _pairs("plain_letters")
    letters = [letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter)]
    return "".join(plain_letters.get(letter, letter) for letter in letters)


def _without_korean_endings(word: str) -> str:
    """All of them come off, since they pile up. So a noun that only seems to end in one is cut alike in every form."""
    while length := _ending_length(word):
        word = word[:-length]
    return word


def _ending_length(word: str) -> int:
    """The length of the longest Korean ending that leaves something of the word, or else 0."""
    if not _is_syllable(word[-1]):
        return 0
    for length in range(min(_MAX_ENDING_CHARS, len(word) - 1), 0, -1):
        if _can_follow(word[:-length], word[-length:]):
            return length
    return 0


def _can_follow(rest: str, ending: str) -> bool:
    endings = groups("forms")
    if ending in endings["korean_endings"]:
        return True
    if len(rest) > 1 or not _is_syllable(rest):
        return ending in endings["korean_doubtful_endings"]
    ends_in_vowel = (ord(rest) - ord(_FIRST_SYLLABLE)) % _SYLLABLES_PER_VOWEL == 0
    return ending in endings["korean_after_vowel" if ends_in_vowel else "korean_after_consonant"]


def _is_syllable(character: str) -> bool:
    return _FIRST_SYLLABLE <= character <= _LAST_SYLLABLE


@cache
def _pairs(group: str) -> dict[str, str]:
    return dict(item.split() for item in groups("forms")[group])
