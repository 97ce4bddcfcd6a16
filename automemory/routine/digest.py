"""Step 5: keeps a summary of each finished week. `digest_files` decides where each one stands."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime, time, timedelta

from automemory.capture.judge.rules import Rules, rules_of
from automemory.context import Context
from automemory.home.folders import log_day
from automemory.index.keywords import KeywordIndex
from automemory.records import Kind, Role, Step, StepName
from automemory.routine.digest_files import Weeks, write_weeks
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes
from automemory.state.handled_keys import HandledKeys
from automemory.text.dates import now, week_end
from automemory.text.plain import short_hash
from automemory.text.wrappers import strip_wrappers

_DIGESTED = "digested"  # the name of the list of handled keys
_MAX_ROWS_PER_WEEK = 100_000


def digest(context: Context, changes: Changes, redo: Collection[date] = ()) -> Step:
    """A week is written when its logs have changed, so one that the user deleted stays deleted.

    The weeks in `redo`, each given by its Sunday, are rewritten in any case, and no others.
    """
    scope = ScopeKind.AGENT.named(context.caller.agent)
    folder = context.home.folders(scope)[0]
    if scope not in context.access.all_writable or folder.onboarding:
        return Step(StepName.DIGEST.value, {"weeks": 0})
    index = context.indexes.keywords([scope])
    handled = HandledKeys(context.home.root)
    keys = _keys_of_finished_weeks(index, scope)
    if redo:
        due = [sunday for sunday in redo if _is_finished(sunday)]
    else:
        due = [sunday for sunday, key in keys.items() if not handled.has(_DIGESTED, key)]
    written = 0
    if due:
        summaries = _summaries(due, index, scope, rules_of(context.settings.capture, context.home))
        written = write_weeks(changes, folder, summaries, only_existing=bool(redo))
    if not changes.dry_run:
        handled.add(_DIGESTED, [keys[sunday] for sunday in due if sunday in keys])
        handled.save()
        if written:
            context.indexes.keywords([scope])  # This indexes what was written.
    return Step(StepName.DIGEST.value, {"weeks": written})


def _is_finished(sunday: date) -> bool:
    """A week is summed up from its Sunday on."""
    return sunday <= now().date()


def _keys_of_finished_weeks(index: KeywordIndex, scope: str) -> dict[date, str]:
    """For the Sunday of each week that has logs, a key that changes whenever one of those logs does."""
    hashes_by_sunday: defaultdict[date, list[str]] = defaultdict(list)
    for path, state in index.files(scope).items():
        if day := log_day(path):
            hashes_by_sunday[week_end(day)].append(state.hash)
    return {
        sunday: short_hash(scope, str(sunday), *sorted(hashes))
        for sunday, hashes in hashes_by_sunday.items()
        if _is_finished(sunday)
    }


def _summaries(sundays: list[date], index: KeywordIndex, scope: str, rules: Rules) -> Weeks:
    from automemory.capture.summary import summarise

    summaries = {}
    for sunday in sorted(sundays):
        rows = index.written(_first_and_last_second(sunday), [scope], _MAX_ROWS_PER_WEEK)
        own = []
        replies = []
        for row in sorted(rows, key=lambda row: (row.epoch, row.path, row.line)):
            if row.kind == Kind.NOTE or (row.kind == Kind.LOG and row.origin == Role.USER):
                own.append(strip_wrappers(row.text))
            elif row.kind == Kind.LOG and row.origin == Role.ASSISTANT:
                replies.append(row.text)
        summaries[sunday.isoformat()] = summarise(sunday, own, replies, rules)
    return summaries


def _first_and_last_second(sunday: date) -> tuple[float, float]:
    """The bounds of the week that ends on this day, in local time."""
    next_monday = datetime.combine(sunday + timedelta(days=1), time.min)
    monday = next_monday - timedelta(weeks=1)
    return monday.timestamp(), next_monday.timestamp() - 1
