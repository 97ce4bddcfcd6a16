"""Finds the value that a label such as "password" names: after it, before it, below it or in its column."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from automemory.text import secret_looks as looks
from automemory.text.lists import groups


class Sort(StrEnum):
    """What a label names. Each is a group in `data/secrets.txt`."""

    PASSWORD = "password"
    PHRASE = "phrase"
    KEY = "key"
    CODE = "code"
    WEAK = "weak"
    VAGUE = "vague"


class Label(NamedTuple):
    """Where a text names a credential."""

    start: int
    end: int
    sort: Sort


class Secret(NamedTuple):
    """Where a text holds a secret."""

    start: int
    end: int
    certain: bool = False  # both its place and its looks say so, which is enough to remove it for good


_WEAK_SORTS = (Sort.WEAK, Sort.VAGUE)
_MAX_VALUE_CHARS = 300  # Only so much of a value is judged.
_MIN_UNSTATED_CHARS = 4
_LEAD_CHARS = 30
_CLAUSE_CHARS = 100
_MAX_LINE_CHARS = 2000
_MAX_IDLE_LINES = 4  # The search below a label ends after so many lines without a secret.
_MARKUP = " \t\r*_`\"'“”「」【】"

# What follows a label: filler such as "for the staging db", a separator, then the value.
_VALUE = re.compile(
    rf"""
    (?:s\b)? (?:_[a-z0-9_]{{1,20}})? (?:\\?["'`*\]](?!s\b)|</\w{{1,9}}>){{0,3}}  # the label's end and markup
    (?:\ ?[(（][^\n()（）]{{1,30}}[)）]\*{{0,2}})?  # a remark in brackets
    (?P<separator>
        \ {{0,3}} (?:[:=：＝]>?|->|→|[-–—](?=\ ))
      | (?:\ (?:for|of|on|to)\ [^\n:=,]{{1,40}}?)? (?:\ (?:is|was)\b(?:\ now)?:? | 's\b | \ to\b | :)
      | (?P<about>[^\x00-\x7f，。；]{{0,8}}?) \ ? (?:是|为|改成|换成|设成|设置成)[:：]?
      | \ {{0,40}} \|
      | >?  # or no separator at all
    )
    (?P<gap>(?:[\ \t　*]|</?(?:b|strong|code)>){{0,40}})
    (?: (?P<quote>\\?["'`“「【]) (?P<quoted>[^\n"'`”」】]{{1,200}}?) \\?["'`”」】]
      | (?P<bare>{looks.GROUPED}
          | (?:(?!</|<br|&\w{{1,20}}=|\|(?![!-~]))[!-~]){{1,{_MAX_VALUE_CHARS}}}) )
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_PHRASE = re.compile(r"[a-z]+(?: [a-z]+){2,23}(?= *(?:[\r\n,.，。]|$))")
_END_OF_A_STATEMENT = re.compile(r"[*`]*(?:, |[.;]? *(?:[\r\n|。，；(（]|<br|$)|\. )")
_SENTENCE_END = re.compile(r"[\n。|]|\. ")
_NAMED_AFTERWARDS = re.compile(r"(?: (?:is|as) (?:the|my|your|our|a)|就?是|作为)[^\n,.，。:：]{0,20}$")
_END_OF_A_TITLE = re.compile(
    r"s?(?: (?:is|are|for [^\n]{1,40})|是|为|如下)?[\s*_`]*(?:[(（].{1,30}[)）])?[:：]?[\s*|>-]*"
)
_LINE_PREFIX = re.compile(r"[\s>]*(?:[-*+•] |\d{1,2}[.)、] ?(?!\d))?")
_HEADING = re.compile(r"(#{1,6}) ")
_ONE_VALUE = re.compile(rf"{looks.GROUPED}|(?=.*[A-Za-z0-9])[!-~]{{3,}}(?<![.:])")
_TABLE_RULE = re.compile(r"[ |:]*-[ |:-]*\r?(?:\n|$)")
_BOTH_CASES = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w!@#$%^&*]+")


def labelled_secrets(text: str, candidates: list[Label]) -> Iterator[Secret]:
    """The values of the labels, which are in the order of the text.

    A label reaches only as far as the next one that is as strong, so that no stretch of text is read many times.
    """
    next_label = next_strong_label = len(text)
    for label in reversed(candidates):
        if not names_a_credential(text, label):
            continue
        is_weak = label.sort in _WEAK_SORTS
        yield from _secrets_of(text, label, reach=next_label if is_weak else next_strong_label)
        next_label = label.start
        if not is_weak:
            next_strong_label = label.start


def names_a_credential(text: str, label: Label) -> bool:
    """Whether a label is not like the "key" of "keyboard", "monkey", "cache key" or "key length"."""
    if _harmless_ending().match(text, label.end - 1):
        return False
    if label.sort not in (*_WEAK_SORTS, Sort.CODE) or not text[label.start].isascii():
        return True
    written = text[label.start : label.end]
    if written.lower() in groups("secrets")["capitals_only"] and not written.isupper():
        return False
    before = text[label.start - 1 : label.start]
    if before.isascii() and before.isalpha() and not text[label.start].isupper():
        return False
    return label.sort == Sort.CODE or not follows(text, label.start, "harmless_before")


def follows(text: str, position: int, group: str) -> bool:
    """Whether a word of the group stands before the position, with at most markup and a colon between."""
    lead = text[max(0, position - _LEAD_CHARS) : position].rstrip(_MARKUP + ":：=-").lower()
    return lead.endswith(groups("secrets")[group]) and bool(_last_word(group).search(lead))


def words_between(text: str, start: int, end: int) -> Iterator[tuple[str, Secret]]:
    """Each word that starts in a stretch of text, without the punctuation after it, and its place."""
    for match in looks.WORD.finditer(text, start, end + _MAX_VALUE_CHARS):
        if match.start() >= end:
            return
        word = match[0].rstrip(".?*")
        yield word[:_MAX_VALUE_CHARS], Secret(match.start(), match.start() + len(word))


def _secrets_of(text: str, label: Label, reach: int) -> Iterator[Secret]:
    line_end = _line_end(text, label.end)
    if text.find("|", label.end, line_end) >= 0 and _is_in_a_header(text, label, line_end):
        yield from _in_column(text, label, line_end)
        if _TABLE_RULE.match(text, line_end + 1):
            yield from (secret for secret in _stated(text, label) if secret.certain)
            return
    yield from _stated(text, label)
    yield from _in_clause(text, label, reach)
    yield from _before(text, label)
    if line_end < reach:
        yield from _below(text, label, line_end, reach)


def _fits(word: str, sort: Sort) -> bool:
    """Whether a word looks like what the label names."""
    if sort == Sort.CODE:
        return looks.looks_like_a_code(word)
    if sort in (Sort.PASSWORD, Sort.PHRASE):
        return looks.looks_like_a_password(word)
    return looks.looks_like_a_key(word)


def _stated(text: str, label: Label) -> Iterator[Secret]:
    """The value right after the label."""
    match = _VALUE.match(text, label.end)
    if not match:
        return
    if match["quote"]:
        start = match.start("quoted")
        value = match["quoted"]
    else:
        start = match.start("bare")
        value = match["bare"].rstrip(".,;:)}*\\\"'`")
    if start == label.end and text[start - 1].isascii():
        return
    phrase = _PHRASE.match(text, start) if label.sort == Sort.PHRASE and match["separator"] else None
    if phrase and _is_a_passphrase(phrase[0]):
        yield Secret(*phrase.span())
    if looks.is_stand_in(value):
        return
    end = start + len(value)
    if len(match["bare"] or "") == _MAX_VALUE_CHARS:
        end = _line_end(text, end)
    if _fits(value, label.sort):
        yield Secret(start, end, certain=_is_unmistakable(value, label.sort) and _leaves_no_doubt(match, value, end))
    elif _is_presented_as_a_secret(match, label, value, end):
        yield Secret(start, end)


def _is_a_passphrase(phrase: str) -> bool:
    """Whether words are a list, and no sentence such as "stored in the vault"."""
    return sum(map(looks.is_stand_in, phrase.split())) <= 1


def _leaves_no_doubt(match: re.Match[str], value: str, end: int) -> bool:
    """Whether the value is all that is said of the label itself, and not the start of a remark or of something else."""
    if not match["separator"] or match["about"]:
        return False
    return bool(match["quote"] or _END_OF_A_STATEMENT.match(match.string, end)) or looks.is_opaque_token(value)


def _is_presented_as_a_secret(match: re.Match[str], label: Label, value: str, end: int) -> bool:
    """Whether the sentence makes a secret of a value that does not look like one: "the password is sunflower"."""
    text = match.string
    is_flag = text.endswith("--", 0, label.start)
    ends_the_statement = bool(match["separator"] and _END_OF_A_STATEMENT.match(text, end))
    if looks.is_ordinary(value):  # People also make passwords of the names of products.
        return label.sort == Sort.PASSWORD and ends_the_statement and not match["about"] and looks.is_unusual(value)
    if label.sort == Sort.VAGUE:
        return False
    if label.sort == Sort.WEAK:
        is_set_apart = is_flag or match["separator"] or text.endswith(", ", 0, label.start)
        return bool(is_set_apart) and looks.looks_like_a_password(value) and not value.isdigit()
    if label.sort == Sort.CODE:
        return value.isdigit() and bool(match["separator"])
    if is_flag or (match["quote"] and match["separator"] and match["quoted"].isascii()):
        return True
    if not value.isascii():
        return False
    if match["separator"] == "=" and not match["gap"]:
        return True
    if label.sort == Sort.KEY:
        return looks.looks_like_a_password(value) or (ends_the_statement and value.islower())
    if len(value) >= _MIN_UNSTATED_CHARS and (value.isdigit() or looks.is_unusual(value)):
        return True
    chinese_goes_on = not text[end : end + 2].isascii()
    return ends_the_statement or bool(match["separator"] and chinese_goes_on and value.islower())


def _in_clause(text: str, label: Label, reach: int) -> Iterator[Secret]:
    """The values that the sentence comes to later, as in "changed the password from … to …"."""
    end = min(reach, label.end + _CLAUSE_CHARS)
    if sentence_end := _SENTENCE_END.search(text, label.end, end):
        end = sentence_end.start()
    for word, place in words_between(text, label.end, end):
        if not _fits(word, label.sort) or follows(text, place.start, "before_a_name"):
            continue
        is_set_apart = text[place.start - 1] in "`*\"'「“：" or text.endswith((": ", ", "), 0, place.start)
        needs_no_lead = label.sort not in _WEAK_SORTS and (looks.looks_like_a_key(word) or _BOTH_CASES.fullmatch(word))
        if is_set_apart or needs_no_lead or follows(text, place.start, "before_a_value"):
            yield place


def _before(text: str, label: Label) -> Iterator[Secret]:
    """The value in "… is the password"."""
    link = _NAMED_AFTERWARDS.search(text, max(0, label.start - _LEAD_CHARS), label.start)
    if not link:
        return
    for word, place in words_between(text, max(0, link.start() - _CLAUSE_CHARS), link.start()):
        if not text[place.end : link.start()].strip(_MARKUP) and _fits(word, label.sort):
            yield place


def _below(text: str, label: Label, line_end: int, reach: int) -> Iterator[Secret]:
    """The values in the lines under the label: alone, in a fence, as old and new, or as a step to follow."""
    is_title = bool(_END_OF_A_TITLE.fullmatch(text, label.end, line_end))
    title_level = _heading_level(text[_line_start(text, label.start) : label.start])
    is_first = True
    idle_lines = 0
    for start, line in _lines(text, line_end + 1, reach):
        content = line.strip(_MARKUP + ">")
        if not content or line.lstrip().startswith(("```", "~~~")):
            continue
        if level := _heading_level(line):
            if not is_title or level <= title_level:
                return
            is_first = title_level > 0  # A heading's meaning carries over to the headings under it.
            if is_first:
                continue
        found = list(_in_line_below(text, start, line, label.sort, is_title=is_title, is_first=is_first))
        yield from found
        idle_lines = 0 if found else idle_lines + 1
        if idle_lines == _MAX_IDLE_LINES:
            return
        is_first = False


def _heading_level(line: str) -> int:
    heading = _HEADING.match(line)
    return len(heading[1]) if heading else 0


def _in_line_below(text: str, start: int, line: str, sort: Sort, *, is_title: bool, is_first: bool) -> Iterator[Secret]:
    content = _LINE_PREFIX.sub("", line, count=1).strip(_MARKUP)
    is_named = is_title and is_first  # as plainly as on the label's own line
    is_set_apart = line.strip(_MARKUP) == content or f"`{content}`" in line
    if is_named and is_set_apart and _is_whole_value(content, sort):
        position = start + line.index(content)
        yield Secret(position, position + len(content), certain=_is_unmistakable(content, sort))
        return
    for word, place in words_between(text, start, start + len(line)):
        if not _fits(word, sort) or follows(text, place.start, "before_a_name"):
            continue
        is_alone = word == content and (is_title or sort != Sort.VAGUE)
        is_listed = is_title and sort not in _WEAK_SORTS
        if is_alone or is_listed or follows(text, place.start, "before_a_value"):
            yield place


def _is_whole_value(content: str, sort: Sort) -> bool:
    """Whether all of a line or a cell is the value that its title names."""
    if sort == Sort.PHRASE and _PHRASE.fullmatch(content):
        return _is_a_passphrase(content)
    if not _ONE_VALUE.fullmatch(content) or looks.is_ordinary(content):
        return False
    if sort in (Sort.PASSWORD, Sort.PHRASE):
        return True
    if sort in (Sort.KEY, Sort.WEAK) and not content.isdigit() and looks.looks_like_a_password(content):
        return True
    return _fits(content, sort)


def _is_in_a_header(text: str, label: Label, line_end: int) -> bool:
    """Whether the label's line is the first row of a table."""
    line_start = _line_start(text, label.start)
    above = text[_line_start(text, line_start - 1) : line_start] if line_start else ""
    return "|" not in above and text.startswith("\n", line_end)


def _in_column(text: str, label: Label, header_end: int) -> Iterator[Secret]:
    """The cells under a label in a table's first row."""
    column = text.count("|", _line_start(text, label.start), label.start)
    has_rule = bool(_TABLE_RULE.match(text, header_end + 1))
    for start, line in _lines(text, header_end + 1, len(text)):
        cells = line.split("|")
        if len(cells) == 1:
            return
        if column >= len(cells):
            continue
        cell_start = start + sum(len(cell) + 1 for cell in cells[:column])
        content = cells[column].strip(_MARKUP)
        is_phrase = label.sort == Sort.PASSWORD and _is_whole_value(content, Sort.PHRASE)
        if has_rule and (is_phrase or _is_whole_value(content, label.sort)):
            position = cell_start + cells[column].index(content)
            yield Secret(position, position + len(content), certain=_is_unmistakable(content, label.sort))
            continue
        for word, place in words_between(text, cell_start, cell_start + len(cells[column])):
            if _fits(word, label.sort) and not follows(text, place.start, "before_a_name"):
                yield place


def _is_unmistakable(value: str, sort: Sort) -> bool:
    """Whether a value's looks are good enough for it to be removed for good. The name of a key can look like a key."""
    if sort in (Sort.KEY, Sort.WEAK):
        return looks.is_opaque_token(value)
    return sort != Sort.VAGUE and _fits(value, sort)


def _lines(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Each line of a stretch of text, after its position."""
    while start < end:
        line_end = min(end, _line_end(text, start))
        yield start, text[start:line_end]
        start = line_end + 1


def _line_start(text: str, position: int) -> int:
    limit = max(0, position - _MAX_LINE_CHARS)
    return max(limit, text.rfind("\n", limit, position) + 1)


def _line_end(text: str, position: int) -> int:
    limit = min(len(text), position + _MAX_LINE_CHARS)
    found = text.find("\n", position, limit)
    return limit if found < 0 else found


@cache
def _last_word(group: str) -> re.Pattern[str]:
    """Matches a word of the group at the end of a text."""
    choices = [rf"\b{word}" if word[0].isascii() and word[0].isalpha() else word for word in groups("secrets")[group]]
    return re.compile(f"(?:{'|'.join(choices)})$", re.ASCII)


@cache
def _harmless_ending() -> re.Pattern[str]:
    """Matches from a label's last letter, if its word goes on or the next word names something else."""
    choices = "|".join(groups("secrets")["harmless_after"])
    return re.compile(rf"[A-Za-z](?!s\b)[a-z]|.[ _-]?(?i:{choices})s?(?![A-Za-z0-9])", re.ASCII)
