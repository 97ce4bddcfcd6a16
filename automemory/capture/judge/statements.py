"""One spoken turn, read once: its sentences, the cues in each, and the rules that fire on them."""

from functools import cached_property
from typing import NamedTuple

from automemory.capture.judge.claims import has_words
from automemory.capture.judge.classifier import Reading, read
from automemory.capture.judge.rules import Rule, Rules
from automemory.records import Kind, Role, Turn
from automemory.text.cues import normalised
from automemory.text.sentences import sentences, unquoted

_SHORT_CHARS = 400
_BRIEF_CHARS = 200
_MIN_EXPLAINED_WORDS = 4
# Of a long message, only the first and the last sentences are read.
_FIRST_SENTENCES = 20
_LAST_SENTENCES = 10
_MIN_DOCUMENT_LINES = 3


class Firing(NamedTuple):
    """A rule that fires, and the position of the sentence that it fires on."""

    rule: Rule
    position: int


class Statement:
    """What the rules and the classifier know of a turn."""

    def __init__(self, turn: Turn, previous: Turn | None, rules: Rules) -> None:
        """`previous` is the reply that a user's turn answers."""
        self.turn = turn
        self.rules = rules
        self.context = _context_cues(turn, previous)
        self.sentences: list[str] = []
        self.cues: list[set[str]] = []  # of each sentence
        self._normals: list[str] = []
        for sentence in _sentences_to_read(turn.text):
            normal = normalised(unquoted(sentence))
            cues = rules.cue_finder.find(normal) | self.context
            # What follows "summarise this email:" is somebody else's words.
            if "pasted" in cues and turn.role == Role.USER:
                break
            self.sentences.append(sentence)
            self.cues.append(cues)
            self._normals.append(normal)
        self.all_cues: set[str] = self.context.union(*self.cues)
        self.own_sentences = self._count_own_sentences()
        if "musing" in self.all_cues:
            for cues in self.cues:
                cues.add("musing")
        if self._reads_like_a_document():
            for cues in (self.all_cues, *self.cues):
                cues.add("document")

    @cached_property
    def fired(self) -> list[Firing]:
        """Each rule that fires, once for each sentence that it fires on, in the order of the rules."""
        fired = []
        for rule in self.rules.rules:
            # Most rules lack their first cue in the whole turn, which spares a look at each sentence.
            if not rule.when[0].isdisjoint(self.all_cues) and self.turn.role in rule.roles:
                # Somebody else's words can tell of a failure, but cannot instruct.
                read = self.cues if rule.kind == Kind.ERROR else self.cues[: self.own_sentences]
                fired += [Firing(rule, position) for position, cues in enumerate(read) if rule.fires(cues)]
        return fired

    @cached_property
    def reading(self) -> Reading:
        """What the classifier reads of the whole turn. Where it stands in its conversation does not count."""
        return read("".join(self._normals), self.all_cues - self.context)

    def _count_own_sentences(self) -> int:
        """How many sentences come before a "she wrote:" or a "the school sent this"."""
        if self.turn.role == Role.USER:
            for position, cues in enumerate(self.cues):
                if "relayed" in cues or {"handing_over", "colon"} <= cues:
                    return position
        return len(self.sentences)

    def _reads_like_a_document(self) -> bool:
        """People who write several lines themselves mention themselves or the agent. A manual or a listing does not."""
        if self.turn.role != Role.USER or self.turn.text.count("\n") + 1 < _MIN_DOCUMENT_LINES:
            return False
        return self.all_cues.isdisjoint({"speaker", "lead_in", "told_to_remember", "standing_told"})


def reading_of(text: str, rules: Rules) -> Reading:
    """What the classifier reads of a part of a message."""
    normal = normalised(unquoted(text))
    return read(normal, rules.cue_finder.find(normal))


def _context_cues(turn: Turn, previous: Turn | None) -> set[str]:
    cues = set()
    if previous:
        cues.add("reply")
    if len(turn.text) <= _SHORT_CHARS:
        cues.add("short")
    if len(turn.text) <= _BRIEF_CHARS:
        cues.add("brief")
    if has_words(turn.text[:_BRIEF_CHARS], _MIN_EXPLAINED_WORDS):
        cues.add("explained")
    return cues


def _sentences_to_read(text: str) -> list[str]:
    said = sentences(text)
    if len(said) <= _FIRST_SENTENCES + _LAST_SENTENCES:
        return said
    return said[:_FIRST_SENTENCES] + said[-_LAST_SENTENCES:]
