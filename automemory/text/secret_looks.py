"""What a word looks like by itself: a password, a key, a code, or an ordinary value."""

import re
from itertools import pairwise

from automemory.text.lists import groups

MARK = "[redacted]"

# One value. App passwords and codes are shown in groups, with spaces between them.
GROUPED = r"(?:[a-z]{4}(?: [a-z]{4}){3}|\d{3,4}(?: \d{3,4}){1,3})(?![\w-])"
WORD = re.compile(rf"(?<!\w)(?:{GROUPED}|[\w$@#~/][\w!@#$%^&*+~./=?-]*+(?::[\w/][\w./:-]*+)?)", re.ASCII)

_STAND_IN = re.compile(
    r"\$[A-Z_][A-Z\d_]*|\$[{(].*|%\w+%|(?:YOUR|MY)_[A-Z_]+|(?i:your[_-].*)"  # a variable
    r"|(?:\[redacted|[<{]|\*\*\*).*|(?i:xxx)|.*(?:\.\.\.|…|\*\*\*|xxxx).*"  # a placeholder
    r"|(?:~|\.\.?)/.*|(?:/[a-z.][\w.-]*){2,}/?|https?:.*"  # a path or an address
    r"|(?:os|process|self|args|config|settings|env)\..*|[a-z_.]{3,}[(\[](?:[\"'].*|[\w.]*[)\]]?)"  # code
)
_ORDINARY = re.compile(
    r"[\w./~-]+\.[a-z]{2,5}|[\w.+-]+@[\w.-]+\.[\w:]+|[a-z]+://.*|(?:[\w.-]*/){2,}[a-z][\w.-]*"  # a file or an address
    r"|\d{4}[-/]\d\d?[-/]\d\d?(?:T.*)?|\d+(?:[.:]\d+)+|#\d+"  # a date, a time, a version or a number
    r"|v\d{1,3}(?:\.\d+)*-?[A-Za-z]*\d?|[A-Za-z-]+\d+(?:\.\d+)+(?:-\w+)*"  # a release
    r"|\d{1,3}-[a-z]+|\d+(?:ms|min|days|bit|[kmgKMG][bB]?)|[A-Z]+(?:_[A-Z]+)+"  # a quantity, or a constant
    r"|(?:[a-z]+:){2,}.*"  # a name in a hierarchy
)
_NAME_AND_NUMBER = re.compile(r"([a-z]+)(?:(?:-[a-z]+)*-?[a-z]?(?:\d{1,3}|[1-8]0[1-9]\d|25519)(?:[a-z]{1,6}|[.-].*)?)?")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z'-]+|[A-Z_]{1,15}")
_SIGN_OF_A_SECRET = re.compile(r"[\d!@#$%^&*]|[a-z][A-Z]|[A-Z]{16}")
_MIN_SECRET_CHARS = 4

_PASSWORD = re.compile(r"(?=.*\d)(?:(?=.*[A-Za-z])\S{6,}|\d{6,10})|[A-Za-z]+[!@#$%^&*]+[A-Za-z]\S{3,}")
_CODE = re.compile(
    r"\d{4,10}|\d{3,4}(?:[ -]\d{3,4})+|[A-Z\d]{6,12}|[A-Z\d]{3,6}(?:-[A-Z\d]{3,6})+|(?=.*\d)[a-z\d-]{4,24}"
)
_MAX_CODE_DIGITS = 10
_APP_PASSWORD = re.compile(r"[a-z]{4}(?:[ -]?[a-z]{4}){3}")
_UNPRONOUNCEABLE = re.compile(r"(?i)[^aeiouy\W\d]{5}|q[^u]|\b[^aeiouy\W\d]{4}\b|[jqxz].*[jqxz].*[jqxzv]")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SERIAL = re.compile(r"(?=.*[A-Z]\d+[A-Z])[A-Z\d]{4,8}(?:-[A-Z\d]{2,12}){2,}")
_HEX = re.compile(r"[0-9a-fA-F]+")
_MIN_KEY_CHARS = 12
_MIN_KEY_SWITCHES = 2  # A word with a number after it has one.

_MIN_RANDOM_PART_CHARS = 14
_MIN_RANDOM_SWITCH_RATE = 0.45

_PASTED_TOKEN = re.compile(r"[!-~]{12,}")
_SIGN_OF_A_PATH = r"/|\.[a-z]{2,5}$"
_MIN_HEX_SECRET_CHARS = 24
_COMMIT_ID_CHARS = 40
_MIN_PASTED_SWITCH_RATE = 0.3


