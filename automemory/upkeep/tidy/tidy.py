"""Audits the Markdown that a user already has, and on request cleans it."""

from collections import Counter
from collections.abc import Callable, Iterator
from difflib import unified_diff
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from automemory.capture.judge.rules import rules_of
from automemory.context import Context
from automemory.errors import AutomemoryError
from automemory.home import files
from automemory.home.folders import Folder, log_day
from automemory.home.home import Home
from automemory.home.walk import Skipped
from automemory.markdown import logs
from automemory.markdown.edits import replace_entries
from automemory.markdown.entries import parse_entries
from automemory.markdown.moving_out import separate
from automemory.problems import noting_failure
from automemory.records import Kind
from automemory.routine.episodes import write_episodes
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes, changing
from automemory.text.plain import printable
from automemory.text.redaction import redact_file, redact_file_for_good
from automemory.text.secrets import MARK
from automemory.upkeep.tidy.audit import audit
from automemory.upkeep.tidy.auto_memory import is_worth_keeping
from automemory.upkeep.tidy.faults import Fault
from automemory.upkeep.tidy.old_entries import find_demotions, suggest_again
from automemory.upkeep.tidy.overflow import OVERFLOW, not_yet_moved, split_overflow

_OVERFLOW_HEADER = "# Moved from MEMORY.md\n\n"
_MASKED_SECRET = "********"
_POSSIBLE_SECRET = (
    "this line may hold a secret, so no undo copy of it can be kept, and the file's other faults were left. "
    "Remove or move the line by hand, and run tidy again."
)


class Tidied(NamedTuple):
    """What `tidy` found in one file, and how it would change the file."""

    path: str
    faults: dict[str, int]
    diff: str  # secrets are masked in it


class _Plan(NamedTuple):
    """The text of one file at each stage of tidying."""

    path: Path
    original: str
    redacted: str  # without what is surely a secret
    tidied: str  # without its other faults too
    moved: str  # what is past the host's cap, or a daily log's messages
    moved_to: Path
    header: str  # comes first if `moved_to` is new
    faults: Counter[Fault]


def tidy(context: Context, apply: bool) -> list[Tidied]:
    """Report each file that has faults, and clean it if `apply`. Removing a secret is final; the rest can be undone."""
    rules = rules_of(context.settings.capture, context.home)
    keeps = cache(partial(is_worth_keeping, rules))  # Auto Memory filed the same message many times.
    cap = context.home.openclaw_config.memory_file_chars
    demotions = find_demotions(context)
    demoted = [draft for demotion in demotions for draft in demotion.drafts]
    reports = []
    moved_keys: set[str] = set()
    with changing(context.home.root, "tidy", dry_run=not apply) as changes:
        if apply:
            suggest_again(context, demotions, changes)
        for folder, path in _files_to_tidy(context.home, context.access.all_writable, Skipped(context.problems)):
            with noting_failure(context.problems):
                demoted_ids = {draft.id for draft in demoted if draft.path == path}
                plan = _plan(folder, path, keeps, cap, demoted_ids)
                if not context.settings.capture.messages_in_daily_log:
                    plan = _with_messages_moved(plan, folder, own=context.home.folders(folder.scope)[0])
                if line := _line_with_possible_secret(plan):
                    context.problems.append(f"{path}:{line}: {_POSSIBLE_SECRET}")
                    plan = _secrets_only(plan)
                if plan.tidied == plan.original:
                    continue
                if apply:
                    _carry_out(plan, changes)
                    moved_keys.update(map(bytes.decode, logs.keys_in(plan.moved.encode())))
                reports.append(_report(plan))
        context.problems += write_episodes(context, changes, moved_keys)
    return reports


def _files_to_tidy(home: Home, scopes: list[str], skipped: Skipped) -> Iterator[tuple[Folder, Path]]:
    for scope in scopes:
        if ScopeKind.BASE.includes(scope):  # The documents of a knowledge base are never edited.
            continue
        for folder in home.folders(scope):
            for path in sorted(folder.files(skipped=skipped)):
                yield folder, Path(path)


