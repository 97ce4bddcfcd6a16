"""Audits the Markdown that a user already has, and on request cleans it."""

from collections import Counter
from collections.abc import Callable, Iterator
from difflib import unified_diff
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from automemory.capture.judge.rules import rules_of
from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home import files
from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.scopes import ScopeKind
from automemory.state.changes import Changes, changing
from automemory.text.plain import printable
from automemory.text.redaction import redact_file
from automemory.text.secrets import MARK
from automemory.upkeep.tidy.audit import audit
from automemory.upkeep.tidy.auto_memory import is_worth_keeping
from automemory.upkeep.tidy.faults import Fault
from automemory.upkeep.tidy.overflow import OVERFLOW, split_overflow

_DEFAULT_HOST_CAP = 20_000  # the characters of MEMORY.md that OpenClaw reads, unless it is configured otherwise
_OVERFLOW_HEADER = "# Moved from MEMORY.md\n\n"
_MASKED_SECRET = "********"


class Tidied(NamedTuple):
    """What `tidy` found in one file, and how it would change the file."""

    path: str
    faults: dict[str, int]
    diff: str  # secrets are masked in it


class _Plan(NamedTuple):
    """The text of one file at each stage of tidying."""

    path: Path
    original: str
    redacted: str  # without its secrets
    tidied: str  # without its other faults too
    moved: str  # what is past the host's cap, and goes to `overflow_path`
    overflow_path: Path
    faults: Counter[Fault]


def tidy(context: Context, apply: bool) -> list[Tidied]:
    """Report each file that has faults, and clean it if `apply`. Removing a secret is final; the rest can be undone."""
    rules = rules_of(context.settings.capture, context.home)
    keeps = cache(partial(is_worth_keeping, rules))  # Auto Memory filed the same message many times.
    cap = _host_cap(context.home)
    reports = []
    with changing(context.home.root, "tidy", dry_run=not apply) as changes:
        for folder, path in _files_to_tidy(context.home, context.access.all_writable):
            try:
                plan = _plan(folder, path, keeps, cap)
                if plan.tidied == plan.original:
                    continue
                if apply:
                    _carry_out(plan, changes)
                reports.append(_report(plan))
            except (OSError, AutomemoryError) as error:
                context.problems.append(describe(error))
    return reports


def _host_cap(home: Home) -> int:
    configured = home.openclaw_config.value("agents.defaults.bootstrapMaxChars")
    if isinstance(configured, int):
        return configured
    return _DEFAULT_HOST_CAP


def _files_to_tidy(home: Home, scopes: list[str]) -> Iterator[tuple[Folder, Path]]:
    for scope in scopes:
        if ScopeKind.BASE.includes(scope):  # The documents of a knowledge base are never edited.
            continue
        for folder in home.folders(scope):
            for path in sorted(folder.files()):
                yield folder, Path(path)


def _plan(folder: Folder, path: Path, keeps: Callable[[str], bool], cap: int) -> _Plan:
    original = files.read_text(path)
    redacted = redact_file(original)
    tidied, faults = audit(folder, path, redacted, keeps)
    moved = ""
    if path == folder.root / "MEMORY.md":
        tidied, moved = split_overflow(tidied, cap)
    faults[Fault.SECRET] = redacted.count(MARK) - original.count(MARK)
    faults[Fault.PAST_CAP] = len(moved)
    return _Plan(
        path=path,
        original=original,
        redacted=redacted,
        tidied=tidied,
        moved=moved,
        overflow_path=folder.root / OVERFLOW,
        faults=faults,
    )


def _carry_out(plan: _Plan, changes: Changes) -> None:
    def replace_if_unchanged(text: str) -> str:
        if text != plan.redacted:
            raise AutomemoryError(f"{plan.path}: changed while it was being tidied. Run tidy again.")
        return plan.tidied

    # Secrets go first and outside `changes`, so that the journal never holds one.
    files.rewrite(plan.path, redact_file)
    if plan.moved:
        changes.append(plan.overflow_path, plan.moved.replace("\r\n", "\n"), _OVERFLOW_HEADER)
    changes.rewrite(plan.path, replace_if_unchanged)


def _report(plan: _Plan) -> Tidied:
    diff = _diff(_lines_with_secrets_masked(plan), plan.tidied, plan.path)
    if plan.moved:
        diff += _diff([], plan.moved, plan.overflow_path)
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
