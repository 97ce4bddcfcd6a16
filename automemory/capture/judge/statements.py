"""Judges one spoken turn: which kinds of entry it holds, and in which sentences."""

from functools import cached_property
from typing import NamedTuple

from automemory.capture.judge.classifier import KINDS, Classifier, features
from automemory.capture.judge.rules import Rule, Rules, normalised
from automemory.markdown.logs import logged_text
from automemory.records import Turn
from automemory.text.plain import one_line
from automemory.text.sentences import sentences, unquoted

KEEP_CHANCE = 0.5
_SHORT_CHARS = 400
_MAX_SENTENCES = 30
_MAX_ENTRY_CHARS = 600


class Verdict(NamedTuple):
    kind: str  # "nothing" explains a drop
    rule: str
    text: str = ""


class Statement:
    """A turn, read once."""

    def __init__(self, turn: Turn, previous: Turn | None, rules: Rules) -> None:
        self.turn, self.previous, self._rules = turn, previous, rules
        said = sentences(turn.text)
        self.sentences = said if len(said) <= _MAX_SENTENCES else said[: _MAX_SENTENCES - 10] + said[-10:]
        self.normals = [normalised(unquoted(sentence)) for sentence in self.sentences]
        self.context = {cue for cue, holds in (("reply", previous), ("short", len(turn.text) <= _SHORT_CHARS)) if holds}
        self.cues = [rules.cues(normal) | self.context for normal in self.normals]
        # What follows "summarise this email:" is somebody else's words.
        pasted = next((at for at, cues in enumerate(self.cues) if "pasted" in cues), None)
        if pasted is not None and turn.role == "user":
            self.context.add("pasted")
            del self.sentences[pasted:], self.normals[pasted:], self.cues[pasted:]
        self.all_cues: set[str] = self.context.union(*self.cues)

    @cached_property
    def fired(self) -> list[tuple[Rule, int]]:
        """Each rule that fires, with the sentence that it fires on."""
        possible = [rule for rule in self._rules.rules if self.turn.role in rule.roles and rule.when[0] & self.all_cues]
        return [(rule, at) for rule in possible for at, cues in enumerate(self.cues) if rule.fires(cues)]

    @cached_property
    def features(self) -> set[str]:
        previous = normalised(self.previous.text[-300:]) if self.previous else ""
        return features(
            "".join(self.normals), [*self.all_cues, *(f"rule {rule.name}" for rule, _ in self.fired)], previous
        )

    def relays(self, text: str) -> bool:
        """Whether the text draws on what stands after a "she wrote:"."""
        start = next((at for at, cues in enumerate(self.cues) if "relayed" in cues), len(self.cues))
        return any(one_line(sentence)[:100] in text for sentence in self.sentences[start:])

    def sentence_features(self, at: int) -> set[str]:
        rules = [f"rule {rule.name}" for rule, place in self.fired if place == at]
        return features(self.normals[at], [*self.cues[at], "short", *rules], "")


def judge(statement: Statement, classifier: Classifier | None) -> list[Verdict]:
    """Sure rules decide. The rest is for the classifier or, without one, for the other rules."""
    if not statement.sentences:
        return [Verdict("nothing", "only quoted or pasted text")]
    turn, previous = statement.turn, statement.previous
    if dropping := [rule.name for rule, _ in statement.fired if rule.kind == "nothing"]:
        return [Verdict("nothing", dropping[0])]
    kept = {rule.kind: rule.name for rule, _ in reversed(statement.fired) if rule.sure or classifier is None}
    reason = "no rule fired"
    if classifier:
        chances = classifier.chances(
            turn.role, statement.features, logged_text(turn), logged_text(previous) if previous else ""
        )
        kind = max(chances, key=chances.__getitem__)
        reason = f"classifier {chances[kind]:.2f} for {kind}"
        if chances[kind] >= KEEP_CHANCE and _is_plausible(statement, kind):
            kept.setdefault(kind, next((rule.name for rule, _ in statement.fired if rule.kind == kind), reason))
    if "correction" in kept and len(kept) > 1:
        # The right value is part of the correction. Only a sentence of its own makes a second entry.
        own = {at for rule, at in statement.fired if rule.kind == "correction"} or {0}
        apart = {rule.kind for rule, at in statement.fired if at not in own}
        kept = {kind: rule for kind, rule in kept.items() if kind == "correction" or kind in apart}
    if turn.role != "user":
        kept = {kind: rule for kind, rule in kept.items() if kind not in ("correction", "fact")}
    verdicts: dict[str, Verdict] = {}
    for kind, rule in kept.items():  # the same words make one entry, of the kind that was found first
        text = _excerpt(statement, kind, len(kept) > 1, classifier)
        verdicts.setdefault(text, Verdict(kind, rule, text))
    return list(verdicts.values()) or [Verdict("nothing", reason)]


def _is_plausible(statement: Statement, kind: str) -> bool:
    """A correction needs something to correct, and a plain request is a task, not a fact."""
    if kind == "correction":
        return statement.previous is not None
    only_requests = all("request" in cues for cues in statement.cues)
    return kind != "fact" or not only_requests or any(rule.kind == "fact" for rule, _ in statement.fired)


def _excerpt(statement: Statement, kind: str, one_of_several: bool, classifier: Classifier | None) -> str:
    """A short message whole, but for its side questions. Of a long one, the telling sentence and what explains it."""
    places = range(len(statement.sentences))
    marked = [at for rule, at in statement.fired if rule.kind == kind]
    if "short" in statement.context and not (marked and (one_of_several or kind == "practice")):
        aside = {"question", "request"} if kind == "fact" else {"question"} if kind != "correction" else set()
        chosen = [at for at in places if at in marked or not statement.cues[at] & aside] or list(places)
    else:
        if not marked and classifier and kind in KINDS[statement.turn.role]:
            marked = [
                max(
                    places,
                    key=lambda at: classifier.chances(statement.turn.role, statement.sentence_features(at))[kind],
                )
            ]
        others = {at for rule, at in statement.fired if rule.kind != kind and one_of_several}
        following = {
            at + 1 for at in marked[:2] if at + 1 in places and not statement.cues[at + 1] & {"question", "offer"}
        }
        chosen = sorted({*marked[:2], *(following - others)})
    text = ""
    for at in chosen:
        text += ("" if not text or text[-1] in "。！？；" else " ") + statement.sentences[at]
    return one_line(text, _MAX_ENTRY_CHARS)
