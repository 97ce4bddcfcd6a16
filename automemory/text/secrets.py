"""Removes secrets from text. The shapes and labels are in `data/secrets.txt`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import ahocorasick

from automemory.text import secret_looks as looks
from automemory.text.lists import groups
from automemory.text.secret_labels import (
    Label,
    Secret,
    Sort,
    follows,
    labelled_secrets,
    names_a_credential,
    words_between,
)

MARK = looks.MARK
MAX_REPEATED_VALUES = 50

_SHAPE_GROUPS = ("shapes", "places", "possible_places")
_JUDGED_CHARS = 300

# Random tokens, wherever they stand. The table turns a text into runs of `x` where it has a token's characters.
_TOKEN = re.compile(r"(?<![\w/.+=-])[A-Za-z0-9+_=-][A-Za-z0-9+/_=-]{19,}", re.ASCII)
_TOKEN_TABLE = bytes(ord("x" if re.match(rb"[\w+/=-]", bytes([byte])) else " ") for byte in range(256))
_TOKEN_RUN = b"x" * 20

# The rest of a key that was wrapped onto the next line.
_WRAPPED_REST = re.compile(r"\r?\n *([\w+/-]{4,200}={0,2})(?![\w:=(]|\.\w)", re.ASCII)
_MIN_REPEATED_CHARS = 5
_QUOTES = "`*\"'“「"

# A request for a credential, and the answer to it.
_REQUEST_CHARS = 400  # A message asks at its end.
_SENTENCE_END = r"(?<!\d)[.?!]\s|[。？！]"
_HANDED_OVER = re.compile(
    r"(?:(?:ok|okay|sure|yes|好的?)[,，]? ?)?(?:it's|it is|try|here(?: you go| it is)?[:,]|sure[:,]|就?是|给你[:：，]?)"
    r" ?(?P<value>[!-~]{4,})\s*",
    re.IGNORECASE,
)


class _Shape(NamedTuple):
    group: str  # of `data/secrets.txt`
    pattern: str


def redact(text: str, *, keep_lines: bool = False) -> str:
    """Replace known shapes, labelled values and random-looking tokens. With `keep_lines`, lines keep their numbers."""
    found = find_secrets(text)
    return replace(text, found, keep_lines=keep_lines) if found else text


def redact_certain(text: str) -> str:
    """Replace only what is surely a secret. This is for a text of which no other copy is kept."""
    return replace(text, find_secrets(text, only_certain=True))


def redact_pasted(text: str) -> str:
    """A message that is nothing but one opaque token is a credential, unless it is a commit id, a UUID or a path."""
    if looks.is_opaque_token(text.strip("`\"' \n")):
        return MARK
    return text


def find_secrets(text: str, *, only_certain: bool = False) -> list[Secret]:
    """Where the secrets of a text are, repeats included. They may overlap."""
    # Only ASCII letters are lowered, since lowering others can change a text's length and so shift every position.
    lowered = text.encode("utf-8", "surrogatepass").lower()
    needles = list(_needles().iter(lowered.decode("utf-8", "surrogatepass")))
    has_long_token = _TOKEN_RUN in lowered.translate(_TOKEN_TABLE)
    if not needles and not has_long_token:
        return []
    labels: dict[int, Label] = {}  # by their ends, where the longest is found first
    shapes = set()
    for last_position, (length, meaning) in needles:
        end = last_position + 1
        if isinstance(meaning, _Shape):
            shapes.add(meaning)
        elif end not in labels:
            labels[end] = Label(end - length, end, meaning)
    found: list[Secret] = []
    if labels:
        found += labelled_secrets(text, list(labels.values()))
    for shape in shapes:
        found += _of_shape(text, shape)
    if has_long_token:
        found += [Secret(*match.span()) for match in _TOKEN.finditer(text) if looks.is_random(match[0])]
    if not found:
        return found
    if only_certain:
        found = [secret for secret in found if secret.certain]
    else:
        found += list(_wrapped_rests(text, found))
    return found + list(find_repeats(text, values_of(text, found)))


def find_in_answer(text: str) -> list[Secret]:
    """Where the reply to a request for a credential holds one."""
    answer = text.strip()
    if len(answer.split()) == 1 and answer.isascii():
        is_harmless = looks.is_ordinary(answer.strip(".!?`")) or not any(map(str.isalnum, answer))
        return [] if is_harmless else [Secret(text.index(answer), len(text.rstrip()))]
    found = []
    for word, place in words_between(text, 0, len(text)):
        is_code = looks.looks_like_a_code(word) and (word.isupper() or not word.isalpha())
        fits = is_code or looks.looks_like_a_password(word) or looks.looks_like_a_key(word)
        if fits and not follows(text, place.start, "before_a_name"):
            found.append(place)
    handed_over = _HANDED_OVER.fullmatch(text)
    if handed_over and not looks.is_ordinary(handed_over["value"].rstrip(".!")):
        found.append(Secret(*handed_over.span("value")))
    return found


def asks_for_secret(text: str) -> bool:
    """Whether a message ends by asking for a credential."""
    ending = text[-_REQUEST_CHARS:].lower()
    if not _any_of("asked_for").search(ending):
        return False
    was_named = False
    for sentence in re.split(_SENTENCE_END, ending):
        if _any_of("not_asking").search(sentence):
            continue
        named = _any_of("asked_for").finditer(sentence)
        if any(names_a_credential(sentence, Label(*match.span(), Sort.PASSWORD)) for match in named):
            was_named = True
            if _any_of("asking").search(sentence):
                return True
        if was_named and _any_of("asking_for_it").search(sentence):
            return True
    return False


def values_of(text: str, secrets: Iterable[Secret]) -> list[str]:
    """The values that are long enough to be recognised when they come again."""
    values = [text[start:end] for start, end, _ in secrets if _MIN_REPEATED_CHARS <= end - start <= _JUDGED_CHARS]
    return list(dict.fromkeys(values))[:MAX_REPEATED_VALUES]


def find_repeats(text: str, values: Iterable[str]) -> Iterator[Secret]:
    """Where known secrets stand as whole words. One that is a plain word counts only in quotes."""
    for value in values:
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            before = text[start - 1] if start else " "
            is_whole = not _is_in_a_word(before) and not _is_in_a_word(text[end : end + 1])
            if is_whole and (before in _QUOTES or not looks.is_plain(value)):
                yield Secret(start, end)
            start = text.find(value, end)


def replace(text: str, secrets: list[Secret], *, keep_lines: bool = False) -> str:
    """Put the mark in place of each secret. Those that overlap share one mark."""
    if not secrets:
        return text
    parts = []
    position = 0
    for start, end, _ in sorted(secrets):
        if start >= position:
            parts += [text[position:start], MARK]
        if keep_lines:
            parts.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join(parts) + text[position:]


def _of_shape(text: str, shape: _Shape) -> Iterator[Secret]:
    for match in re.finditer(shape.pattern, text, re.ASCII):
        start, end = match.span(match.lastindex or 0)  # Where a shape has a group, only the group is secret.
        value = text[start:end][:_JUDGED_CHARS]
        if match.lastindex and looks.is_stand_in(value):
            continue
        if shape.group == "shapes":
            yield Secret(start, end, certain=not re.fullmatch(r"[a-z-]+", value))
        elif shape.group == "places":
            yield Secret(start, end, certain=looks.looks_like_a_password(value))
        elif looks.looks_like_a_password(value):
            yield Secret(start, end)


def _wrapped_rests(text: str, secrets: list[Secret]) -> Iterator[Secret]:
    """What follows a key on the next lines, as long as that is no word."""
    ends = {secret.end for secret in secrets}
    for start, end, _ in secrets:
        rest = _WRAPPED_REST.match(text, end)
        if not rest or not looks.looks_like_a_key(text[start:end][:_JUDGED_CHARS]):
            continue
        while rest and rest.end() not in ends and _goes_on_with_a_key(rest[1]):
            ends.add(rest.end())
            yield Secret(*rest.span(1))
            rest = _WRAPPED_REST.match(text, rest.end())


def _goes_on_with_a_key(word: str) -> bool:
    return looks.could_be_secret(word) or (word.isupper() and not looks.is_ordinary(word))


def _is_in_a_word(character: str) -> bool:
    return character.isascii() and character.isalnum()


@cache
def _any_of(group: str) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, groups("secrets")[group])))


@cache
def _needles() -> ahocorasick.Automaton:
    """Finds in one pass the labels, and the needles of the shapes that could match."""
    lists = groups("secrets")
    automaton = ahocorasick.Automaton()
    for sort in Sort:
        for label in lists[sort]:
            automaton.add_word(label, (len(label), sort))
    for group in _SHAPE_GROUPS:
        for item in lists[group]:
            needles, _, pattern = item.partition(" => ")
            for needle in needles.split(","):
                automaton.add_word(needle, (len(needle), _Shape(group, pattern)))
    automaton.make_automaton()
    return automaton
