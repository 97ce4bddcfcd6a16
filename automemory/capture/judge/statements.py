"""Judges one spoken turn: which kinds of entry it holds, and in which sentences."""

from functools import cached_property
from typing import NamedTuple

from automemory.capture.judge.classifier import Classifier, features
from automemory.capture.judge.cues import normalised
from automemory.capture.judge.excerpts import excerpt
from automemory.capture.judge.rules import NOTHING, Rule, Rules
from automemory.markdown.logs import logged_text
from automemory.records import Kind, Role, Turn
from automemory.text.plain import one_line
from automemory.text.sentences import sentences, unquoted

KEEP_CHANCE = 0.5
_SHORT_CHARS = 400
# Of a long message, only the first and the last sentences are read.
_FIRST_SENTENCES = 20
_LAST_SENTENCES = 10
_READ_PREVIOUS_CHARS = 300
_COMPARED_SENTENCE_CHARS = 100


class Verdict(NamedTuple):
    """An entry that a turn holds or, with the kind NOTHING, the reason why it holds none."""

    kind: str
    rule: str
    text: str = ""


class Firing(NamedTuple):
    """A rule that fires, and the position of the sentence that it fires on."""

    rule: Rule
    position: int


class Statement:
    """A turn, read once: its sentences, the cues in each, and the rules that fire on them."""

    def __init__(self, turn: Turn, previous: Turn | None, rules: Rules) -> None:
        """`previous` is the reply that a user's turn answers."""
        self.turn = turn
        self.previous = previous
        self._rules = rules
        self.context = _context_cues(turn, previous)
        self.sentences: list[str] = []
        self.cues: list[set[str]] = []  # of each sentence
        self._normals: list[str] = []
        for sentence in _sentences_to_read(turn.text):
            normal = normalised(unquoted(sentence))
            cues = rules.cue_finder.find(normal) | self.context
            # What follows "summarise this email:" is somebody else's words.
            if "pasted" in cues and turn.role == Role.USER:
                self.context.add("pasted")
                break
            self.sentences.append(sentence)
            self.cues.append(cues)
            self._normals.append(normal)
        self.all_cues: set[str] = self.context.union(*self.cues)

    @cached_property
    def fired(self) -> list[Firing]:
        """Each rule that fires, once for each sentence that it fires on, in the order of the rules."""
        fired = []
        for rule in self._rules.rules:
            # Most rules lack their first cue in the whole turn, which spares a look at each sentence.
            if self.turn.role in rule.roles and rule.when[0] & self.all_cues:
                fired += [Firing(rule, position) for position, cues in enumerate(self.cues) if rule.fires(cues)]
        return fired

    @cached_property
    def features(self) -> set[str]:
        """What the classifier reads of the whole turn."""
        previous = ""
        if self.previous:
            previous = normalised(self.previous.text[-_READ_PREVIOUS_CHARS:])
        rules = [f"rule {rule.name}" for rule, _ in self.fired]
        return features("".join(self._normals), [*self.all_cues, *rules], previous)

    def sentence_features(self, position: int) -> set[str]:
        """What the classifier would read if this sentence were a short turn of its own."""
        rules = [f"rule {firing.rule.name}" for firing in self.fired if firing.position == position]
        return features(self._normals[position], [*self.cues[position], "short", *rules], "")

    def first_rule_for(self, kind: str) -> Rule | None:
        """The first rule of this kind that fires."""
        for rule, _ in self.fired:
            if rule.kind == kind:
                return rule
        return None

    def positions_of(self, kind: str) -> list[int]:
        """The positions of the sentences on which rules of this kind fire."""
        return [position for rule, position in self.fired if rule.kind == kind]

    def relays(self, text: str) -> bool:
        """Whether the text draws on what stands after a "she wrote:"."""
        for position, cues in enumerate(self.cues):
            if "relayed" in cues:
                relayed = self.sentences[position:]
                return any(one_line(sentence)[:_COMPARED_SENTENCE_CHARS] in text for sentence in relayed)
        return False


def judge(statement: Statement, classifier: Classifier | None) -> list[Verdict]:
    """Sure rules decide. The rest is for the classifier or, without one, for the other rules."""
    if not statement.sentences:
        return [Verdict(NOTHING, "only quoted or pasted text")]
    if dropping := statement.first_rule_for(NOTHING):
        return [Verdict(NOTHING, dropping.name)]
    rule_by_kind = _found_by_rules(statement, only_sure=classifier is not None)
    reason = "no rule fired"
    if classifier:
        kind, chance = _likeliest_kind(statement, classifier)
        reason = f"classifier {chance:.2f} for {kind}"
        if chance >= KEEP_CHANCE and _is_plausible(statement, kind):
            agreeing = statement.first_rule_for(kind)
            rule_by_kind.setdefault(kind, agreeing.name if agreeing else reason)
    kinds = _kinds_to_keep(statement, list(rule_by_kind))
    if not kinds:
        return [Verdict(NOTHING, reason)]
    verdicts: dict[str, Verdict] = {}
    for kind in kinds:
        text = excerpt(statement, kind, classifier, one_of_several=len(kinds) > 1)
        if text not in verdicts:  # The same words make one entry, of the kind that was found first.
            verdicts[text] = Verdict(kind, rule_by_kind[kind], text)
    return list(verdicts.values())


def _context_cues(turn: Turn, previous: Turn | None) -> set[str]:
    cues = set()
    if previous:
        cues.add("reply")
    if len(turn.text) <= _SHORT_CHARS:
        cues.add("short")
    return cues


def _sentences_to_read(text: str) -> list[str]:
    said = sentences(text)
    if len(said) <= _FIRST_SENTENCES + _LAST_SENTENCES:
        return said
    return said[:_FIRST_SENTENCES] + said[-_LAST_SENTENCES:]


def _found_by_rules(statement: Statement, *, only_sure: bool) -> dict[str, str]:
    """Each kind that a rule finds, with the name of its first rule. The kinds of later rules come first."""
    rule_by_kind = {}
    for rule, _ in reversed(statement.fired):
        if rule.sure or not only_sure:
            rule_by_kind[rule.kind] = rule.name
    return rule_by_kind


def _likeliest_kind(statement: Statement, classifier: Classifier) -> tuple[str, float]:
    """The kind that the classifier favours, and its chance."""
    previous = logged_text(statement.previous) if statement.previous else ""
    chances = classifier.chances(statement.turn.role, statement.features, logged_text(statement.turn), previous)
    kind = max(chances, key=chances.__getitem__)
    return kind, chances[kind]


def _is_plausible(statement: Statement, kind: str) -> bool:
    """A correction needs something to correct, and a plain request is a task, not a fact."""
    if kind == Kind.CORRECTION:
        return statement.previous is not None
    if kind == Kind.FACT and all("request" in cues for cues in statement.cues):
        return statement.first_rule_for(Kind.FACT) is not None
    return True


def _kinds_to_keep(statement: Statement, kinds: list[str]) -> list[str]:
    if not kinds:
        return kinds
    if Kind.CORRECTION in kinds:
        # The right value is part of the correction. Only a sentence of its own makes a second entry.
        correcting = statement.positions_of(Kind.CORRECTION) or [0]
        elsewhere = {rule.kind for rule, position in statement.fired if position not in correcting}
        kinds = [kind for kind in kinds if kind == Kind.CORRECTION or kind in elsewhere]
    if statement.turn.role != Role.USER:
        kinds = [kind for kind in kinds if kind not in (Kind.CORRECTION, Kind.FACT)]
    return kinds
