"""Checks the chain from transcripts to recall, and names the fix for each broken link."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from automemory.context import Context
from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.external.team.client import TeamClient
from automemory.external.team.outbox import Outbox
from automemory.home.home import Home
from automemory.recall.lookup import recall
from automemory.records import STEPS, Caller, Check
from automemory.routine.capture import capture, cursors_path
from automemory.routine.index import indexed_scopes
from automemory.routine.sources import sources
from automemory.routine.steps import attempt, run
from automemory.state.changes import Changes
from automemory.state.cursors import Cursor, load_cursors
from automemory.state.undistilled import Undistilled
from automemory.upkeep.diagnose.demo import write_transcript
from automemory.upkeep.setup.init import old_scripts

_PROBE = [("assistant", "The staging port is 8080."), ("user", "That's wrong, the staging port is 8443, not 8080.")]


def home_checks(home: Home) -> Iterator[Check]:
    yield Check(
        "config", "ok", str(home.config.path) if home.config.path.exists() else "no config.toml; the defaults apply"
    )
    yield _probe()
    for path in old_scripts(home):
        yield Check("Auto Memory", "fail", f"{path} is still in place, and writes duplicates", "automemory init --yes")


def agent_checks(context: Context) -> Iterator[Check]:
    if not context.access.enabled:
        yield Check("agent", "ok", "memory is off: it is not in allowed_agents")
        return
    for check in (_workspace, _transcripts, _model, _index, _team, _queues):
        try:
            yield from check(context)
        except (OSError, AutomemoryError) as error:
            yield Check(check.__name__.strip("_"), "fail", describe(error), "mend what the message names")


def _probe() -> Check:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), {"AUTOMEMORY_EMBEDDING__PROVIDER": "none"})
        write_transcript(home.root, "probe", time.time(), _PROBE)
        with closing(Context(home, Caller(), lambda _: None)) as context:
            report = run(context, STEPS, False, False)
            if report.ok and any(
                hit.row.kind == "correction" for hit in recall(context, "Which port does staging use?")
            ):
                return Check("probe", "ok", "a correction was captured and recalled in a scratch home")
    problems = [problem for step in report.steps for problem in step.problems]
    return Check(
        "probe", "fail", f"a correction was not captured and recalled. {' '.join(problems)}", "reinstall automemory"
    )


def _workspace(context: Context) -> Iterator[Check]:
    folder = context.home.folders(f"agent:{context.caller.agent}")[0]
    places = [path for path in (folder.root, folder.memory, folder.root / ".learnings") if path.exists()]
    if not places:
        yield Check("workspace", "warn", f"{folder.root} does not exist yet", "automemory init")
    elif locked := [path for path in places if not os.access(path, os.W_OK)]:
        yield Check("workspace", "fail", f"{locked[0]} is not writable", "give your user write permission")
    elif folder.onboarding:
        yield Check(
            "workspace",
            "warn",
            f"{folder.root} still has BOOTSTRAP.md, so logs wait",
            "finish the agent's first conversation",
        )
    else:
        yield Check("workspace", "ok", str(folder.root))


def _transcripts(context: Context) -> Iterator[Check]:
    agent, settings = context.caller.agent, context.settings
    if not settings.capture.enabled:
        yield Check("capture", "ok", "capture is off")
        return
    found = sources(context, lambda _: None, lambda _: None)
    pending = attempt("capture", lambda: capture(context, Changes(context.home.root, dry_run=True)))
    yield from (Check("transcripts", "fail", problem, "mend or remove that file") for problem in pending.problems)
    if not found:
        yield Check(
            "transcripts",
            "warn",
            f"none in {context.home.root / 'agents' / agent}, or from a hook",
            "talk to the agent, or check --home",
        )
        return
    yield Check("transcripts", "ok", f"{len(found)} found")
    scopes = sorted({source.scope for source in found})
    logged = sum(count for _, kind, count in context.indexes.keywords(scopes).counts(scopes) if kind == "log")
    cursors, overdue = load_cursors(cursors_path(context)), time.time() - 120 * settings.service.interval_minutes
    late = any(c.modified < overdue and cursors.get(c.name, Cursor()).stamp != c.stamp for c, _ in found)
    waiting, fix = (
        pending.counts.get("messages", 0),
        f"automemory run {agent}; then `automemory install HOST` keeps it up",
    )
    if context.home.folders(f"agent:{agent}")[0].onboarding:
        return
    if not logged:
        yield Check("capture", "fail", "the host has been active and nothing was captured", fix)
    elif waiting and late:
        yield Check("capture", "fail", f"the host has been active and {waiting} messages were not captured", fix)
    else:
        yield Check("capture", "ok", f"{logged} messages logged, {waiting} waiting")


def _model(context: Context) -> Iterator[Check]:
    if context.settings.embedding.provider == "none":
        yield Check("model", "ok", "none is configured; search uses keywords")
        return
    try:
        embedder = context.indexes.embedder(may_wait=False)
        yield Check(
            "model", "ok", f"{context.settings.embedding.provider}, {embedder.embed(['probe']).shape[1]} dimensions"
        )
    except UnavailableError as error:
        yield Check("model", "warn", f"search uses keywords only: {error}", "automemory index")


def _index(context: Context) -> Iterator[Check]:
    scopes = indexed_scopes(context)
    index = context.indexes.keywords(scopes)
    yield from (Check("index", "fail", problem, "mend that file") for problem in context.problems)
    context.problems.clear()
    if (verdict := index.database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        yield Check(
            "index",
            "fail",
            f"damaged: {verdict}",
            f"delete {context.home.data_folder / 'index'}, then automemory index",
        )
    missing = index.unembedded(scopes) if context.settings.embedding.provider != "none" else 0
    detail = f"{index.size(scopes)} records, {missing} waiting for a vector"
    yield Check("index", "warn", detail, "automemory index") if missing else Check("index", "ok", detail)


def _team(context: Context) -> Iterator[Check]:
    if not context.settings.team.address:
        return
    try:
        TeamClient(context.settings.team, context.caller.agent, 5).search("conversations", "probe", 1)
        yield Check("team", "ok", "the server answers")
    except UnavailableError as error:  # an outage passes, and the outbox waits for it
        refused = getattr(error, "status", 0) in (401, 403)
        yield Check("team", "fail" if refused else "warn", str(error), f"check team.{'key' if refused else 'url'}")


def _queues(context: Context) -> Iterator[Check]:
    if context.settings.team.address:
        waiting, rejected = Outbox(context.home.root, context.caller.agent).backlog()
        detail = f"backlog: {waiting} messages wait for the team's server, {rejected} of them rejected"
        yield (
            Check("outbox", "warn", detail, "check team.url and team.key, then automemory capture")
            if waiting
            else Check("outbox", "ok", detail)
        )
    if context.settings.distill.url:
        failing = sum(waiting.failures > 0 for waiting in Undistilled(context.home.root, context.caller.agent))
        detail = f"{failing} conversations wait after a failure"
        yield (
            Check("distillation", "warn", detail, "check distill.url and distill.model")
            if failing
            else Check("distillation", "ok", detail)
        )
