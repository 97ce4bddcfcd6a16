"""Cuts sentences into claims, each of which can stand alone as an entry and so can change alone."""

import re
from itertools import islice
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.text.cues import normalised
from automemory.text.sentences import masked, unquoted
from automemory.text.terms import is_han

# Where one clause may end and the next begin. A Chinese writer often leaves a space for a comma.
_CLAUSE_BREAK = re.compile(
    r"\s*[,;]\s+(?:(?:and|also|plus)\s+)?|\s+and\s+(?:also\s+)?"
    r"|(?:\s*[，；]\s*|(?<=[\u3400-\u9fff])[, ]+(?=[\u3400-\u9fff]))(?:另外|还有|而且|并且)?"
)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_CHINESE_ENDS = "。！？；，："  # No space follows these.
_MIN_CLAIM_WORDS = 3
_MAX_LEAD_IN_WORDS = 5
_MAX_LEANING_WORDS = 8
_OWNER_AS_SUBJECT = re.compile(r"(?i)\b(I)\b|(我)(?![的们家妈爸老儿女姐哥弟妹])")


class Claim(NamedTuple):
    """One or more clauses that say one thing, and the positions of the sentences that they come from."""

    text: str
    positions: tuple[int, ...]

    def followed_by(self, other: "Claim") -> "Claim":
        """Both as one claim. Two clauses of one sentence get their comma back."""
        text = self.text
        if other.positions[0] == self.positions[-1]:
            text += "，" if is_han(text[-1]) else ","
        return Claim(joined([text, other.text]), (*self.positions, *other.positions))


def claims_in(sentences: list[str], rules: Rules) -> list[Claim]:
    """The claims of a message, in order. A sentence that leans on the one before it stays with that one."""
    claims: list[Claim] = []
    for position, sentence in enumerate(sentences):
        first, *others = _independent_clauses(sentence, rules)
        if claims and (is_lead_in(claims[-1].text, rules) or _leans_back(first, _cues_in(first, rules))):
            claims[-1] = claims[-1].followed_by(Claim(first, (position,)))
        else:
            claims.append(Claim(first, (position,)))
        claims += [Claim(clause, (position,)) for clause in others]
    return claims


def is_lead_in(text: str, rules: Rules) -> bool:
    """Whether a text only announces what follows, as "Remember this!" and "From now on:" do."""
    if word_count(text) > _MAX_LEAD_IN_WORDS:
        return False
    return "lead_in" in _cues_in(text, rules)


def word_count(text: str) -> int:
    """How many words a text has. Each Chinese character counts as one."""
    return len(_WORD.findall(text))


def has_words(text: str, count: int) -> bool:
    """Whether a text has at least this many words. The rest of it is not read."""
    return len(list(islice(_WORD.finditer(text), count))) == count


def joined(texts: list[str]) -> str:
    """The texts one after the other, with a space where the language wants one."""
    whole = ""
    for text in texts:
        if whole and whole[-1].isalnum():  # A line ended there, with no stop.
            whole += "；" if is_han(whole[-1]) else ";"
        if whole and whole[-1] not in _CHINESE_ENDS:
            whole += " "
        whole += text
    return whole


def _independent_clauses(sentence: str, rules: Rules) -> list[str]:
    """Cut before each clause that has a subject of its own, that shares the owner as its subject, or that asks."""
    breaks = list(_CLAUSE_BREAK.finditer(masked(sentence)))
    clauses = []
    start = 0
    subject = ""  # what the clause at `start` lacks
    for number, here in enumerate(breaks, start=1):
        end = breaks[number].start() if number < len(breaks) else len(sentence)
        before = subject + sentence[start : here.start()]
        next_subject = _subject_to_add(before, sentence[here.end() : end], rules)
        if next_subject is not None:
            clauses.append(before)
            start = here.end()
            subject = next_subject
    clauses.append(subject + sentence[start:])
    return clauses


def _subject_to_add(before: str, clause: str, rules: Rules) -> str | None:
    """What a clause needs in front to stand alone, which may be nothing. None if it belongs to what is before it."""
    if min(word_count(before), word_count(clause)) < _MIN_CLAIM_WORDS:
        return None
    cues = _cues_in(clause, rules)
    cues_before = _cues_in(before, rules)
    if _leans_back(clause, cues) or "condition" in cues_before or is_lead_in(before, rules):
        return None
    if "new_subject" in cues or "asks" in cues or {"named_thing", "finite_verb"} <= cues:
        return ""
    owner = _OWNER_AS_SUBJECT.search(before)
    if owner and "owners_verb" in cues:
        return "I " if owner[1] else "我"
    return None


def _leans_back(clause: str, cues: set[str]) -> bool:
    """In a short clause, an "it" or a "there" has nothing to point at but what came before."""
    return "dependent" in cues or ("pronoun" in cues and word_count(clause) <= _MAX_LEANING_WORDS)


def _cues_in(text: str, rules: Rules) -> set[str]:
    return rules.cue_finder.find(normalised(unquoted(text)))
