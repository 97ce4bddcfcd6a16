"""Hands findings to the real batch, so that these tests do not depend on which sentences the judges suggest."""

import re
from datetime import datetime
from types import SimpleNamespace

from support import days_ago

from automemory.capture.filing import Filing
from automemory.capture.findings import Judged
from automemory.records import Finding, Turn
from automemory.routine.batch import Batch
from automemory.routine.sources import Source
from automemory.state.changes import changing
from automemory.text.dates import iso
from automemory.text.plain import short_hash

FILE = "automemory/suggestions/agent-main.md"


def found(text, session="s1", *, age=0, kind="fact", score=0.5, suggested=True, **fields):
    time = days_ago(age)
    key = short_hash(text, session, time.isoformat())
    return Finding(kind, text, key, time, session, suggested=suggested, score=score, **fields)


def capture(home, *findings, scope="agent:main", reply_before="", message=""):
    """Write a turn for each finding, and return the batch."""
    context = home.memory()._context
    source = Source(SimpleNamespace(name="chat"), scope)
    with changing(home.root, "capture") as changes:
        batch = Batch(changes, home=context.home, agent="main", access=context.access)
        for one in findings:
            if reply_before:
                reply = Turn(short_hash(one.key), one.session, one.time, "assistant", reply_before)
                batch.add(source, Judged(reply, True, []))
            turn = Turn(one.key, one.session, one.time, "user", message or one.text, owner=True)
            batch.add(source, Judged(turn, one.kind != "error", [one]))
        batch.write()
    return batch


def suggest(home, *texts, **options):
    """The ids of a new suggestion for each text."""
    capture(home, *map(found, texts), **options)
    ids = {record.text: record.id for record in home.memory(project="shop").review()}
    return [ids[text] for text in texts]


def waiting(home, **caller):
    return [record.text for record in home.memory(**caller).review()]


def entries(home, **caller):
    return sorted(record.text for record in home.memory(**caller).list())


def suggested_days_ago(home, days):
    text = (home.root / FILE).read_text()
    home.write(FILE, re.sub("Suggested-At: .*", f"Suggested-At: {iso(days_ago(days))}", text))


def suggest_logged(home, message, source="user"):
    """Make a suggestion of a message that has been captured from a transcript."""
    context = home.memory()._context
    (logged,) = [line for line in home.memory().list("log") if line.text == message]
    lines = context.indexes.keywords([logged.scope]).conversation(logged.scope, logged.session)
    (key,) = [line.keys for line in lines if line.id == logged.id]
    time = datetime.fromisoformat(logged.time)
    finding = Finding("fact", message, key, time, logged.session, source, suggested=True, score=0.2)
    with changing(home.root, None) as changes:
        filing = Filing(context.home, "main", context.access)
        filing.file(finding, logged.scope)
        filing.save_suggestions(changes)
