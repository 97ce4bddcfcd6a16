"""Writes judged turns: entries and suggestions, then log lines, then the keys that say that the turns are handled.

Each write can be repeated without effect, so a crash between them loses nothing and doubles nothing.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from automemory.errors import AutomemoryError, describe
from automemory.grouping import grouped
from automemory.home.access import Access
from automemory.home.home import Home
from automemory.markdown.daily import DailyLogs
from automemory.markdown.logs import line_of
from automemory.records import ENTRY_KINDS, Finding, Role, Turn
from automemory.routine.archive import oldest_live_day
from automemory.routine.queues import Queues
from automemory.routine.sources import Source
from automemory.state.allowance import Allowance
from automemory.state.changes import Changes
from automemory.state.episode_marks import note_groups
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


class Batch:
    """Collects judged turns, so that each file is written once for many of them."""

    def __init__(self, changes: Changes, *, home: Home, agent: str, access: Access) -> None:
        self.counts = Counter(dict.fromkeys(("messages", *ENTRY_KINDS, "repeats", "suggestions"), 0))
        self.warnings: list[str] = []
        self.problems: list[str] = []
        self.unfinished: set[str] = set()  # conversations that must be read again
        self._changes = changes
        self._home = home
        self._agent = agent
        self._access = access
        self._settings = home.config.settings(agent)
        self.handled = HandledKeys(home.root)
        self._allowance = Allowance(home.root)
        self._pending: list[_Pending] = []
        self._added_keys: set[str] = set()
        self._failed_keys: set[str] = set()

    @property
    def size(self) -> int:
        """How many turns wait to be written."""
        return len(self._pending)

    def has(self, turn: Turn) -> bool:
        """Whether a turn was added here, captured by an earlier run, or forgotten."""
        return turn.key in self._added_keys or self.handled.captured(turn) or self.is_forgotten(turn)

    def is_forgotten(self, turn: Turn) -> bool:
        """Whether the user has asked to forget a turn."""
        return self.handled.has(FORGOTTEN, turn.key)

    def forget(self, turn: Turn) -> None:
        """Keep a turn out of this batch and of every later one."""
        self.handled.add(FORGOTTEN, [turn.key])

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
        self._write_findings(waiting)
        self._write_logs([pending for pending in waiting if pending.logged])
        if self._changes.dry_run:
            return
        written = [pending for pending in waiting if pending.turn.key not in self._failed_keys]
        self._queue_for_servers(written)
        for pending in written:
            self.handled.add_captured(pending.turn)
        note_groups(self.handled, {pending.turn.session for pending in waiting if pending.turn.group})
        self.handled.save()
        if written:
            self._allowance.save()

    def _write_findings(self, waiting: list[_Pending]) -> None:
        for pending in waiting:
            if pending.logged and pending.turn.role == Role.USER:
                self._allowance.earn(pending.scope)
        with_findings = [pending for pending in waiting if pending.findings]
        for scope, of_scope in grouped(with_findings, lambda pending: pending.scope).items():
            with self._holding_back_on_failure(of_scope):
                self._file(scope, of_scope)

    def _file(self, scope: str, of_scope: list[_Pending]) -> None:
        """Only what was saved is counted. A suggestion leaves its file only once its entry is in place."""
        from automemory.capture.filing import Filing

        filing = Filing(self._home, self._agent, self._access)
        for pending in of_scope:
            for finding in pending.findings:
                filing.file(finding, scope)
        filing.keep_within(self._allowance, scope)
        for entry_scope, entries in filing.entries.items():
            for error in entries.unreadable:
                _add_once(self.problems, describe(error))
            with self._holding_back_on_failure(of_scope):
                entries.save(self._changes)
                self.counts.update(filing.entry_counts[entry_scope])
        if not any(pending.turn.key in self._failed_keys for pending in of_scope):
            filing.save_suggestions(self._changes)
            self.counts.update(filing.suggestion_counts)

    def _write_logs(self, logged: list[_Pending]) -> None:
        in_daily_log = self._settings.capture.messages_in_daily_log
        for scope, of_scope in grouped(logged, lambda pending: pending.scope).items():
            logs = DailyLogs(self._home.folders(scope), in_daily_log)
            if in_daily_log and logs.folder.onboarding:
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
