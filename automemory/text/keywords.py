"""Picks the keywords of a text, for log headings and digests."""

import logging
import marshal
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from automemory.text.lists import words
from automemory.text.terms import HAN

# Two or more Han characters, or a Latin word of 3 to 25 characters.
_CANDIDATE = re.compile(rf"[{HAN}]{{2,}}|[A-Za-z][A-Za-z0-9+]{{2,24}}(?![A-Za-z0-9])")
_LONG_WORD_BYTES = 8  # All words of at least this length count as equally long.


def keywords(text: str, limit: int) -> list[str]:
    """The most used words that say something, as first written. Longer words win ties."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for word in _candidates(text):
        lowered = word.lower()
        if len(word) > 1 and lowered not in _bland_words():
            counts[lowered] += 1
            spellings.setdefault(lowered, word)

    def prominence(word: str) -> tuple[int, int]:
        return counts[word], min(len(word.encode()), _LONG_WORD_BYTES)

    ranked = sorted(counts, key=prominence, reverse=True)
    return [spellings[word] for word in ranked[:limit]]


def _candidates(text: str) -> Iterator[str]:
    for run in _CANDIDATE.findall(text.replace("[redacted]", " ")):
        if run.isascii():
            yield run
        else:
            yield from _segmenter()(run, HMM=False)


@cache
def _bland_words() -> frozenset[str]:
    return words("stop") | words("chatter") | words("bland")


@cache
def _segmenter() -> Callable[..., Iterable[str]]:
    """jieba takes most of a second to load, so text without Chinese never loads it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns about its own source on newer Pythons.
        import jieba

    jieba.setLogLevel(logging.ERROR)
    # jieba reads its own cache of the dictionary a few bytes at a time, which takes several times as long as this.
    with suppress(OSError, EOFError, TypeError, ValueError):
        cached = Path(tempfile.gettempdir(), "jieba.cache").read_bytes()
        jieba.dt.FREQ, jieba.dt.total = marshal.loads(cached)
        jieba.dt.initialized = True
    cut: Callable[..., Iterable[str]] = jieba.cut
    return cut
