"""Step 3: reads what is new in each transcript, and writes down what is worth keeping."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from automemory.capture.judge.rules import rules_of
from automemory.context import Context
from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.home import files
from automemory.records import Step, Turn
from automemory.routine.batch import Batch
from automemory.routine.sources import Source, sources
from automemory.state.changes import Changes
from automemory.state.cursors import Cursor, dump_cursors, load_cursors
from automemory.state.handled_keys import FORGOTTEN
from automemory.text.plain import short_hash

if TYPE_CHECKING:
    from automemory.capture.findings import Judged
    from automemory.capture.judge.classifier import Classifier
    from automemory.embedding.embedders import Vectors

_BATCH_TURNS = 2000
_PROMPTS_READ_AGAIN = 3  # a correction needs the reply before it, and a fix needs its failure


def capture(context: Context, changes: Changes, unwanted: Callable[[str], bool] | None = None) -> Step:
    """Turns whose text is `unwanted` are marked as forgotten instead."""
    if not context.settings.capture.enabled:
        return Step("capture", {})
    problems: list[str] = []
    warnings: list[str] = []
    reader = Reader(context, Batch(context, changes, rules_of(context.settings.capture, context.home)), unwanted)
    path = cursors_path(context)
    stored = load_cursors(path)
    present = sources(context, problems.append, warnings.append)
    cursors = {name: stored[name] for source in present if (name := source.conversation.name) in stored}
    for source in present:
        name, cursor = source.conversation.name, stored.get(source.conversation.name, Cursor())
        if cursor.stamp != source.conversation.stamp:
            try:
                cursors[name] = reader.read(source, cursor, problems.append)
            except (OSError, AutomemoryError) as error:
                problems.append(describe(error))
    batch = reader.batch
    batch.write()
    cursors |= {name: stored.get(name, Cursor()) for name in batch.unfinished}
    if cursors != stored and not changes.dry_run:
        files.replace(path, dump_cursors(cursors))
    return Step("capture", dict(batch.counts), (*warnings, *batch.warnings), (*problems, *batch.problems))


def cursors_path(context: Context) -> Path:
    return context.home.data_folder / "state" / "cursors" / f"{context.caller.agent}.json"


def judged(
    context: Context, turns: Iterable[Turn], classifier: "Classifier", handled: Callable[[Turn], bool]
) -> Iterator["Judged"]:
    """The way from stored turns to findings, which writes nothing."""
    from automemory.capture.findings import find
    from automemory.capture.unwrap import unwrap

    return find(
        unwrap(turns, context.home.owner_ids(context.caller.agent)),
        rules_of(context.settings.capture, context.home),
        classifier,
        handled,
    )


def classifier_of(context: Context) -> "Classifier":
    """It uses the default model until the embedding budget is spent, and its words-only weights otherwise."""
    from automemory.capture.judge.classifier import Classifier
    from automemory.embedding.embedders import DEFAULT_MODEL

    settings = context.settings.embedding
    is_default = settings.provider == "local" and DEFAULT_MODEL.split("/")[1] in (settings.model or DEFAULT_MODEL)
    remaining = settings.budget_seconds if is_default and context.indexes.uses_vectors else 0
    loaded = False

    def embed(text: str) -> "Vectors | None":
        nonlocal remaining, loaded
        if remaining <= 0:
            return None
        start = time.monotonic()
        try:
            vector: Vectors = context.indexes.embedder(may_wait=True).embed([text])[0]
        except UnavailableError:  # the index step reports it
            remaining = 0
            return None
        remaining -= (time.monotonic() - start) * loaded
        loaded = True
        return vector

    return Classifier(embed)


class Reader:
    def __init__(self, context: Context, batch: Batch, unwanted: Callable[[str], bool] | None = None) -> None:
        self._context, self.batch, self._unwanted = context, batch, unwanted

    def read(self, source: Source, cursor: Cursor, report_problem: Callable[[str], None]) -> Cursor:
        complaints: list[str] = []
        prompts = deque([cursor.resume_position], maxlen=_PROMPTS_READ_AGAIN)
        turns = map(self._unless_forgotten, source.conversation.read(cursor.resume_position, complaints.append))
        for outcome in judged(self._context, turns, self._classifier, self.batch.has):
            if outcome.turn.role == "user" and outcome.turn.resume_position != prompts[-1]:
                prompts.append(outcome.turn.resume_position)
            if outcome.logged or outcome.findings:
                self._keep(source, outcome)
        hashes = {short_hash(complaint): complaint for complaint in complaints[:20]}
        for name in hashes.keys() - set(cursor.complaints.split()):
            report_problem(hashes[name])
        return Cursor(source.conversation.stamp, prompts[0], " ".join(hashes))

    @cached_property
    def _classifier(self) -> "Classifier":
        return classifier_of(self._context)

    def _keep(self, source: Source, outcome: "Judged") -> None:
        if self._unwanted:
            texts = [
                outcome.turn.text if outcome.logged else "",
                *(f"{f.text} {f.tried} {f.context} {f.fix}" for f in outcome.findings),
            ]
            if any(map(self._unwanted, texts)) and not self.batch.has(outcome.turn):
                self.batch.marks.add(FORGOTTEN, [outcome.turn.key])
        self.batch.add(source, outcome)
        if len(self.batch.outcomes) >= _BATCH_TURNS:
            self.batch.write()

    def _unless_forgotten(self, turn: Turn) -> Turn:
        """A later entry would otherwise quote a forgotten reply as what was corrected, or a call as part of a fix."""
        if turn.role != "user" and self.batch.marks.has(FORGOTTEN, turn.key):
            return turn._replace(text="(forgotten)", tried="", failed=False)
        return turn