def _plan(folder: Folder, path: Path, keeps: Callable[[str], bool], cap: int, demoted_ids: set[str]) -> _Plan:
    original = files.read_text(path)
    redacted = redact_file_for_good(original)
    tidied, faults = audit(folder, path, _without_entries(redacted, folder, demoted_ids), keeps)
    faults[Fault.NO_EVIDENCE] = len(demoted_ids)
    moved = ""
    if path == folder.root / "MEMORY.md":
        tidied, moved = split_overflow(tidied, cap)
    faults[Fault.SECRET] = redacted.count(MARK) - original.count(MARK)
    faults[Fault.PAST_CAP] = len(moved)
    if moved:
        moved = not_yet_moved(moved, files.read_text(folder.root / OVERFLOW))
    return _Plan(
        path=path,
        original=original,
        redacted=redacted,
        tidied=tidied,
        moved=moved,
        moved_to=folder.root / OVERFLOW,
        header=_OVERFLOW_HEADER,
        faults=faults,
    )


def _with_messages_moved(plan: _Plan, folder: Folder, own: Folder) -> _Plan:
    """Plan to move a daily log's messages, too. `own` is the folder that the scope writes to."""
    day = log_day(str(plan.path))
    if not day or not own.messages or folder.is_message_file(str(plan.path)):
        return plan
    separated = separate(plan.tidied, day, lambda: "\n".join(map(files.read_text, own.message_files(day))))
    return plan._replace(
        tidied=separated.rest,
        moved=separated.blocks,
        moved_to=own.message_file(day, folder.is_archived(str(plan.path))),
        header=logs.title(day),
        faults=plan.faults + Counter({Fault.MESSAGE: len(separated.messages)}),
    )


def _without_entries(text: str, folder: Folder, ids: set[str]) -> str:
    if not ids:
        return text
    entries = parse_entries(text, folder.scope, Kind.FACT.value)
    return replace_entries(text, [(entry, []) for entry in entries if entry.id in ids])


def _line_with_possible_secret(plan: _Plan) -> int | None:
    """The number of a line that would go with a doubtful value in it. That may be neither destroyed nor journalled."""
    masked = redact_file(plan.redacted)
    if masked == plan.redacted:
        return None
    lines = files.split_lines(plan.redacted)
    doubtful = set(lines) - set(files.split_lines(masked))
    removed = Counter(lines) - Counter(files.split_lines(plan.tidied))
    for number, line in enumerate(lines, 1):
        if line in doubtful and line in removed:
            return number
    return None


def _secrets_only(plan: _Plan) -> _Plan:
    faults = Counter({Fault.SECRET: plan.faults[Fault.SECRET]})
    return plan._replace(tidied=plan.redacted, moved="", faults=faults)


def _carry_out(plan: _Plan, changes: Changes) -> None:
    def replace_if_unchanged(text: str) -> str:
        if text != plan.redacted:
            raise AutomemoryError(f"{plan.path}: changed while it was being tidied. Run tidy again.")
        return plan.tidied

    # Secrets go first and outside `changes`, so that the journal never holds one.
    files.rewrite(plan.path, redact_file_for_good)
    if plan.moved:  # It is written before it is removed, so that a crash cannot lose it.
        changes.append(plan.moved_to, plan.moved.replace("\r\n", "\n"), plan.header)
    changes.rewrite(plan.path, replace_if_unchanged)


def _report(plan: _Plan) -> Tidied:
    before = redact_file("".join(_lines_with_secrets_masked(plan)))
    diff = _diff(files.split_lines(before), redact_file(plan.tidied), plan.path)
    if plan.moved:
        diff += _diff([], redact_file(plan.moved), plan.moved_to)
    faults = {fault.value: count for fault, count in plan.faults.items() if count}
    return Tidied(str(plan.path), faults, diff)


def _lines_with_secrets_masked(plan: _Plan) -> list[str]:
    """The "before" side of the diff. The mask differs from our mark, so a line that loses a secret shows as changed."""
    original_lines = set(files.split_lines(plan.original))
    shown = []
    for line in files.split_lines(plan.redacted):
        if line in original_lines:
            shown.append(line)
        else:
            shown.append(line.replace(MARK, _MASKED_SECRET))
    return shown


def _diff(before: list[str], after: str, path: Path) -> str:
    lines = unified_diff(before, files.split_lines(after), str(path), str(path), n=1)
    return printable("".join(line.rstrip("\r\n") + "\n" for line in lines))
