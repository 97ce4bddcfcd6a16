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
from automemory.external.links import TEAM, Link, links
from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.hosts.unread import unread_notice
from automemory.index.indexes import Indexes
from automemory.recall.lookup import recall
from automemory.records import STEPS, Caller, Check, Kind, StepName
from automemory.routine.capture import capture, cursors_path
from automemory.routine.index import indexed_scopes
from automemory.routine.sources import Source, sources
from automemory.routine.steps import attempt, run
from automemory.scopes import ScopeKind
from automemory.settings import Review, Settings
from automemory.state.changes import Changes
from automemory.state.cursors import Cursor, load_cursors
from automemory.state.review_calls import ReviewCalls
from automemory.state.stored_paths import other_home_holding
from automemory.state.undistilled import Undistilled
from automemory.text.plain import short_hash
from automemory.upkeep.diagnose.demo import write_transcript
from automemory.upkeep.diagnose.files import file_checks
from automemory.upkeep.diagnose.models import check_model, check_reranker
from automemory.upkeep.diagnose.sources import source_checks
from automemory.upkeep.diagnose.team import team_checks
from automemory.upkeep.setup.scripts import old_scripts

_PROBE_CONVERSATION = [
    ("assistant", "The staging port is 8080."),
    ("user", "That's wrong, the staging port is 8443, not 8080."),
]
_PROBE_QUESTION = "Which port does staging use?"
_SECONDS_PER_MINUTE = 60
# A transcript is overdue once the service has had this many intervals in which to read it.
_INTERVALS_UNTIL_OVERDUE = 2


def home_checks(home: Home) -> Iterator[Check]:
    """Check what all agents share: the settings, the installation, and what Auto Memory left behind."""
    if home.config.path.exists():
        yield _ok("config", str(home.config.path))
    else:
        yield _ok("config", "no config.toml; the defaults apply")
    for warning in home.warnings:
        yield _warn("config", warning, fix="correct or remove that setting")
    yield _probe()
    for path in old_scripts(home):
        yield _fail("Auto Memory", f"{path} is still in place, and writes duplicates", fix="automemory init --yes")


def agent_checks(context: Context) -> Iterator[Check]:
    """Check each link for one agent. A check that raises an error fails, and the others still run."""
    if not context.access.enabled:
        yield _ok("agent", "memory is off: it is not in allowed_agents")
        return
    agent = context.caller.agent
    # These are generators, so each does its work only inside the `try` below.
    checks_by_name = {
        "workspace": _check_workspace(context.home, agent),
        "transcripts": _check_transcripts(context),
        "model": check_model(context.settings.embedding, context.indexes),
        "reranker": check_reranker(context.settings.rerank),
        "index": _check_index(context),
        "files": file_checks(context),
        "suggestions": _check_suggestions(context),
        "team": team_checks(context.settings.team, agent),
        "sources": source_checks(context.home, agent, context.settings),
        "queues": _check_queues(context.home, context.settings, agent),
    }
    for name, checks in checks_by_name.items():
        try:
            yield from checks
        except (OSError, AutomemoryError) as error:
            yield _fail(name, describe(error), fix="fix what the message names")


