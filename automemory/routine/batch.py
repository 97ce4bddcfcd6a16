"""Writes judged turns: entries, then log lines, then the marks that say so.

Each write can be repeated without effect, so a crash between them loses nothing and doubles nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.external.team.outbox import Outbox
from automemory.grouping import grouped
from automemory.markdown.daily import DailyLogs
from automemory.markdown.logs import line_of
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import ENTRY_KINDS, Finding, Turn
from automemory.routine.sources import Source
from automemory.state.changes import Changes
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.state.undistilled import Undistilled
from automemory.text.dates import now

if TYPE_CHECKING:
    from automemory.capture.findings import Judged


class _Outcome(NamedTuple):
    source: Source
    judged: "Judged"


class Batch:
    def __init__(self, context: Context, changes: Changes, rules: Rules) -> None:
        self._context, self._changes, self._rules = context, changes, rules
        self.marks = HandledKeys(context.home.root)
        self.outcomes: list[_Outcome] = []
        self.counts = Counter(dict.fromkeys(("messages", *ENTRY_KINDS, "repeats"), 0))
        self.warnings: dict[str, None] = {}
        self.problems: dict[str, None] = {}
        self.unfinished: set[str] = set()  # conversations that must be read again
        self._seen: set[str] = set()
        self._failed: set[str] = set()

    def has(self, turn: Turn) -> bool:
        return turn.key in self._seen or self.marks.captured(turn) or self.marks.has(FORGOTTEN, turn.key)

    def add(self, source: Source, judged: "Judged") -> None:
        if not self.has(judged.turn):
            self._seen.add(judged.turn.key)
            self.outcomes.append(_Outcome(source, judged))

    def write(self) -> None:
        outcomes, self.outcomes = sorted(self.outcomes, key=lambda outcome: outcome.judged.turn.time), []
        self._write_entries(outcomes)
        self._write_logs([outcome for outcome in outcomes if outcome.judged.logged])
        done = [outcome for outcome in outcomes if outcome.judged.turn.key not in self._failed]
        if self._changes.dry_run:
            return
        self._pass_on([outcome for outcome in done if outcome.judged.logged])
        for outcome in done:
            self.marks.add_captured(outcome.judged.turn)
        self.marks.save()

    def _write_entries(self, outcomes: list[_Outcome]) -> None:
        by_scope: defaultdict[str, list[tuple[_Outcome, Finding, bool]]] = defaultdict(list)
        for outcome in outcomes:
            for finding in outcome.judged.findings:
                for number, (scope, part) in enumerate(self._destinations(outcome.source.scope, finding)):
                    by_scope[scope].append((outcome, part, number == 0))
        for scope, rows in by_scope.items():
            from automemory.capture.merger import EntryMerger

            with self._attempt([outcome for outcome, _, _ in rows]):
                book = ScopeEntries(self._context.home.folders(scope), self._context.settings.language)
                self.problems |= dict.fromkeys(map(describe, book.unreadable))
                fold = EntryMerger(book, self._rules, self._context.caller.agent)
                results = [(fold.fold(finding)[0], finding.kind, counted) for _, finding, counted in rows]
                book.save(self._changes)
                self.counts.update(
                    kind if result == "added" else "repeats"
                    for result, kind, counted in results
                    if counted and result != "unchanged"
                )

    def _destinations(self, scope: str, finding: Finding) -> list[tuple[str, Finding]]:
        """A general practice goes to the shared file alone; an error stays, and its general part is copied."""
        from automemory.capture.sharing import shared_part

        sharing = (
            self._context.settings.capture.share
            and scope.startswith("agent:")
            and "global" in self._context.access.all_writable
        )
        shared = shared_part(finding, self._rules) if sharing else None
        if shared is None:
            return [(scope, finding)]
        return [("global", shared)] if finding.kind == "practice" else [(scope, finding), ("global", shared)]

    def _write_logs(self, outcomes: list[_Outcome]) -> None:
        oldest_live = now().date() - timedelta(self._context.settings.days_to_keep)
        for scope, of_scope in grouped(outcomes, lambda outcome: outcome.source.scope).items():
            logs = DailyLogs(self._context.home.folders(scope))
            if logs.folder.onboarding:
                self.warnings[
                    f"{logs.folder.root} still has BOOTSTRAP.md, so the daily log waits until onboarding is over."
                ] = None
                self._fail(of_scope)
                continue
            for day, of_day in grouped(of_scope, lambda outcome: outcome.judged.turn.time.astimezone().date()).items():
                with self._attempt(of_day):
                    lines = [line_of(outcome.judged.turn) for outcome in of_day]
                    self.counts["messages"] += logs.append(self._changes, day, lines, archived=day < oldest_live)

    def _pass_on(self, outcomes: list[_Outcome]) -> None:
        """Queue the owner's conversations for the team and for distillation."""
        context, settings = self._context, self._context.settings
        owned = [outcome for outcome in outcomes if outcome.judged.turn.owner]
        for (scope, session), group in grouped(owned, lambda o: (o.source.scope, o.judged.turn.session)).items():
            turns = [outcome.judged.turn for outcome in group]
            leaves = (
                settings.team.send
                and settings.capture.share
                and (scope.startswith("agent:") or settings.team.send_projects)
            )
            if settings.team.address and leaves:
                messages = [
                    {
                        "key": t.key,
                        "role": t.role,
                        "content": t.text,
                        "ts": t.time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                    }
                    for t in turns
                ]
                Outbox(context.home.root, context.caller.agent).add(session, messages)
            if settings.distill.url:
                Undistilled(context.home.root, context.caller.agent).add(scope, session, turns[-1].time.timestamp())

    @contextmanager
    def _attempt(self, outcomes: list[_Outcome]) -> Iterator[None]:
        """One file that cannot be written holds back its own turns, and no others."""
        try:
            yield
        except (OSError, AutomemoryError) as error:
            self.problems[describe(error)] = None
            self._fail(outcomes)

    def _fail(self, outcomes: list[_Outcome]) -> None:
        self._failed.update(outcome.judged.turn.key for outcome in outcomes)
        self.unfinished.update(outcome.source.conversation.name for outcome in outcomes)
