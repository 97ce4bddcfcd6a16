"""Decides where a finding goes, and what of it other agents may read."""

import re
from collections.abc import Collection
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.capture.origins import Origin
from automemory.capture.particulars import has_particulars, mentions, without_particulars
from automemory.records import Finding, Kind
from automemory.scopes import GLOBAL, ScopeKind
from automemory.text.people import people_in
from automemory.text.sentences import sentences

_CLAUSE_END = re.compile(r"[,，;；] ?")
_PLAIN_WORD = re.compile(r"[\w:-]+")
# Code in backticks, a path, a file, an identifier or a call.
_CODE = re.compile(r"`|(?<![\w/])[a-z.]*/[\w.]|\w\w\.[a-z]{1,4}\b(?<!\.com)(?<!\.org)|\b[a-z]+_[a-z]|\w\(\)")
_PROGRAM_WORDS = 2  # the tool and its program, as in "exec: curl"


class Placed(NamedTuple):
    """A finding, and the scope whose entries it goes to."""

    finding: Finding
    scope: str


def place(finding: Finding, scope: str, rules: Rules, *, agent: str, open_scopes: Collection[str]) -> list[Placed]:
    """Where a finding from a conversation of this scope goes. Any place after the first gets a copy.

    What the owner says of themselves in a project goes to the agent's scope. A general practice goes to the shared file
    alone. An error stays, and its symptom is copied. Nothing leaves for a scope that is not among `open_scopes`.
    """
    own = Placed(finding, scope)
    if finding.suggested or finding.amends or finding.source == Origin.GUEST:
        return [own]
    agent_scope = ScopeKind.AGENT.named(agent)
    if ScopeKind.PROJECT.includes(scope) and agent_scope in open_scopes and _is_about_the_owner(finding):
        return [Placed(finding, agent_scope)]
    if not (ScopeKind.AGENT.includes(scope) and GLOBAL in open_scopes):
        return [own]
    if finding.kind == Kind.PRACTICE and _is_general(finding.text, rules):
        return [Placed(finding._replace(context=""), GLOBAL)]
    if finding.kind == Kind.ERROR and (symptom := _symptom_of(finding, rules)):
        return [own, Placed(symptom, GLOBAL)]
    return [own]


def _is_about_the_owner(finding: Finding) -> bool:
    """Whether a statement is of the owner's life or taste, and not of the repository, its code or its tools."""
    if finding.kind not in (Kind.FACT, Kind.CORRECTION):
        return False
    if _CODE.search(finding.text) or mentions("repository", finding.text):
        return False
    has_a_relative = bool(people_in(finding.text)) and mentions("speaker", finding.text)
    return has_a_relative or mentions("owner", finding.text)


def _is_general(advice: str, rules: Rules) -> bool:
    """Whether advice names nobody, and nothing of the owner's."""
    if mentions("standing", advice) and not mentions("recommending", advice):
        return False
    return not (_is_personal(advice, rules) or mentions("household", advice) or has_particulars(advice))


def _symptom_of(error: Finding, rules: Rules) -> Finding | None:
    """What others can learn from a failure of an API, the network, a config or a permission."""
    if mentions("codes", error.text):
        return None
    parts = [error.text]
    if error.source != Origin.TOOL:
        parts = _impersonal_parts(error.text, rules)
    is_of_the_model = error.tried.startswith("model API")
    if not is_of_the_model:
        parts = [part for part in parts if "infrastructure" in rules.cues_in(part)]
    if not parts:
        return None
    program = error.tried.split()[:_PROGRAM_WORDS]
    if not (is_of_the_model or mentions("shells", " ".join(program[:1]))):
        program = program[:1]  # What any other tool is given is the owner's.
    tried = " ".join(word for word in program if _PLAIN_WORD.fullmatch(word))
    return error._replace(text=without_particulars(" ".join(parts)), tried=tried, context="", fix="", session=None)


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
    return "personal" in rules.cues_in(text) or bool(people_in(text))
