"""Step 5: keeps a summary of each finished week: the latest in MEMORY.md, the others in a file of their own."""

import re
from collections.abc import Collection
from datetime import date, datetime, time, timedelta

from automemory.capture.judge.rules import rules_of
from automemory.context import Context
from automemory.grouping import grouped
from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.markdown import blocks
from automemory.records import Step
from automemory.state.changes import Changes
from automemory.state.handled_keys import HandledKeys
from automemory.text.dates import now, week_end
from automemory.text.plain import short_hash
from automemory.text.terms import is_chinese
from automemory.text.wording import say
from automemory.text.wrappers import strip_wrappers

_RECENT_WEEKS, _BLOCK_CHARS = 4, 4000
_WEEK = re.compile(r"(?m)^(?=### [^\n]*\d{4}-\d\d-\d\d)")
_MARKS = "digested"
Weeks = dict[str, str]  # by the ISO date of the Sunday; "" holds what stands before the first


def digest(context: Context, changes: Changes, redo: Collection[date] = ()) -> Step:
    """A week is written when its logs have changed, so one that the user deleted stays deleted.

    The weeks in `redo` are rewritten in any case, and no others.
    """
    scope = f"agent:{context.caller.agent}"
    folder, marks = context.home.folders(scope)[0], HandledKeys(context.home.root)
    if scope not in context.access.all_writable or folder.onboarding:
        return Step("digest", {"weeks": 0})
    days = {
        path: (day, state.hash)
        for path, state in context.indexes.keywords([scope]).files(scope).items()
        if (day := log_day(path))
    }
    weeks = grouped(days.values(), lambda log: week_end(log[0]))
    keys = {end: short_hash(scope, str(end), *sorted(digest for _, digest in logs)) for end, logs in weeks.items()}
    due = redo or [end for end, key in keys.items() if end <= now().date() and not marks.has(_MARKS, key)]
    summaries = {end.isoformat(): _summary(context, scope, end) for end in sorted(due) if end <= now().date()}
    written = _place(changes, folder, summaries, only_existing=bool(redo)) if summaries else 0
    if not changes.dry_run:
        marks.add(_MARKS, [keys[end] for end in due if end in keys and end <= now().date()])
        marks.save()
        context.indexes.keywords([scope] if written else [])
    return Step("digest", {"weeks": written})


def _summary(context: Context, scope: str, end: date) -> str:
    from automemory.capture.summary import summarise

    start, stop = (datetime.combine(end + timedelta(days), time()).timestamp() for days in (-6, 1))
    rows = sorted(
        context.indexes.stored_keywords.written((start, stop - 1), [scope], 100_000),
        key=lambda row: (row.epoch, row.path, row.line),
    )
    own = [strip_wrappers(row.text) for row in rows if row.kind == "note" or (row.kind, row.origin) == ("log", "user")]
    replies = [row.text for row in rows if (row.kind, row.origin) == ("log", "assistant")]
    return summarise(end, own, replies, rules_of(context.settings.capture, context.home))


def _place(changes: Changes, folder: Folder, summaries: Weeks, only_existing: bool) -> int:
    """The file of older weeks is written first, so a crash leaves a week twice rather than not at all."""
    memory, older = folder.root / "MEMORY.md", folder.memory / DIGESTS
    in_block = _weeks(blocks.read_block(files.read_text(memory)))
    existing = {**_weeks(files.read_text(older)), **in_block}
    news = {
        end: text
        for end, text in summaries.items()
        if text != existing.get(end, "") and (end in existing or not only_existing)
    }
    if not news:
        return 0
    weeks = {end: text for end, text in sorted({**existing, **news}.items(), reverse=True) if end and text}
    recent: Weeks = {}
    for end, text in weeks.items():
        if recent and (len(recent) == _RECENT_WEEKS or len("".join([*recent.values(), text])) > _BLOCK_CHARS):
            break
        recent[end] = text
    title = say("zh" if is_chinese("".join(recent.values())) else "en", "digest_title")
    rest = [text for end, text in weeks.items() if end not in recent]

    def with_older(text: str) -> str:
        opening = _weeks(text).get("") or f"# {title}\n\n{blocks.VERSION_LINE}\n"
        return files.in_style_of(text, "\n".join([opening, *rest]))

    if rest or older.exists():
        changes.rewrite(older, with_older)
    changes.rewrite(
        memory, lambda text: blocks.with_block(text, "\n".join([in_block.get("") or f"## {title}\n", *recent.values()]))
    )
    return len(news)


def _weeks(text: str) -> Weeks:
    opening, *sections = _WEEK.split(text.replace("\r\n", "\n"))
    named = {re.findall(r"\d{4}-\d\d-\d\d", section)[0]: section for section in sections}
    return {end: section.strip("\n") + "\n" for end, section in {"": opening, **named}.items() if section.strip()}
