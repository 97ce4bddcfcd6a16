"""Audits the Markdown that a user already has, and on request cleans it."""

from collections.abc import Iterator
from difflib import unified_diff
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from automemory.capture.judge.classifier import Classifier
from automemory.capture.judge.rules import Rules, rules_of
from automemory.capture.judge.statements import Statement, judge
from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home import files
from automemory.home.folders import Folder
from automemory.records import Turn
from automemory.state.changes import Changes, changing
from automemory.text.dates import now
from automemory.text.plain import printable
from automemory.text.redaction import redact_file
from automemory.text.secrets import MARK
from automemory.upkeep.tidy.audit import Audit
from automemory.upkeep.tidy.overflow import OVERFLOW, split_overflow

_HOST_CAP = 20_000


class Tidied(NamedTuple):
    path: str
    faults: dict[str, int]
    diff: str  # secrets are masked in it


def tidy(context: Context, apply: bool) -> list[Tidied]:
    """Removing a secret is final. The rest can be undone."""
    audit = Audit(cache(partial(_is_worth_keeping, rules_of(context.settings.capture, context.home))))
    cap = context.home.openclaw_config.value("agents.defaults.bootstrapMaxChars")
    found = []
    with changing(context.home.root, "tidy", not apply) as changes:
        for folder, path in _files(context):
            try:
                found += _tidy_file(changes, audit, folder, path, cap if isinstance(cap, int) else _HOST_CAP)
            except (OSError, AutomemoryError) as error:
                context.problems.append(describe(error))
    return found


def _files(context: Context) -> Iterator[tuple[Folder, Path]]:
    for scope in context.access.all_writable:
        for folder in [] if scope.startswith("kb:") else context.home.folders(scope):
            yield from ((folder, Path(path)) for path in sorted(folder.files()))


def _tidy_file(changes: Changes, audit: Audit, folder: Folder, path: Path, cap: int) -> list[Tidied]:
    original = files.read_text(path)
    safe = redact_file(original)
    clean = audit.tidied(folder, path, safe)
    capped = path == folder.root / "MEMORY.md"
    after, moved = split_overflow(clean, cap) if capped else (clean, "")
    faults = {
        **audit.faults,
        "secrets": safe.count(MARK) - original.count(MARK),
        "characters past the host's cap": len(moved),
    }
    if after == original:
        return []

    def edit(text: str) -> str:
        if text != safe:
            raise AutomemoryError(f"{path}: changed while it was being tidied. Run tidy again.")
        return after

    if not changes.dry_run:
        files.rewrite(path, redact_file)
        if moved:
            changes.append(folder.root / OVERFLOW, moved.replace("\r\n", "\n"), "# Moved from MEMORY.md\n\n")
        changes.rewrite(path, edit)
    unchanged = set(files.split_lines(original))
    shown = [line if line in unchanged else line.replace(MARK, "********") for line in files.split_lines(safe)]
    diff = _diff(shown, after, path) + (_diff([], moved, folder.root / OVERFLOW) if moved else "")
    return [Tidied(str(path), {name: count for name, count in faults.items() if count}, diff)]


def _diff(before: list[str], after: str, path: Path) -> str:
    lines = unified_diff(before, files.split_lines(after), str(path), str(path), n=1)
    return printable("".join(line.rstrip("\r\n") + "\n" for line in lines))


def _is_worth_keeping(rules: Rules, message: str) -> bool:
    """In doubt it stays: a rule or the classifier is enough. The reply that it answered is lost, so one is assumed."""
    turn = Turn("", "", now(), "user", message)
    statement = Statement(turn, turn._replace(role="assistant", text="Done."), rules)
    cues = statement.all_cues
    if "failure" in cues and cues.isdisjoint({"question", "supposed", "no_failure", "request"}):
        return True
    return any(
        verdict.kind != "nothing" for classifier in (None, Classifier()) for verdict in judge(statement, classifier)
    )