def is_stand_in(value: str) -> bool:
    """Whether a value only points to a secret, or talks about one: a variable, a path, a placeholder or "wrong"."""
    return not value or value.lower() in groups("secrets")["not_values"] or bool(_STAND_IN.fullmatch(value))


def is_ordinary(word: str) -> bool:
    """Whether a word is a stand-in, a file name, a date, a version or the name of a known product."""
    if is_stand_in(word) or _ORDINARY.fullmatch(word):
        return True
    named = _NAME_AND_NUMBER.fullmatch(word.lower())
    return named is not None and named[1] in groups("secrets")["names"]


def is_plain(word: str) -> bool:
    """Whether a word could stand in any sentence."""
    return bool(_PLAIN_WORD.fullmatch(word)) and not _is_random_letters(word)


def could_be_secret(word: str) -> bool:
    """Whether a word is more than a plain word, a small number or an ordinary value."""
    if len(word) < _MIN_SECRET_CHARS or is_plain(word) or is_ordinary(word):
        return False
    return bool(_SIGN_OF_A_SECRET.search(word)) or _is_random_letters(word)


def looks_like_a_password(word: str) -> bool:
    """Whether a word mixes letters with digits or signs, is a long number, or is random letters."""
    return bool(_PASSWORD.fullmatch(word) or _is_random_letters(word)) and not is_ordinary(word)


def is_unusual(word: str) -> bool:
    """Whether a word has a digit among its letters or cannot be pronounced. That may be a name or a password."""
    return any(map(str.isalpha, word)) and (_has_digit(word) or bool(_UNPRONOUNCEABLE.search(word)))


def looks_like_a_code(word: str) -> bool:
    """Whether a word is like the codes that verify, pair or recover."""
    is_phone_number = word.isdigit() and len(word) > _MAX_CODE_DIGITS
    return bool(_CODE.fullmatch(word)) and not is_phone_number and not is_ordinary(word)


def looks_like_a_key(word: str) -> bool:
    """Whether a machine made a word up. A name is made of words, dates and numbers, however long it is."""
    if len(word) < _MIN_KEY_CHARS or is_ordinary(word):
        return False
    if _UUID.fullmatch(word) or _SERIAL.fullmatch(word) or _is_random_letters(word):
        return True
    longest_part = max(re.split(r"[\W_]", word), key=len)
    if len(longest_part) < _MIN_KEY_CHARS:
        return False
    if not _has_digit(longest_part):
        return _switch_rate(longest_part) >= _MIN_RANDOM_SWITCH_RATE
    is_hex = bool(_HEX.fullmatch(longest_part)) and not longest_part.isdigit()
    return is_hex or _switches(longest_part.lower()) >= _MIN_KEY_SWITCHES


def is_random(token: str) -> bool:
    """Whether both cases and digits alternate as often as chance would have it. Identifiers, paths and hex do not."""
    if not (_has_digit(token) and re.search(r"[a-z]", token) and re.search(r"[A-Z]", token)):
        return False
    longest_part = max(re.split(r"[/_-]", token), key=len)
    return len(longest_part) >= _MIN_RANDOM_PART_CHARS and _switch_rate(longest_part) >= _MIN_RANDOM_SWITCH_RATE


def is_opaque_token(word: str) -> bool:
    """Whether a word is a credential when it is pasted with nothing around it."""
    if not _PASTED_TOKEN.fullmatch(word) or _UUID.fullmatch(word) or is_ordinary(word):
        return False
    if _HEX.fullmatch(word):
        return len(word) >= _MIN_HEX_SECRET_CHARS and len(word) != _COMMIT_ID_CHARS
    if _switch_rate(word) < _MIN_PASTED_SWITCH_RATE:
        return False
    return _has_digit(word) and not re.search(_SIGN_OF_A_PATH, word)


def _is_random_letters(word: str) -> bool:
    is_one_run = len(word) >= _MIN_KEY_CHARS and word.isalpha() and (word.islower() or word.isupper())
    return bool(is_one_run or _APP_PASSWORD.fullmatch(word)) and bool(_UNPRONOUNCEABLE.search(word))


def _has_digit(word: str) -> bool:
    return bool(re.search(r"\d", word))


def _switch_rate(word: str) -> float:
    return _switches(word) / len(word)


def _switches(word: str) -> int:
    """How often neighbouring characters differ in class: digit, upper case or other."""
    classes = [(character.isdigit(), character.isupper()) for character in word]
    return sum(left != right for left, right in pairwise(classes))
