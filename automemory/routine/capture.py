"""Step 3: reads what is new in each transcript, and writes down what is worth keeping.

`reader` takes the new turns from a transcript, `judged` finds what they hold, and `batch` writes that down.
The judges load numpy, so they are imported only when there is something to judge.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from automemory.capture.judge.rules import rules_of
from automemory.capture.senders import SENDERS, Senders
from automemory.context import Context
from automemory.home import files
from automemory.records import Role, Step, StepName, Turn
from automemory.routine.batch import Batch
from automemory.routine.reader import Reader
from automemory.routine.recognition import Recognition
from automemory.routine.retractions import queue_retractions
from automemory.routine.sources import Source, sources
from automemory.state.changes import Changes
from automemory.state.cursors import Cursor, dump_cursors, load_cursors
from automemory.state.handled_keys import HandledKeys

if TYPE_CHECKING:
    from automemory.capture.findings import Judged
    from automemory.capture.judge.classifier import Classifier
    from automemory.capture.retraction import Retraction


def capture(
    context: Context, changes: Changes, unwanted: Callable[[str], bool] | None = None, also: Sequence[Source] = ()
) -> Step:
    """Capture the new turns of every conversation. Turns whose text is `unwanted` are marked as forgotten instead.

    `also` holds further conversations, which only this call reads.
    """
    if not context.settings.capture.enabled:
        return Step(StepName.CAPTURE.value, {})
    rules_of(context.settings.capture, context.home)  # A mistake in the rules is reported even if nothing is new.
    agent = context.caller.agent
    problems: list[str] = []
    warnings: list[str] = []
    batch = Batch(changes, home=context.home, agent=agent, access=context.access)
    classifier = cache(partial(classifier_of, context))

    old_cursors = load_cursors(cursors_path(context))
    found = [*also, *sources(context, problems.append, warnings.append)]
    recognition = Recognition(batch.handled, agent, context.home.owner_ids(agent), found, old_cursors)

    retractions: list[tuple[str, Retraction]] = []

    def judge(source: Source, turns: Iterable[Turn]) -> Iterator["Judged"]:
        def retract(retraction: "Retraction") -> None:
            retractions.append((source.scope, retraction))

        return judged(context, turns, classifier(), batch.has, recognition.senders, retract=retract)

    reader = Reader(judge, batch, report_problem=problems.append, unwanted=unwanted)
    new_cursors = reader.read_new_turns(recognition.sources(), old_cursors)
    batch.write()
    if not changes.dry_run:
        for scope, retraction in retractions:
            queue_retractions(context, scope, retraction)
    for name in batch.unfinished:
        new_cursors[name] = old_cursors.get(name, Cursor())
    if new_cursors != old_cursors and not changes.dry_run:
        files.replace(cursors_path(context), dump_cursors(new_cursors))
    return Step(
        name=StepName.CAPTURE.value,
        counts=dict(batch.counts),
        warnings=(*warnings, *batch.warnings),
        problems=(*problems, *batch.problems),
    )


def judged(
    context: Context,
    turns: Iterable[Turn],
    classifier: "Classifier",
    handled: Callable[[Turn], bool],
    senders: Senders | None = None,
    *,
    retract: Callable[["Retraction"], None] = lambda _retraction: None,
) -> Iterator["Judged"]:
    """The way from the stored turns of one conversation to findings, which writes nothing.

    `retract` is given each request of the owner's that concerns what may be stored already.
    """
    from automemory.capture.findings import find
    from automemory.capture.retraction import withhold
    from automemory.capture.unwrap import unwrap

    if senders is None:
        agent = context.caller.agent
        senders = Senders(context.home.owner_ids(agent), agent, HandledKeys(context.home.root).pairs(SENDERS))
    rules = rules_of(context.settings.capture, context.home)
    said = unwrap(turns, senders)
    for outcome in find(withhold(said, rules, retract), rules, classifier, handled):
        if outcome.turn.withheld:
            outcome = outcome._replace(logged=False, findings=[], reason=outcome.turn.withheld)
        yield outcome


def judged_alone(context: Context, turn: Turn, classifier: "Classifier", reply_before: str = "") -> list["Judged"]:
    """Judge a turn outside any conversation. A reply goes first, since a correction needs one."""
    reply = Turn(key="reply", session="", time=turn.time, role=Role.ASSISTANT.value, text=reply_before or "Done.")
    return list(judged(context, [reply, turn], classifier, lambda one: one.key == reply.key))


def classifier_of(context: Context) -> "Classifier":
    """A classifier that uses the embedding model until the embedding budget is spent, and the words alone otherwise."""
    from automemory.capture.judge.budget import BudgetedModel, uses_known_model
    from automemory.capture.judge.classifier import Classifier

    settings = context.settings.embedding
    if not (context.indexes.uses_vectors and uses_known_model(settings)):
        return Classifier()
    model = BudgetedModel(partial(context.indexes.embedder, may_wait=True), settings.budget_seconds)
    return Classifier(model.embed)


def cursors_path(context: Context) -> Path:
    """The file that says how far this agent's conversations have been read."""
    return context.home.data_folder / "state" / "cursors" / f"{context.caller.agent}.json"
