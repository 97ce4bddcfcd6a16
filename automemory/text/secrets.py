"""Removes secrets from text. The shapes and labels are in `data/secrets.txt`."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import ahocorasick

from automemory.text.lists import groups

MARK = "[redacted]"

_Span = tuple[int, int]  # where a secret starts and ends, as `re.Match.span` gives it

# Random tokens, wherever they stand.
_MIN_TOKEN_CHARS = 20
_TOKEN = re.compile(r"(?<![\w/.+=-])[A-Za-z0-9+_=-][A-Za-z0-9+/_=-]{19,}", re.ASCII)
_MIN_RANDOM_PART_CHARS = 14
_MIN_RANDOM_SWITCH_RATE = 0.45

# A message that is one token.
_PASTED_TOKEN = r"[!-~]{12,}"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_NAME_WITH_VERSION = r"[A-Za-z-]+\d+(?:\.\d+)+"
_HEX = r"[0-9a-fA-F]+"
_SIGN_OF_A_PATH = r"/|\.[a-z]{2,5}$"
_MIN_HEX_SECRET_CHARS = 24
_COMMIT_ID_CHARS = 40
_MIN_PASTED_SWITCH_RATE = 0.3

# A request for a credential, and the answer to it.
_REQUEST_CHARS = 400  # A message asks at its end.
_WORD = re.compile(r"[!-~]{4,}")
_HANDED_OVER = r"(?i)(?:\bit's|\bit is|\bhere(?: you go| it is)?[:,]|\bsure[:,]|是|：) ?(?P<value>[!-~]{4,})\s*$"

# What follows a label: filler such as "for the staging db", a separator, then the value.
_VALUE = re.compile(
    r"""
    (?:s\b)? (?:_[a-z0-9_]{1,20})? ["'`*\]]{0,3}  # the rest of the label, and what closes around it
    (?: \s{0,3} (?P<assigned>[:=：＝]>?)
      | (?:\ (?:for|of|on|to)\ [^\n:=,]{1,40}?)? (?:\ (?:is|was)\b(?:\ now)?:? | \ to\b | :)
      | [^\x00-\x7f，。；]{0,8}? \ ? (?:是|为|改成|换成|设成|设置成)[:：]?
      |  # or no separator at all
    )
    (?P<gap>[\s*]{0,4})
    (?: (?P<quote>["'`“「]) (?P<quoted>[^\n"'`”」]{1,200}) ["'`”」] | (?P<bare>[!-~]{1,4000}) )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SHELL_VARIABLE = r"\$[A-Z_][A-Z\d_]*|\$[{(].*"
_ABSOLUTE_PATH = r"(?:/[a-z.][\w.-]*){2,}"
_STARTS_OF_STAND_INS = (MARK.removesuffix("]"), "<", "{", "***", "~/", "./", "http", "os.", "process.env")
_IDENTIFIER = re.compile(r"(?:[a-z]+[_.-]){2,}[a-z]*\d*")
_MIN_WEAKLY_LABELLED_CHARS = 12

# A word with a lower-case letter, a digit and an upper-case letter, that is no part of a path or a file name.
_PASSWORD = re.compile(
    r"(?a)(?<![\w/.-])(?=\S{0,40}?[a-z])(?=\w{0,40}\d)(?=\w{0,40}[A-Z])[\w!@#$%^&*]{6,40}(?![\w/-]|\.\w)"
)
_SENTENCE_END = r"[\n。]|\. "
_CLAUSE_CHARS = 100
_MAX_PASSWORD_DISTANCE = 60

# Any word.
_MIN_SECRET_CHARS = 4
_HARMLESS_WORD = (
    r"[A-Z]?[a-z'-]+"  # a plain word
    r"|[A-Z_]{1,15}|[A-Z]+(?:_[A-Z]+)+"  # the name of a constant
    r"|[\w./~-]+\.[a-z]{2,5}|https?://.*"  # a file name or an address
)
_SIGN_OF_A_SECRET = r"[\d!@#$%^&*]|[a-z][A-Z]|[A-Z]{16}"


def redact(text: str) -> str:
    """Replace known shapes, labelled values and random-looking tokens."""
    spans: list[_Span] = []
    shapes = set()
    for last_position, (needle, shape) in _needles().iter(_lower_ascii(text)):
        if shape:
            shapes.add(shape)
        else:
            spans += _secrets_after_label(text, needle, last_position + 1)
    for shape in shapes:
        for match in re.finditer(shape, text, re.ASCII):
            spans.append(match.span(match.lastindex or 0))  # Where a shape has a group, only the group is secret.
    longest_word_chars = max(map(len, text.split()), default=0)
    if longest_word_chars >= _MIN_TOKEN_CHARS:
        spans += [match.span() for match in _TOKEN.finditer(text) if _is_random(match[0])]
    if not spans:
        return text
    return _replace(text, spans)


def redact_pasted(text: str) -> str:
    """A message that is nothing but one opaque token is a credential, unless it is a commit id, a UUID or a path."""
    if _is_opaque_token(text.strip("`\"' \n")):
        return MARK
    return text


def redact_answer(text: str) -> str:
    """In the reply to a request for a credential, anything that could be one goes."""
    if len(text.split()) == 1 and text.isascii():
        is_harmless = text.lower().strip(".!") in groups("secrets")["not_values"]
        return text if is_harmless else MARK
    spans = [match.span() for match in _WORD.finditer(text) if _could_be_secret(match[0].rstrip(".,!?:"))]
    if handed_over := re.search(_HANDED_OVER, text):
        spans.append(handed_over.span("value"))
    return _replace(text, spans)


def asks_for_secret(text: str) -> bool:
    """Whether a message ends by asking for a credential."""
    ending = text[-_REQUEST_CHARS:].lower()
    lists = groups("secrets")
    names_a_credential = any(word in ending for word in lists["asked_for"])
    return names_a_credential and any(word in ending for word in lists["asking"])


def _secrets_after_label(text: str, label: str, label_end: int) -> Iterator[_Span]:
    is_weak = label in groups("secrets")["weak_labels"]
    if is_weak and _ends_another_word(text, label_end - len(label)):
        return
    if value := _labelled_value(text, label, label_end, is_weak=is_weak):
        yield value
    if not is_weak:
        yield from _passwords_after(text, label_end)


def _ends_another_word(text: str, label_start: int) -> bool:
    """Whether a label is like the "key" of "monkey" or the "pass" of "bypass", and not like that of "apiKey"."""
    before = text[label_start - 1 : label_start]
    return before.isascii() and before.isalpha() and not text[label_start].isupper()


def _labelled_value(text: str, label: str, label_end: int, *, is_weak: bool) -> _Span | None:
    """The value that follows a label, if it is a secret."""
    match = _VALUE.match(text, label_end)
    if not match:
        return None
    if label.isascii() and match.end("gap") == label_end:  # The label only starts a word, as in "keyboard".
        return None
    if match["quote"]:
        start = match.start("quoted")
        value = match["quoted"]
    else:
        start = match.start("bare")
        value = match["bare"].rstrip(".,;)}\"'`")
    if not value or _is_stand_in(value):
        return None
    end = start + len(value)
    if is_weak and not _looks_like_a_key(value):
        return None
    if _could_be_secret(value) or _is_stated_outright(match, end):
        return start, end
    return None


def _is_stand_in(value: str) -> bool:
    """Whether a value only points to a secret, or talks about one: a variable, a path, a placeholder or "wrong"."""
    if re.fullmatch(_SHELL_VARIABLE, value) or value.startswith(_STARTS_OF_STAND_INS):
        return True
    return bool(re.fullmatch(_ABSOLUTE_PATH, value)) or value.lower() in groups("secrets")["not_values"]


def _is_stated_outright(match: re.Match[str], value_end: int) -> bool:
    """Whether the sentence makes a secret even of a plain word, as "the password is sunflower." does."""
    text = match.string
    separator = text[match.start() : match.start("gap")]
    if not (len(separator) > 1 or match["assigned"] or separator in ("是", "为")):
        return False
    if match["quote"] or not match["gap"]:
        return True
    following = text[value_end : value_end + 2]
    return following == ", " or not following.strip(".,;。，\n")


def _looks_like_a_key(value: str) -> bool:
    if len(value) < _MIN_WEAKLY_LABELLED_CHARS or not _could_be_secret(value):
        return False
    return _has_digit(value) and not _IDENTIFIER.fullmatch(value)


def _passwords_after(text: str, label_end: int) -> Iterator[_Span]:
    """However the sentence goes on after a label, a word of both cases with a digit in it is the secret."""
    clause = re.split(_SENTENCE_END, text[label_end : label_end + _CLAUSE_CHARS])[0]
    for word in _PASSWORD.finditer(clause):
        is_jargon = word[0].lower().startswith(groups("secrets")["jargon"])
        if word.start() < _MAX_PASSWORD_DISTANCE and not is_jargon:
            yield label_end + word.start(), label_end + word.end()


def _could_be_secret(word: str) -> bool:
    """Whether a word is more than a plain word, a small number, a file name or an address."""
    if len(word) < _MIN_SECRET_CHARS or MARK in word or re.fullmatch(_HARMLESS_WORD, word):
        return False
    return bool(re.search(_SIGN_OF_A_SECRET, word))


def _is_opaque_token(word: str) -> bool:
    if not re.fullmatch(_PASTED_TOKEN, word):
        return False
    if _UUID.fullmatch(word) or re.fullmatch(_NAME_WITH_VERSION, word):
        return False
    if re.fullmatch(_HEX, word):
        return len(word) >= _MIN_HEX_SECRET_CHARS and len(word) != _COMMIT_ID_CHARS
    if _switch_rate(word) < _MIN_PASTED_SWITCH_RATE:
        return False
    return _has_digit(word) and not re.search(_SIGN_OF_A_PATH, word)


def _is_random(token: str) -> bool:
    """Whether both cases and digits alternate as often as chance would have it. Identifiers, paths and hex do not."""
    if not (_has_digit(token) and re.search(r"[a-z]", token) and re.search(r"[A-Z]", token)):
        return False
    longest_part = max(re.split(r"[/_-]", token), key=len)
    return len(longest_part) >= _MIN_RANDOM_PART_CHARS and _switch_rate(longest_part) >= _MIN_RANDOM_SWITCH_RATE


def _has_digit(word: str) -> bool:
    return bool(re.search(r"\d", word))


def _switch_rate(word: str) -> float:
    """How often neighbouring characters differ in class: digit, upper case or other."""
    classes = [(character.isdigit(), character.isupper()) for character in word]
    switches = [left for left, right in pairwise(classes) if left != right]
    return len(switches) / len(word)


def _lower_ascii(text: str) -> str:
    """Only ASCII letters are lowered, since lowering others can change a text's length and so shift every position."""
    if text.isascii():
        return text.lower()
    return text.encode("utf-8", "surrogatepass").lower().decode("utf-8", "surrogatepass")


def _replace(text: str, spans: list[_Span]) -> str:
    """Put the mark in place of each span. Spans that overlap share one mark."""
    parts = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            parts += [text[position:start], MARK]
        position = max(position, end)
    return "".join(parts) + text[position:]


@cache
def _needles() -> ahocorasick.Automaton:
    """Finds in one pass the labels, and the needles of the shapes that could match. A label has an empty shape."""
    lists = groups("secrets")
    automaton = ahocorasick.Automaton()
    for label in lists["labels"] + lists["weak_labels"]:
        automaton.add_word(label, (label, ""))
    for item in lists["shapes"]:
        needles, _, shape = item.partition(" => ")
        for needle in needles.split(","):
            automaton.add_word(needle, (needle, shape))
    automaton.make_automaton()
    return automaton