def _probe() -> Check:
    """Capture a correction and recall it, in a home that is thrown away afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), {"AUTOMEMORY_EMBEDDING__PROVIDER": "none"})
        write_transcript(home.root, "probe", time.time(), _PROBE_CONVERSATION)
        with closing(Context(home, Caller(), _ignore)) as context:
            report = run(context, STEPS, finish=False, rebuild=False)
            hits = recall(context, _PROBE_QUESTION) if report.ok else []
    if any(hit.row.kind == Kind.CORRECTION for hit in hits):
        return _ok("probe", "a correction was captured and recalled in a scratch home")
    problems = " ".join(problem for step in report.steps for problem in step.problems)
    return _fail("probe", f"a correction was not captured and recalled. {problems}", fix="reinstall automemory")


def _check_workspace(home: Home, agent: str) -> Iterator[Check]:
    folder = _workspace(home, agent)
    existing = [path for path in (folder.root, folder.memory, folder.root / ".learnings") if path.exists()]
    read_only = [path for path in existing if not os.access(path, os.W_OK)]
    if not existing:
        yield _warn("workspace", f"{folder.root} does not exist yet", fix="automemory init")
    elif read_only:
        yield _fail("workspace", f"{read_only[0]} is not writable", fix="give your user write permission")
    elif original := other_home_holding(folder.root, home.root):
        detail = f"{folder.root} lies in another home, {original}, so both write the same files"
        yield _warn("workspace", detail, fix="if this home is a copy, correct the workspace in its settings")
    elif folder.onboarding:
        detail = f"{folder.root} still has BOOTSTRAP.md, so the daily log waits"
        yield _warn("workspace", detail, fix="finish the agent's first conversation")
    else:
        yield _ok("workspace", str(folder.root))


def _check_transcripts(context: Context) -> Iterator[Check]:
    """Check, by a dry run of capture, that there are transcripts and that they can be read."""
    if not context.settings.capture.enabled:
        yield _ok("capture", "capture is off")
        return
    transcripts = sources(context, _ignore, _ignore)
    dry_run = attempt(StepName.CAPTURE.value, lambda: capture(context, Changes(context.home.root, dry_run=True)))
    notices = _unread_notices(transcripts, load_cursors(cursors_path(context)), dry_run.problems)
    for notice in notices:
        fix = f"upgrade automemory, then delete {cursors_path(context)} to have it read again"
        yield _fail("transcripts", notice, fix)
    for problem in dry_run.problems:
        if problem not in notices:
            yield _fail("transcripts", problem, fix="fix or remove that file")
    if not transcripts:
        folder = context.home.root / "agents" / context.caller.agent
        yield _warn("transcripts", f"none in {folder}, or from a hook", fix="talk to the agent, or check --home")
        return
    yield _ok("transcripts", f"{len(transcripts)} found")
    yield from _check_capture(context, transcripts, waiting=dry_run.counts.get("messages", 0))


def _unread_notices(transcripts: list[Source], cursors: dict[str, Cursor], new_problems: tuple[str, ...]) -> list[str]:
    """A run reports once that it does not understand a transcript, perhaps where nobody sees it. This says it again."""
    notices = []
    for source in transcripts:
        name = source.conversation.name
        notice = unread_notice(name)
        if notice in new_problems or short_hash(notice) in cursors.get(name, Cursor()).reported_problems:
            notices.append(notice)
    return notices


def _check_capture(context: Context, transcripts: list[Source], waiting: int) -> Iterator[Check]:
    """Check that capture keeps up with the transcripts, which hold `waiting` messages that it has not read."""
    agent = context.caller.agent
    logged = _count_logged(context.indexes, transcripts)
    cursors = load_cursors(cursors_path(context))
    if context.settings.capture.messages_in_daily_log and _workspace(context.home, agent).onboarding:
        return  # The daily log is meant to wait until onboarding is over.
    fix = f"automemory run {agent}; then `automemory install HOST` keeps it up"
    if not logged:
        yield _fail("capture", "the host has been active and nothing was captured", fix)
    elif waiting and _any_overdue(transcripts, cursors, context.settings.service.interval_minutes):
        yield _fail("capture", f"the host has been active and {waiting} messages were not captured", fix)
    else:
        yield _ok("capture", f"{logged} messages logged, {waiting} waiting")


def _count_logged(indexes: Indexes, transcripts: list[Source]) -> int:
    scopes = sorted({source.scope for source in transcripts})
    counts = indexes.keywords(scopes).counts(scopes)
    return sum(count for _scope, kind, count in counts if kind == Kind.LOG)


def _any_overdue(transcripts: list[Source], cursors: dict[str, Cursor], interval_minutes: float) -> bool:
    due = time.time() - _INTERVALS_UNTIL_OVERDUE * interval_minutes * _SECONDS_PER_MINUTE
    return any(source.conversation.modified < due and not source.is_read(cursors) for source in transcripts)


def _check_index(context: Context) -> Iterator[Check]:
    scopes = indexed_scopes(context)
    index = context.indexes.keywords(scopes)
    for problem in context.problems:
        yield _fail("index", problem, fix="fix that file")
    context.problems.clear()

    (verdict,) = index.database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        folder = context.home.data_folder / "index"
        yield _fail("index", f"damaged: {verdict}", fix=f"delete {folder}, then automemory index")

    has_model = context.settings.embedding.provider != "none"
    unembedded = index.unembedded(scopes) if has_model else 0
    detail = f"{index.size(scopes)} records, {unembedded} waiting for a vector"
    if unembedded:
        yield _warn("index", detail, fix="automemory index")
    else:
        yield _ok("index", detail)


def _check_suggestions(context: Context) -> Iterator[Check]:
    waiting = sum(count_waiting(context).values())
    for problem in context.problems:
        yield _fail("suggestions", problem, fix="fix that file")
    context.problems.clear()
    if waiting:
        yield _ok("suggestions", f"{waiting} waiting; `automemory review` goes through them")


def _check_queues(home: Home, settings: Settings, agent: str) -> Iterator[Check]:
    for link in links(home.root, agent, settings):
        if link.name == TEAM or link.settings.send:
            yield _check_outbox(link)
    if settings.distill.is_on:
        yield _check_distillation(Undistilled(home.root, agent))
    if settings.review.model:
        yield _check_review(settings.review, ReviewCalls.load(home.root, agent))


def _check_outbox(link: Link) -> Check:
    backlog = link.outbox.backlog()
    detail = f"backlog: {backlog.waiting} messages wait for {link.title}, {backlog.rejected} of them rejected"
    if backlog.waiting:
        return _warn("outbox", detail, fix=f"check the settings under [{link.name}], then automemory capture")
    return _ok("outbox", detail)


def _check_distillation(undistilled: Undistilled) -> Check:
    failed = [conversation for conversation in undistilled if conversation.failures > 0]
    detail = f"{len(failed)} conversations wait after a failure"
    if failed:
        return _warn("distillation", detail, fix="check distill.url and distill.model")
    return _ok("distillation", detail)


def _check_review(settings: Review, calls: ReviewCalls) -> Check:
    detail = f"by {settings.model}, {calls.calls_today} of {settings.calls_per_day} calls made today"
    if calls.failures:
        fix = "check review.model, and that this model answers"
        return _warn("review", f"{detail}; the last one failed: {calls.last_failure}", fix)
    return _ok("review", detail)


def _workspace(home: Home, agent: str) -> Folder:
    return home.folders(ScopeKind.AGENT.named(agent))[0]


def _ignore(message: str) -> None:
    """Stand in for a callback whose messages `doctor` does not show."""


def _ok(name: str, detail: str) -> Check:
    return Check(name=name, status="ok", detail=detail)


def _warn(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, status="warn", detail=detail, fix=fix)


def _fail(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, status="fail", detail=detail, fix=fix)
