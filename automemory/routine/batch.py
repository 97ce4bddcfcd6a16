"""Writes judged turns: entries, then log lines, then the keys that say that the turns are handled.

Each write can be repeated without effect, so a crash between them loses nothing and doubles nothing.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from automemory.capture.judge.rules import rules_of
from automemory.errors import AutomemoryError, describe
from automemory.grouping import grouped
from automemory.home.access import Access
from automemory.home.home import Home
from automemory.markdown.daily import DailyLogs
from automemory.markdown.logs import line_of
from automemory.markdown.scope_entries import ScopeEntries
from automemory.records import ENTRY_KINDS, Finding, Kind, Turn
from automemory.routine.archive import oldest_live_day
from automemory.routine.queues import Queues
from automemory.routine.sources import Source
from automemory.scopes import GLOBAL, ScopeKind
from automemory.state.changes import Changes
from automemory.state.handled_keys import FORGOTTEN, HandledKeys

if TYPE_CHECKING:
    from automemory.capture.findings import Judged


class _Pending(NamedTuple):
    """A judged turn that waits to be written."""

    turn: Turn
    logged: bool
    findings: list[Finding]
    scope: str
    conversation: str  # the name of its cursor


class _Placed(NamedTuple):
    """A finding, and the scope whose entries it goes to."""

    finding: Finding
    scope: str
    pending: _Pending
    is_copy: bool = False  # The report counts a finding once, though it may go to two scopes.


class Batch:
    """Collects judged turns, so that each file is written once for many of them."""

    def __init__(self, changes: Changes, *, home: Home, agent: str, access: Access) -> None:
        self.counts = Counter(dict.fromkeys(("messages", *ENTRY_KINDS, "repeats"), 0))
        self.warnings: list[str] = []
        self.problems: list[str] = []
        self.unfinished: set[str] = set()  # conversations that must be read again
        self._changes = changes
        self._home = home
        self._agent = agent
        self._access = access
        self._settings = home.config.settings(agent)
        self._rules = rules_of(self._settings.capture, home)
        self._handled = HandledKeys(home.root)
        self._pending: list[_Pending] = []
        self._added_keys: set[str] = set()
        self._failed_keys: set[str] = set()

    @property
    def size(self) -> int:
        """How many turns wait to be written."""
        return len(self._pending)

    def has(self, turn: Turn) -> bool:
        """Whether a turn was added here, captured by an earlier run, or forgotten."""
        return turn.key in self._added_keys or self._handled.captured(turn) or self.is_forgotten(turn)

    def is_forgotten(self, turn: Turn) -> bool:
        """Whether the user has asked to forget a turn."""
        return self._handled.has(FORGOTTEN, turn.key)

    def forget(self, turn: Turn) -> None:
        """Keep a turn out of this batch and of every later one."""
        self._handled.add(FORGOTTEN, [turn.key])

    def add(self, source: Source, judged: "Judged") -> None:
        """Take a turn for the next write, unless the batch `has` it."""
        if self.has(judged.turn):
            return
        self._added_keys.add(judged.turn.key)
        self._pending.append(
            _Pending(
                turn=judged.turn,
                logged=judged.logged,
                findings=judged.findings,
                scope=source.scope,
                conversation=source.conversation.name,
            )
        )

    def write(self) -> None:
        """Write the waiting turns in the order of their times. Those that fail are left for the next run."""
        waiting = sorted(self._pending, key=lambda pending: pending.turn.time)
        self._pending = []
        self._write_entries(waiting)
        self._write_logs([pending for pending in waiting if pending.logged])
        if self._changes.dry_run:
            return
        written = [pending for pending in waiting if pending.turn.key not in self._failed_keys]
        self._queue_for_servers(written)
        for pending in written:
            self._handled.add_captured(pending.turn)
        self._handled.save()

    def _write_entries(self, waiting: list[_Pending]) -> None:
        all_placed = []
        for pending in waiting:
            for finding in pending.findings:
                all_placed += self._place(finding, pending)
        for scope, of_scope in grouped(all_placed, lambda placed: placed.scope).items():
            with self._holding_back_on_failure([placed.pending for placed in of_scope]):
                self._merge_into(scope, of_scope)

    def _place(self, finding: Finding, pending: _Pending) -> list[_Placed]:
        """A general practice goes to the shared file alone; an error stays, and its general part is copied."""
        from automemory.capture.sharing import shared_part

        own = _Placed(finding, pending.scope, pending)
        if not self._may_share(pending.scope):
            return [own]
        shared = shared_part(finding, self._rules)
        if shared is None:
            return [own]
        if finding.kind == Kind.PRACTICE:
            return [_Placed(shared, GLOBAL, pending)]
        return [own, _Placed(shared, GLOBAL, pending, is_copy=True)]

    def _may_share(self, scope: str) -> bool:
        return self._settings.capture.share and ScopeKind.AGENT.includes(scope) and GLOBAL in self._access.all_writable

    def _merge_into(self, scope: str, of_scope: list[_Placed]) -> None:
        from automemory.capture.merger import Effect, EntryMerger

        entries = ScopeEntries(self._home.folders(scope), self._settings.language)
        for error in entries.unreadable:
            _add_once(self.problems, describe(error))
        merger = EntryMerger(entries, self._rules, self._agent)
        counts: Counter[str] = Counter()
        for placed in of_scope:
            effect = merger.fold(placed.finding).effect
            if placed.is_copy:
                continue
            if effect == Effect.ADDED:
                counts[placed.finding.kind] += 1
            elif effect == Effect.REPEATED:
                counts["repeats"] += 1
        entries.save(self._changes)
        self.counts.update(counts)  # Only what was saved is counted.

    def _write_logs(self, logged: list[_Pending]) -> None:
        for scope, of_scope in grouped(logged, lambda pending: pending.scope).items():
            logs = DailyLogs(self._home.folders(scope))
            if logs.folder.onboarding:
                warning = f"{logs.folder.root} still has BOOTSTRAP.md, so the daily log waits until onboarding is over."
                _add_once(self.warnings, warning)
                self._hold_back(of_scope)
            else:
                self._append_by_day(logs, of_scope)

    def _append_by_day(self, logs: DailyLogs, of_scope: list[_Pending]) -> None:
        oldest_live = oldest_live_day(self._settings.days_to_keep)
        by_local_day = grouped(of_scope, lambda pending: pending.turn.time.astimezone().date())
        for day, of_day in by_local_day.items():
            with self._holding_back_on_failure(of_day):
                lines = [line_of(pending.turn) for pending in of_day]
                self.counts["messages"] += logs.append(self._changes, day, lines, archived=day < oldest_live)

    def _queue_for_servers(self, written: list[_Pending]) -> None:
        """Only the owner's conversations go to the team and to distillation."""
        queues = Queues(self._home.root, self._agent, self._settings)
        owned = [pending for pending in written if pending.logged and pending.turn.owner]
        by_session = grouped(owned, lambda pending: (pending.scope, pending.turn.session))
        for (scope, session), of_session in by_session.items():
            queues.add(scope, session, [pending.turn for pending in of_session])

    @contextmanager
    def _holding_back_on_failure(self, affected: list[_Pending]) -> Iterator[None]:
        """One file that cannot be written holds back its own turns, and no others."""
        try:
            yield
        except (OSError, AutomemoryError) as error:
            _add_once(self.problems, describe(error))
            self._hold_back(affected)

    def _hold_back(self, affected: list[_Pending]) -> None:
        for pending in affected:
            self._failed_keys.add(pending.turn.key)
            self.unfinished.add(pending.conversation)


def _add_once(messages: list[str], message: str) -> None:
    if message not in messages:
        messages.append(message)
