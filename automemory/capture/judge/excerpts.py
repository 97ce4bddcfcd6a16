"""Chooses the words of a turn that become the text of an entry or a suggestion."""

from functools import reduce

from automemory.capture.judge.claims import Claim, claims_in, joined
from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.rules import Rules
from automemory.capture.judge.statements import Statement, reading_of
from automemory.text.plain import one_line

MAX_TEXT_CHARS = 600
_MAX_TELLING_SENTENCES = 2
ASIDES = frozenset({"question", "asks", "offer"})


def text_of(statement: Statement, positions: set[int]) -> str:
    """These sentences, on one line."""
    return one_line(joined([statement.sentences[position] for position in sorted(positions)]), MAX_TEXT_CHARS)


def with_explanation(statement: Statement, telling: set[int], apart: set[int]) -> set[int]:
    """The telling sentences and what explains them: all of a brief message, else the sentence after each."""
    first_few = set(sorted(telling)[:_MAX_TELLING_SENTENCES])
    candidates = set(range(len(statement.sentences)))
    if "brief" not in statement.context:
        candidates &= {position + 1 for position in first_few}
    explaining = {position for position in candidates - apart if _is_to_the_point(statement, position)}
    return first_few | explaining


def around(statement: Statement, telling: set[int]) -> str:
    """The telling sentences with their explanation, on one line."""
    return text_of(statement, with_explanation(statement, telling, apart=set()))


def likeliest_part(statement: Statement, classifier: Classifier) -> str:
    """A short message whole, since whoever reviews it needs the context. Of a long one, the likeliest claims."""
    if "short" in statement.context:
        return text_of(statement, set(range(len(statement.sentences))))
    claims = claims_in(statement.sentences, statement.rules)
    return fitted({claim: claim_chance(claim, statement.rules, classifier) for claim in claims})


def fitted(chances: dict[Claim, float]) -> str:
    """The likeliest of these claims that fit into one text, in their order."""
    room = MAX_TEXT_CHARS
    chosen: set[Claim] = set()
    for claim in sorted(chances, key=chances.__getitem__, reverse=True):
        if len(claim.text) < room or not chosen:
            chosen.add(claim)
            room -= len(claim.text) + len(", ")
    whole = reduce(Claim.followed_by, [claim for claim in chances if claim in chosen])
    return one_line(whole.text, MAX_TEXT_CHARS)


def claim_chance(claim: Claim, rules: Rules, classifier: Classifier | None) -> float:
    """How likely a claim is to be the part of its message that lasts."""
    if classifier is None:
        return 0
    return classifier.chances(reading_of(claim.text, rules)).claim


def _is_to_the_point(statement: Statement, position: int) -> bool:
    return statement.cues[position].isdisjoint(ASIDES | {"courtesy"})
