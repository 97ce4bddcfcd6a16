"""Finds cues in a text. A cue is a named group of phrases, such as those that mark a question."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

import ahocorasick

# A word, a run of Chinese, or a punctuation mark. `error.log` and `on_error` stay one token, so that the keyword does
# not fire inside them.
_TOKEN = re.compile(r"[a-z0-9_]+(?:['./-][a-z0-9_]+)*|[\u3400-\u9fff]+|[^\s*]")
# The cue whose phrases hold a keyword in another sense.
_LOOKALIKE = "lookalike"

# As the automaton gives it: where the phrase ends, then its length and the cues that it belongs to.
_Match = tuple[int, tuple[int, frozenset[str]]]


def normalised(text: str) -> str:
    """Lower-case tokens between spaces, from `^` to `$`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("。", ".")
    tokens = " ".join(_TOKEN.findall(text.lower()))
    return f" ^ {tokens} $ "


class CueFinder:
    """Looks for the phrases of every cue in one pass over a text."""

    def __init__(self, phrases_by_cue: Mapping[str, Iterable[str]]) -> None:
        cues_by_needle: defaultdict[str, set[str]] = defaultdict(set)
        for cue, phrases in phrases_by_cue.items():
            for phrase in phrases:
                cues_by_needle[_needle(phrase)].add(cue)
        self._automaton = ahocorasick.Automaton()
        self._automaton.add_word("\0", (1, frozenset()))  # An automaton without any word cannot search.
        for needle, cues in cues_by_needle.items():
            self._automaton.add_word(needle, (len(needle), frozenset(cues)))
        self._automaton.make_automaton()

    def find(self, normal: str) -> set[str]:
        """The cues in a normalised text. A phrase inside a lookalike, such as 不是 in 是不是, does not count."""
        matches: list[_Match] = list(self._automaton.iter(normal))
        found: set[str] = set()
        for _, (_, cues) in matches:
            found |= cues
        if _LOOKALIKE in found:
            return _cues_outside_lookalikes(matches)
        return found


def _cues_outside_lookalikes(matches: list[_Match]) -> set[str]:
    lookalikes = [(end - length, end) for end, (length, cues) in matches if _LOOKALIKE in cues]
    found: set[str] = set()
    for end, (length, cues) in matches:
        start = end - length
        is_inside = any(left <= start and end <= right and length < right - left for left, right in lookalikes)
        if not is_inside:
            found |= cues
    return found


def _needle(phrase: str) -> str:
    """A phrase as it stands in a normalised text. A word must stand alone; Chinese may touch its neighbours."""
    needle = normalised(phrase).removeprefix(" ^").removesuffix("$ ")
    if _is_han_character(needle[1:2]):
        needle = needle.removeprefix(" ")
    if _is_han_character(needle[-2:-1]):
        needle = needle.removesuffix(" ")
    return needle


def _is_han_character(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"
