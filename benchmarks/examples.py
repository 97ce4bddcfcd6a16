"""Reads the model-labelled training data as the classifier sees it. Nothing that figures are reported on is read."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from automemory.capture.judge.claims import claims_in
from automemory.capture.judge.classifier import Reading
from automemory.capture.judge.rules import Rules
from automemory.capture.judge.statements import Statement, reading_of
from automemory.capture.unwrap import unwrap
from automemory.markdown.logs import logged_text
from automemory.records import Kind, Role, Turn
from automemory.text.chatter import is_chatter
from automemory.text.dates import now
from benchmarks.homes import DATA, read_cases

TIDY_WEIGHT = 0.3  # The tidy cases are many, and less like real traffic.
_LASTING_SPAN = re.compile("⟦(.*?)⟧", re.DOTALL)
_COMPARED_CHARS = 8


class Example(NamedTuple):
    """A text with those of its labels that are known, by the names of the classifier's outputs."""

    reading: Reading
    text: str
    labels: dict[str, bool]
    weight: float = 1.0


def marked_messages(rules: Rules) -> Iterator[Example]:
    """Each line of these files is a label, a bar and a message, in which ⟦ and ⟧ enclose what lasts.

    The labels are n for nothing, f for a fact, p for a standing order and c for a correction that lasts.
    """
    for path in sorted((DATA / "capture").glob("train-messages-*.txt")):
        for line in path.read_text("utf-8").splitlines():
            label, bar, marked = line.replace("\\n", "\n").partition("|")
            if bar and not line.startswith("#"):
                yield from _marked_message(label, marked, rules)


def tidy_cases(rules: Rules) -> Iterator[Example]:
    """The user's turns in the cases, which are labelled with kinds. A correction may or may not last."""
    for case in read_cases(sorted((DATA / "capture").glob("train-*.jsonl"))):
        for turn in case["turns"]:
            statement = _statement(turn["text"], rules) if turn["role"] == Role.USER else None
            if statement is None:
                continue
            kinds = turn.get("labels", [])
            labels = {kind.value: kind in kinds for kind in (Kind.CORRECTION, Kind.PRACTICE, Kind.ERROR)}
            lasts = Kind.FACT in kinds or Kind.PRACTICE in kinds
            if lasts or Kind.CORRECTION not in kinds:
                labels["lasting"] = lasts
            yield _example(statement, labels, TIDY_WEIGHT)


def history_messages(paths: list[Path], rules: Rules) -> Iterator[Example]:
    """The human messages of whole histories, in which few last."""
    for path in paths:
        for conversation in json.loads(path.read_bytes())["conversations"]:
            for turn in conversation["turns"]:
                is_human = turn["role"] == Role.USER and not turn.get("machine")
                if is_human and not turn.get("marginal") and (statement := _statement(turn["text"], rules)):
                    yield _example(statement, {"lasting": "keep" in turn})


def _marked_message(label: str, marked: str, rules: Rules) -> Iterator[Example]:
    """The message, and then each of its claims."""
    statement = _statement(_LASTING_SPAN.sub(r"\1", marked), rules)
    if statement is None:
        return
    lasts = label != "n"
    labels = {"lasting": lasts, "practice": False}
    if lasts:  # The other messages may be corrections or failures that do not last.
        labels |= {"correction": label == "c", "error": False}
    yield _example(statement, labels)
    spans = _LASTING_SPAN.findall(marked)
    for claim in claims_in(statement.sentences, rules):
        is_marked = any(_overlaps(claim.text, span) for span in spans)
        # A claim is judged only in a message that seems to last, so the other messages count for less.
        yield Example(reading_of(claim.text, rules), "", {"claim": is_marked}, 1.0 if lasts else TIDY_WEIGHT)


def _overlaps(claim: str, span: str) -> bool:
    return span[:_COMPARED_CHARS] in claim or span[-_COMPARED_CHARS:] in claim or claim[-_COMPARED_CHARS:] in span


def _statement(text: str, rules: Rules) -> Statement | None:
    """None if capture would not show this message to the classifier."""
    stored = Turn(key="0", session="", time=now(), role=Role.USER.value, text=text)
    said = [turn for turn in unwrap([stored], ()) if turn.role == Role.USER and not turn.machine]
    if not said or is_chatter(said[-1].text):
        return None
    statement = Statement(said[-1], None, rules)
    return statement if statement.sentences else None


def _example(statement: Statement, labels: dict[str, bool], weight: float = 1.0) -> Example:
    return Example(statement.reading, logged_text(statement.turn), labels, weight)
