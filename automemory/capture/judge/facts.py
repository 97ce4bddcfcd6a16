"""Cuts the lasting part of a message into facts, one to an entry.

A fragment that makes no sense alone is worse than an entry with two facts, so claims part only where that is plain.
"""

from typing import NamedTuple

from automemory.capture.judge.claims import Claim, claims_in, is_lead_in, word_count
from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.excerpts import ASIDES, MAX_TEXT_CHARS, claim_chance, fitted
from automemory.capture.judge.rules import Rule
from automemory.capture.judge.statements import Statement
from automemory.text.plain import one_line

MAX_FACTS = 8  # from one message
# How likely a claim must be to last: in a sentence on which a rule fired that is not sure, and in any other sentence.
_BESIDE_A_RULE_CHANCE = 0.15
_ALONE_CHANCE = 0.7
_LEFT_OVER_CHANCE = 0.3  # A claim this likely that makes no entry is worth a suggestion.
_MIN_LISTED_WORDS = 4
_STATES_A_FACT = frozenset({"identity", "taste", "relative", "standing_told", "standing_order", "decision"})


class Fact(NamedTuple):
    """The text of one entry, and the rule that is the evidence for it."""

    text: str
    rule: Rule


class Facts(NamedTuple):
    """What a message holds, and the text of whatever else in it may last."""

    facts: list[Fact]
    left_over: str = ""


class _Weighed(NamedTuple):
    claim: Claim
    cues: set[str]
    chance: float
    rule: Rule | None  # the one that fired on its sentence


def facts_in(
    statement: Statement, rule_by_position: dict[int, Rule], taken: set[int], classifier: Classifier | None
) -> Facts:
    """The facts of a message on whose sentences these rules fired. The `taken` sentences are part of other entries."""
    if not rule_by_position:
        return Facts([])
    weighed = _weigh(statement, _with_announced(statement, rule_by_position), taken, classifier)
    kept = [one for one in weighed if _is_kept(one)]
    if not any(one.rule for one in kept):
        marked = [one for one in weighed if one.rule]
        kept += sorted(marked, key=lambda one: one.chance)[-1:]
    first_rule = next(iter(rule_by_position.values()))
    facts = [Fact(one_line(one.claim.text, MAX_TEXT_CHARS), one.rule or first_rule) for one in _grouped(weighed, kept)]
    others = {one.claim: one.chance for one in weighed if one not in kept}
    has_more = any(one.chance >= _LEFT_OVER_CHANCE for one in weighed if one not in kept)
    return Facts(facts[:MAX_FACTS], fitted(others) if has_more else "")


def _with_announced(statement: Statement, rule_by_position: dict[int, Rule]) -> dict[int, Rule]:
    """A rule that fires on a bare "Remember this:" speaks for every sentence after it."""
    marked = dict(rule_by_position)
    for position, rule in rule_by_position.items():
        if is_lead_in(statement.sentences[position], statement.rules):
            for later in range(position + 1, len(statement.sentences)):
                marked.setdefault(later, rule)
    return marked


def _weigh(
    statement: Statement, marked: dict[int, Rule], taken: set[int], classifier: Classifier | None
) -> list[_Weighed]:
    """The owner's claims. A "Remember that!" with nothing after it points at something that we cannot name."""
    rules = statement.rules
    weighed = []
    for claim in claims_in(statement.sentences[: statement.own_sentences], rules):
        if taken.isdisjoint(claim.positions) and not is_lead_in(claim.text, rules):
            fired = [marked[position] for position in claim.positions if position in marked]
            surest = max(fired, key=lambda rule: rule.sure, default=None)
            weighed.append(_Weighed(claim, rules.cues_in(claim.text), claim_chance(claim, rules, classifier), surest))
    return weighed


def _is_kept(one: _Weighed) -> bool:
    if one.rule is None:
        return one.chance >= _ALONE_CHANCE
    holds_the_rules_cue = not one.rule.when[0].isdisjoint(one.cues)
    is_aside = not one.cues.isdisjoint(ASIDES)
    if one.rule.sure and (holds_the_rules_cue or not is_aside):
        return True
    return one.chance >= (_ALONE_CHANCE if is_aside else _BESIDE_A_RULE_CHANCE)


def _grouped(weighed: list[_Weighed], kept: list[_Weighed]) -> list[_Weighed]:
    """The kept claims, each joined to the one just before it unless both can stand alone."""
    groups: list[_Weighed] = []
    follows_kept = False
    for one in weighed:
        if one not in kept:
            follows_kept = False
            continue
        if follows_kept and not (_stands_alone(groups[-1]) and _stands_alone(one)):
            before = groups[-1]
            claim = before.claim.followed_by(one.claim)
            groups[-1] = _Weighed(claim, before.cues | one.cues, before.chance, before.rule or one.rule)
        else:
            groups.append(one)
        follows_kept = True
    return groups


def _stands_alone(one: _Weighed) -> bool:
    """Its own words say that it is a fact, or it is an item of a list that the owner asked us to remember."""
    if not one.cues.isdisjoint(_STATES_A_FACT):
        return True
    is_dictated = one.rule is not None and one.rule.sure
    return is_dictated and word_count(one.claim.text) >= _MIN_LISTED_WORDS
