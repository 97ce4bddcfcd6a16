"""Step 5: keeps a summary of each finished week. `digest_sources` makes them, and `digest_files` places them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date

from automemory.context import Context
from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.index.keywords import KeywordIndex
from automemory.index.record_store import FileState
from automemory.markdown.weeks import Weeks, added_lines, as_we_write
from automemory.records import Step, StepName
from automemory.routine.digest_files import MAX_RECENT_WEEKS, keep_within_cap, stored_weeks, write_weeks
from automemory.state.changes import Changes
from automemory.state.handled_keys import HandledKeys
from automemory.text.dates import now, parse_time, week_end
from automemory.text.plain import short_hash
from automemory.text.wording import say

_DIGESTED = "digested"  # the name of the list of handled keys


def digest(context: Context, changes: Changes, *, just_indexed: bool = False) -> Step:
    """A week is written when its logs have changed, so one that the user deleted stays deleted.

    The latest weeks also follow their entries. If all files were `just_indexed`, the archives need no second look.
    """
    folder = _writable_folder(context)
    if folder is None:
        return Step(StepName.DIGEST.value, {"weeks": 0})
    scope = folder.scope
    index = context.indexes.live_keywords([scope]) if just_indexed else context.indexes.keywords([scope])
    handled = HandledKeys(context.home.root)
    states = index.files(scope)
    keys = _keys_of_finished_weeks(states, scope)
    entries_key = _key_of_entries(states, folder)
    entries_changed = not handled.has(_DIGESTED, entries_key)
    if entries_changed:
        keys = _keys_of_weeks_with_entries(index, scope) | keys
    due = [sunday for sunday, key in keys.items() if not handled.has(_DIGESTED, key)]
    if not (due or entries_changed):
        warnings = keep_within_cap(changes, folder, context.home.openclaw_config.memory_file_chars)
        return Step(StepName.DIGEST.value, {"weeks": 0}, tuple(warnings))

    stored = stored_weeks(folder)
    stored_sundays = _sundays_of(stored)
    edited = {day for day in stored_sundays if _is_edited(stored.get(str(day), ""), day, scope, handled)}
    wanted = {*stored_sundays[-MAX_RECENT_WEEKS:], *due} - edited
    handled.add(_DIGESTED, [entries_key, *(keys[sunday] for sunday in due)])
    step = _write(context, changes, folder, stored=stored, sundays=sorted(wanted), handled=handled)
    if step.counts["weeks"] and not changes.dry_run:
        context.indexes.keywords([scope])  # This indexes what was written.
    return step


def redo_digest(context: Context, changes: Changes, sundays: Collection[date]) -> Step:
    """After something was forgotten, rewrite the weeks that end on these days, edited or not. None is added.

    The caller brings the index in step, before and afterwards.
    """
    folder = _writable_folder(context)
    stored = stored_weeks(folder) if folder else {}
    wanted = [sunday for sunday in _sundays_of(stored) if sunday in sundays]
    if not (folder and wanted):
        return Step(StepName.DIGEST.value, {"weeks": 0})
    older_weeks = folder.memory / DIGESTS
    before = files.read_text(older_weeks)
    step = _write(context, changes, folder, stored=stored, sundays=wanted, handled=HandledKeys(context.home.root))
    if step.counts["weeks"]:
        from automemory.index.weeks import index_changed_weeks

        index_changed_weeks(context.indexes.stored_keywords, folder, str(older_weeks), before)
    return step


def _writable_folder(context: Context) -> Folder | None:
    """The agent's folder, unless the caller may not write its digest now."""
    folder = context.home.agent_folder(context.caller.agent)
    if folder.scope not in context.access.all_writable or folder.onboarding:
        return None
    return folder


def _sundays_of(stored: Weeks) -> list[date]:
    return sorted(time.date() for time in map(parse_time, stored) if time)


def _write(
    context: Context, changes: Changes, folder: Folder, *, stored: Weeks, sundays: list[date], handled: HandledKeys
) -> Step:
    from automemory.routine.digest_sources import summaries

    changed = {}
    for sunday, summary in summaries(context, folder.scope, sundays).items():
        old = stored.get(str(sunday), "")
        section = _with_added_lines(summary, old, sunday)
        if section:
            handled.add(_DIGESTED, [short_hash(folder.scope, str(sunday)), _key_of_section(section)])
        if _key_of_section(section) != _key_of_section(old):
            changed[str(sunday)] = section
    cap = context.home.openclaw_config.memory_file_chars
    if changed:
        weeks = {sunday: section for sunday, section in (stored | changed).items() if section}
        warnings = write_weeks(changes, folder, weeks, cap)
    else:
        warnings = keep_within_cap(changes, folder, cap)
    if not changes.dry_run:
        handled.save()
    return Step(StepName.DIGEST.value, {"weeks": len(changed)}, tuple(warnings))


def _with_added_lines(summary: str, old: str, sunday: date) -> str:
    added = added_lines(old) if old else ""
    if added and not summary:
        return f"### {say('en', 'digest_week', day=sunday)}\n{added}"
    return summary + added


def _is_edited(section: str, sunday: date, scope: str, handled: HandledKeys) -> bool:
    """Release 1 kept no record of what it wrote, so its sections count as unedited."""
    is_on_record = handled.has(_DIGESTED, short_hash(scope, str(sunday)))
    return is_on_record and not handled.has(_DIGESTED, _key_of_section(section))


def _key_of_section(section: str) -> str:
    return short_hash(*as_we_write(section).split())


def _is_finished(sunday: date) -> bool:
    """A week is summed up from its Sunday on."""
    return sunday <= now().date()


def _keys_of_finished_weeks(states: dict[str, FileState], scope: str) -> dict[date, str]:
    """For the Sunday of each week that has logs, a key that changes whenever one of those logs does."""
    hashes_by_sunday: defaultdict[date, list[str]] = defaultdict(list)
    for path, state in states.items():
        if day := log_day(path):
            hashes_by_sunday[week_end(day)].append(state.hash)
    return {
        sunday: short_hash(scope, str(sunday), *sorted(hashes))
        for sunday, hashes in hashes_by_sunday.items()
        if _is_finished(sunday)
    }


def _key_of_entries(states: dict[str, FileState], folder: Folder) -> str:
    """A key that changes with any entry, and when a week ends."""
    undated = [path for path in states if not path.rpartition("/")[2][:1].isdigit()]  # quicker than the test below
    hashes = sorted(states[path].hash for path in undated if folder.entry_kind(path))
    today = now().date()
    return short_hash(folder.scope, str(week_end(today)), str(_is_finished(week_end(today))), *hashes)


def _keys_of_weeks_with_entries(index: KeywordIndex, scope: str) -> dict[date, str]:
    """A week without logs is written once, for the entries that were stored in it."""
    times = (parse_time(entry.time or "") for entry in index.entries([scope]) if entry.keys)
    sundays = {week_end(time.date()) for time in times if time}
    return {sunday: short_hash(scope, str(sunday), "entries") for sunday in sundays if _is_finished(sunday)}
