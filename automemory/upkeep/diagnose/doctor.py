"""Checks the chain from transcripts to recall, and names the fix for each broken link."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from automemory.capture.review.queue import count_waiting
from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.recall.lookup import recall
from automemory.records import STEPS, Caller, Check, Kind
from automemory.routine.index import indexed_scopes
from automemory.routine.steps import run
from automemory.state.stored_paths import other_home_holding
from automemory.upkeep.diagnose.demo import write_transcript
from automemory.upkeep.diagnose.files import file_checks
from automemory.upkeep.diagnose.models import check_model, check_reranker
from automemory.upkeep.diagnose.queues import queue_checks
from automemory.upkeep.diagnose.sources import source_checks
from automemory.upkeep.diagnose.team import team_checks
from automemory.upkeep.diagnose.transcripts import transcript_checks
from automemory.upkeep.setup.scripts import old_scripts

_PROBE_CONVERSATION = [
    ("assistant", "The staging port is 8080."),
    ("user", "That's wrong, the staging port is 8443, not 8080."),
]
_PROBE_QUESTION = "Which port does staging use?"


def home_checks(home: Home) -> Iterator[Check]:
    """Check what all agents share: the settings, the installation, and what Auto Memory left behind."""
    if home.config.path.exists():
        yield Check("config", "ok", str(home.config.path))
    else:
        yield Check("config", "ok", "no config.toml; the defaults apply")
    for warning in home.warnings:
        yield Check("config", "warn", warning, fix="correct or remove that setting")
    yield _probe()
    for path in old_scripts(home):
        yield Check(
            "Auto Memory", "fail", f"{path} is still in place, and writes duplicates", fix="automemory init --yes"
        )


def agent_checks(context: Context) -> Iterator[Check]:
    """Check each link for one agent. A check that raises an error fails, and the others still run."""
    if not context.access.enabled:
        yield Check("agent", "ok", "memory is off: it is not in allowed_agents")
        return
    agent = context.caller.agent
    # These are generators, so each does its work only inside the `try` below.
    checks_by_name = {
        "workspace": _check_workspace(context.home, agent),
        "transcripts": transcript_checks(context),
        "model": check_model(context.settings.embedding, context.indexes),
        "reranker": check_reranker(context.settings.rerank),
        "index": _check_index(context),
        "files": file_checks(context),
        "suggestions": _check_suggestions(context),
        "team": team_checks(context.settings.team, agent),
        "sources": source_checks(context.home, agent, context.settings),
        "queues": queue_checks(context.home, context.settings, agent),
    }
    for name, checks in checks_by_name.items():
        try:
            yield from checks
        except (OSError, AutomemoryError) as error:
            yield Check(name, "fail", describe(error), fix="fix what the message names")


def _probe() -> Check:
    """Capture a correction and recall it, in a home that is thrown away afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), {"AUTOMEMORY_EMBEDDING__PROVIDER": "none"})
        write_transcript(home.root, "probe", time.time(), _PROBE_CONVERSATION)
        with closing(Context(home, Caller(), lambda _notice: None)) as context:
            report = run(context, STEPS, finish=False, rebuild=False)
            hits = recall(context, _PROBE_QUESTION) if report.ok else []
    if any(hit.row.kind == Kind.CORRECTION for hit in hits):
        return Check("probe", "ok", "a correction was captured and recalled in a scratch home")
    problems = " ".join(problem for step in report.steps for problem in step.problems)
    return Check("probe", "fail", f"a correction was not captured and recalled. {problems}", fix="reinstall automemory")


def _check_workspace(home: Home, agent: str) -> Iterator[Check]:
    folder = home.agent_folder(agent)
    existing = [path for path in (folder.root, folder.memory, folder.root / ".learnings") if path.exists()]
    read_only = [path for path in existing if not os.access(path, os.W_OK)]
    if not existing:
        yield Check("workspace", "warn", f"{folder.root} does not exist yet", fix="automemory init")
    elif read_only:
        yield Check("workspace", "fail", f"{read_only[0]} is not writable", fix="give your user write permission")
    elif original := other_home_holding(folder.root, home.root):
        detail = f"{folder.root} lies in another home, {original}, so both write the same files"
        yield Check("workspace", "warn", detail, fix="if this home is a copy, correct the workspace in its settings")
    elif folder.onboarding:
        detail = f"{folder.root} still has BOOTSTRAP.md, so the daily log waits"
        yield Check("workspace", "warn", detail, fix="finish the agent's first conversation")
    else:
        yield Check("workspace", "ok", str(folder.root))


def _check_index(context: Context) -> Iterator[Check]:
    scopes = indexed_scopes(context)
    index = context.indexes.keywords(scopes)
    for problem in context.problems:
        yield Check("index", "fail", problem, fix="fix that file")
    context.problems.clear()

    (verdict,) = index.database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        folder = context.home.data_folder / "index"
        yield Check("index", "fail", f"damaged: {verdict}", fix=f"delete {folder}, then automemory index")

    unembedded = index.unembedded(scopes) if context.settings.embedding.is_on else 0
    detail = f"{index.size(scopes)} records, {unembedded} waiting for a vector"
    if unembedded:
        yield Check("index", "warn", detail, fix="automemory index")
    else:
        yield Check("index", "ok", detail)


def _check_suggestions(context: Context) -> Iterator[Check]:
    waiting = sum(count_waiting(context).values())
    for problem in context.problems:
        yield Check("suggestions", "fail", problem, fix="fix that file")
    context.problems.clear()
    if waiting:
        yield Check("suggestions", "ok", f"{waiting} waiting; `automemory review` goes through them")
