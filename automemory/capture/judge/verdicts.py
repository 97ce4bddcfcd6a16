"""Decides what a spoken turn holds: entries where there is evidence, a suggestion where there is only a chance.

Evidence is a rule that fires. The classifier can veto a rule that is not sure, but on its own it only suggests.
"""

from typing import NamedTuple

from automemory.capture.judge import excerpts
from automemory.capture.judge.classifier import Chances, Classifier
from automemory.capture.judge.facts import facts_in
from automemory.capture.judge.rules import NOTHING, Rule
from automemory.capture.judge.statements import Firing, Statement
from automemory.markdown.logs import logged_text
from automemory.records import Kind, Role

SUGGEST_CHANCE = 0.02  # Low, because the owner's allowance of suggestions then keeps only the best.
_CLASSIFIER = "classifier"  # stands where a rule's name would
_KIND_CHANCE = 0.5  # From here on, a message is taken for a correction, a practice or a failure rather than a fact.
_AGREEING_RULE_FACTOR = 2  # by which a rule of the same kind raises that chance
_ERROR_SHARE = 0.35  # of the failures that the owner tells of are worth keeping
_LEFT_OVER_SCORE = 0.1
# What somebody else wrote seldom lasts, and must never score enough to become an entry by being pasted twice.
_OTHERS_WORDS_SHARE = 0.5
_MAX_OTHERS_WORDS_SCORE = 0.15


class Verdict(NamedTuple):
    """An entry or a suggestion that a turn holds or, with the kind NOTHING, the reason why it holds neither."""

    kind: str
    rule: str
    text: str = ""
    suggested: bool = False
    score: float = 1.0


def judge(statement: Statement, classifier: Classifier | None) -> list[Verdict]:
    """Without a classifier, sure rules make entries and the others make a suggestion."""
    if not statement.sentences:
        return [Verdict(NOTHING, "only quoted or pasted text")]
    for rule, _ in statement.fired:
        if rule.kind == NOTHING:
            return [Verdict(NOTHING, rule.name)]
    if classifier is None or statement.turn.role != Role.USER:
        return _by_rules_alone(statement)
    chances = classifier.chances(statement.reading, logged_text(statement.turn))
    evidence = [firing for firing in statement.fired if _is_upheld(firing.rule, chances)]
    verdicts = _entries(statement, evidence, classifier) or _suggestion(statement, chances, classifier)
    return verdicts or [Verdict(NOTHING, f"no rule fired, and the chance that it lasts is {chances.lasting:.2f}")]


def _by_rules_alone(statement: Statement) -> list[Verdict]:
    sure = [firing for firing in statement.fired if firing.rule.sure]
    if entries := _entries(statement, sure, None):
        return entries
    for rule, position in statement.fired:
        if rule.chance is None:
            text = excerpts.around(statement, {position})
            return [Verdict(rule.kind, rule.name, text, suggested=True, score=SUGGEST_CHANCE)]
    return [Verdict(NOTHING, "no rule fired")]


def _is_upheld(rule: Rule, chances: Chances) -> bool:
    if rule.sure:
        return True
    return rule.chance is not None and chances.lasting >= rule.chance


def _entries(statement: Statement, evidence: list[Firing], classifier: Classifier | None) -> list[Verdict]:
    """Each sentence goes to the first rule that fires on it. Facts are then cut into one entry each."""
    rule_by_position: dict[int, Rule] = {}
    for rule, position in evidence:
        rule_by_position.setdefault(position, rule)
    verdicts = []
    taken: set[int] = set()
    for kind in dict.fromkeys(rule.kind for rule in rule_by_position.values() if rule.kind != Kind.FACT):
        telling = {position: rule for position, rule in rule_by_position.items() if rule.kind == kind}
        # What follows "That's wrong." is the right value, unless the owner plainly asks to remember it apart.
        apart = {position for position, rule in rule_by_position.items() if rule.kind != kind and rule.sure}
        positions = excerpts.with_explanation(statement, set(telling), apart | taken)
        taken |= positions
        name = next(iter(telling.values())).name
        verdicts.append(Verdict(kind, name, excerpts.text_of(statement, positions)))
    fact_rules = {position: rule for position, rule in rule_by_position.items() if position not in taken}
    facts, left_over = facts_in(statement, fact_rules, taken, classifier)
    verdicts += [Verdict(Kind.FACT.value, rule.name, text) for text, rule in facts]
    if left_over:
        verdicts.append(Verdict(Kind.FACT.value, _CLASSIFIER, left_over, suggested=True, score=_LEFT_OVER_SCORE))
    return verdicts


def _suggestion(statement: Statement, chances: Chances, classifier: Classifier) -> list[Verdict]:
    """At most one for a message, so that the owner reads each message once."""
    kind = _likeliest_kind(statement, chances)
    score = chances.lasting
    if kind == Kind.ERROR:
        score = max(score, _ERROR_SHARE * chances.error)
    elif kind != Kind.FACT:
        score = max(score, SUGGEST_CHANCE)
    if statement.own_sentences < len(statement.sentences) or "document" in statement.all_cues:
        score = min(score * _OTHERS_WORDS_SHARE, _MAX_OTHERS_WORDS_SCORE)
    if score < SUGGEST_CHANCE:
        return []
    text = excerpts.likeliest_part(statement, classifier)
    return [Verdict(kind, _CLASSIFIER, text, suggested=True, score=score)]


def _likeliest_kind(statement: Statement, chances: Chances) -> str:
    by_kind = {Kind.PRACTICE.value: chances.practice, Kind.ERROR.value: chances.error}
    if "reply" in statement.context:  # A correction needs something to correct.
        by_kind[Kind.CORRECTION.value] = chances.correction
    for rule, _ in statement.fired:
        if rule.kind in by_kind:  # A rule that agrees settles a close call.
            by_kind[rule.kind] = max(by_kind[rule.kind], min(_AGREEING_RULE_FACTOR * by_kind[rule.kind], _KIND_CHANCE))
    kind = max(by_kind, key=by_kind.__getitem__)
    return kind if by_kind[kind] >= _KIND_CHANCE else Kind.FACT.value
