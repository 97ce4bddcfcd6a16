"""Compares texts as they read, and not as they are encoded."""

import re
import string
import unicodedata
from functools import cache
from typing import NamedTuple

from automemory.text.plain import one_line, unescape

# What keyboards and word processors put in the place of a plain character.
_TYPOGRAPHIC = {"'": "[\u2018\u2019\u201b\u02bc\u2032]", '"': "[\u201c-\u201f]", "-": "[\u2010-\u2015\u2212]"}
# The soft hyphen, characters without width, and the selectors of a glyph's variants.
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f]"
_NO_LETTER = r"[\W_\u02bc]+"
# Neither a Han character nor the punctuation that goes with it, which is all that most texts have beyond ASCII.
_UNUSUAL = re.compile("[^\u4e00-\u9fff，。、：；？！（）“”]")
_TERMINAL_ESCAPE = "\x1b"

_ASCII = bytes(range(128))
_PRINTABLE = bytes(range(0x20, 0x7F)) + b"\t\r\n"
_PLAIN = (string.ascii_letters + string.digits).encode()
_NOT_PLAIN = bytes(byte for byte in range(256) if byte not in _PLAIN)
_LOWER_CASE = bytes(range(256)).lower()


def comparable(text: str) -> str:
    """The text on one line, without our escapes or letter case, and with one form of each character."""
    if text.isascii():
        return one_line(unescape(text)).lower()
    visible = re.sub(_INVISIBLE, "", one_line(unescape(text)))
    folded = unicodedata.normalize("NFKC", _decomposed(visible))
    for plain, typographic in _TYPOGRAPHIC.items():
        folded = re.sub(typographic, plain, folded)
    return " ".join(folded.split())


class Sieve(NamedTuple):
    """Rules out the files that cannot hold a query, many times faster than `comparable` reads them.

    It compares only letters and digits, those of ASCII apart from all others, which bytes can do at little cost.
    """

    word: bytes  # its longest of plain letters, which is the quickest to look for
    plain: bytes
    others: str

    @classmethod
    def of(cls, query: str) -> "Sieve":
        """The sieve for a query in its comparable form."""
        data = _decomposed(query).encode()
        word = max(re.findall(rb"[a-z0-9]*", data), key=len)
        return cls(word, _plain_letters(data), re.sub(_NO_LETTER, "", _beyond_ascii(data)))

    def passes(self, data: bytes) -> bool:
        """False only if these bytes surely lack the query."""
        try:
            unusual = set(_UNUSUAL.findall(data.translate(None, _PRINTABLE).decode()))
        except UnicodeDecodeError:
            return True
        if _TERMINAL_ESCAPE in unusual:  # Its sequence has letters that do not count.
            return True
        # An accented or full-width letter may stand for a plain one.
        for character in filter(_has_plain_letter, unusual):
            data = data.replace(character.encode(), _decomposed(character).encode())
        is_word_whole = not any(map(_may_vanish, unusual))
        if is_word_whole and self.word not in data.lower():
            return False
        if self.plain and self.plain not in _plain_letters(data):
            return False
        return not self.others or self.others in re.sub(_NO_LETTER, "", _decomposed(_beyond_ascii(data)))


@cache
def _has_plain_letter(character: str) -> bool:
    return bool(_plain_letters(_decomposed(character).encode()))


@cache
def _may_vanish(character: str) -> bool:
    """Whether a character can stand inside a word without counting."""
    return comparable(f"a{character}a") == "aa"


def _decomposed(text: str) -> str:
    """Without letter case, with accents apart from their letters, and with no compatibility characters."""
    return unicodedata.normalize("NFKD", text).casefold()


def _plain_letters(data: bytes) -> bytes:
    return data.translate(_LOWER_CASE, _NOT_PLAIN)


def _beyond_ascii(data: bytes) -> str:
    return data.translate(None, _ASCII).decode()
