"""Decides what of a finding other agents may read."""

import re

from automemory.capture.judge.rules import Rules
from automemory.capture.origins import Origin
from automemory.records import Finding, Kind
from automemory.text.sentences import sentences

# These say who and where, as opposed to what went wrong. Each stands with what replaces it.
_PARTICULARS = (
    (r"[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})+", "[email]"),
    (r"(?i)(?:/home/|/Users/|[a-z]:\\Users\\|~/)[^\s'\"`:,]*", "[path]"),  # in a home folder
    (r"(?<=://)([^\s/]{1,200})/[^\s'\"`]*", r"\1/…"),  # what follows the host in a URL
    (r"\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b", "[address]"),  # an IP address of another machine
    (r"\+?\d[\d -]{8,20}\d", "[number]"),  # a phone or account number
)
# Something of a person who is named in full, as in "Maria Keller's order".
_NAMED_PERSONS = re.compile(r"\b[A-Z][a-z]+ [A-Z][a-z]+['’]s\b")
_CLAUSE_END = re.compile(r"[,，;；] ?")
_PLAIN_WORD = re.compile(r"[\w:-]+")
_PROGRAM_WORDS = 2  # the tool and its program, as in "exec: curl"


def shared_part(finding: Finding, rules: Rules) -> Finding | None:
    """A practice that is about nobody; of a failure of an API, the network, a config or a permission, the symptom."""
    if finding.source == Origin.GUEST or finding.amends:
        return None
    if finding.kind == Kind.PRACTICE:
        return _shared_practice(finding, rules)
    if finding.kind == Kind.ERROR:
        return _shared_error(finding, rules)
    return None


def _shared_practice(practice: Finding, rules: Rules) -> Finding | None:
    if any(_is_personal(sentence, rules) for sentence in sentences(practice.text)):
        return None
    return practice._replace(text=_without_particulars(practice.text))


def _shared_error(error: Finding, rules: Rules) -> Finding | None:
    parts = [error.text]
    if error.source != Origin.TOOL:
        parts = _impersonal_parts(error.text, rules)
    if not error.tried.startswith("model API"):
        parts = [part for part in parts if "infrastructure" in rules.cues_in(part)]
    if not parts:
        return None
    symptom = _without_particulars(" ".join(parts))
    program = [word for word in error.tried.split()[:_PROGRAM_WORDS] if _PLAIN_WORD.fullmatch(word)]
    return error._replace(text=symptom, tried=" ".join(program), context="")


def _impersonal_parts(text: str, rules: Rules) -> list[str]:
    """The sentences of a text or, if one is about somebody, the clauses that are not."""
    said = sentences(text)
    if not any(_is_personal(sentence, rules) for sentence in said):
        return said
    clauses = []
    for sentence in said:
        clauses += _CLAUSE_END.split(sentence)
    return [clause for clause in clauses if not _is_personal(clause, rules)]


def _is_personal(text: str, rules: Rules) -> bool:
    return "personal" in rules.cues_in(text) or bool(_NAMED_PERSONS.search(text))


def _without_particulars(text: str) -> str:
    for pattern, replacement in _PARTICULARS:
        text = re.sub(pattern, replacement, text)
    return text
