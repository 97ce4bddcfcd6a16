"""Chooses the sentences of a turn that become the text of an entry."""

from typing import TYPE_CHECKING

from automemory.capture.judge.classifier import KINDS, Classifier
from automemory.records import Kind
from automemory.text.plain import one_line

if TYPE_CHECKING:
    from automemory.capture.judge.statements import Statement

_MAX_ENTRY_CHARS = 600
_MAX_TELLING_SENTENCES = 2
_CHINESE_SENTENCE_ENDS = "。！？；"  # No space follows these.


def excerpt(statement: "Statement", kind: str, classifier: Classifier | None, *, one_of_several: bool) -> str:
    """A short message whole, but for its side questions. Of a long one, the telling sentence and what explains it.

    `one_of_several` says that the turn also holds an entry of another kind.
    """
    telling = statement.positions_of(kind)
    stands_apart = bool(telling) and (one_of_several or kind == Kind.PRACTICE)
    if "short" in statement.context and not stands_apart:
        return _joined(statement, _without_asides(statement, kind, telling))
    if not telling and classifier and kind in KINDS[statement.turn.role]:
        telling = [_likeliest_sentence(statement, kind, classifier)]
    telling = telling[:_MAX_TELLING_SENTENCES]
    explaining = _explaining(statement, telling)
    if one_of_several:
        explaining -= {position for rule, position in statement.fired if rule.kind != kind}
    return _joined(statement, sorted({*telling, *explaining}))


def _without_asides(statement: "Statement", kind: str, telling: list[int]) -> list[int]:
    """The positions of the sentences that are not beside the point. If none would be left, all stay."""
    asides = _aside_cues(kind)
    positions = range(len(statement.sentences))
    kept = [position for position in positions if position in telling or statement.cues[position].isdisjoint(asides)]
    return kept or list(positions)


def _aside_cues(kind: str) -> set[str]:
    if kind == Kind.CORRECTION:  # "Why did you use npm?" is the correction itself.
        return set()
    if kind == Kind.FACT:
        return {"question", "request"}
    return {"question"}


def _likeliest_sentence(statement: "Statement", kind: str, classifier: Classifier) -> int:
    def chance(position: int) -> float:
        return classifier.chances(statement.turn.role, statement.sentence_features(position))[kind]

    return max(range(len(statement.sentences)), key=chance)


def _explaining(statement: "Statement", telling: list[int]) -> set[int]:
    """The position after each telling sentence, unless a question or an offer stands there."""
    following = {position + 1 for position in telling if position + 1 < len(statement.sentences)}
    return {position for position in following if statement.cues[position].isdisjoint({"question", "offer"})}


def _joined(statement: "Statement", positions: list[int]) -> str:
    text = ""
    for position in positions:
        if text and text[-1] not in _CHINESE_SENTENCE_ENDS:
            text += " "
        text += statement.sentences[position]
    return one_line(text, _MAX_ENTRY_CHARS)
