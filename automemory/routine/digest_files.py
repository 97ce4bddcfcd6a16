"""Writes the weekly summaries: the latest into our block of MEMORY.md, and the others into a file of their own."""

import re
from functools import partial

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder
from automemory.markdown import blocks
from automemory.state.changes import Changes
from automemory.text.terms import is_chinese
from automemory.text.wording import say

Weeks = dict[str, str]  # each week's section, by the ISO date of its Sunday

# MEMORY.md goes into every prompt, so its block is kept small.
_MAX_RECENT_WEEKS = 4
_MAX_BLOCK_CHARS = 4000
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WEEK_START = re.compile(rf"(?m)^(?=### [^\n]*{_DATE.pattern})")  # the place before a heading with a date


def write_weeks(changes: Changes, folder: Folder, summaries: Weeks, *, only_existing: bool) -> int:
    """Put these summaries among the stored ones, and return how many weeks changed. An empty one removes its week."""
    memory_file = folder.root / "MEMORY.md"
    older_file = folder.memory / DIGESTS
    opening, in_block = _parse(blocks.read_block(files.read_text(memory_file)))
    _, in_older_file = _parse(files.read_text(older_file))
    stored = in_older_file | in_block
    changed = {sunday: text for sunday, text in summaries.items() if text != stored.get(sunday, "")}
    if only_existing:
        changed = {sunday: text for sunday, text in changed.items() if sunday in stored}
    if not changed:
        return 0
    newest_first = [text for _, text in sorted((stored | changed).items(), reverse=True) if text]
    recent = _fitting_the_block(newest_first)
    older = newest_first[len(recent) :]
    language = "zh" if is_chinese("".join(recent)) else "en"
    title = say(language, "digest_title")
    # The file of older weeks is written first, so a crash leaves a week twice rather than not at all.
    if older or older_file.exists():
        changes.rewrite(older_file, partial(_with_older_weeks, title, older))
    block = "\n".join([opening or f"## {title}\n", *recent])
    changes.rewrite(memory_file, lambda text: blocks.with_block(text, block))
    return len(changed)


def _fitting_the_block(newest_first: list[str]) -> list[str]:
    """As many of the newest sections as fit. The very newest always does."""
    recent = newest_first[:_MAX_RECENT_WEEKS]
    while len(recent) > 1 and sum(map(len, recent)) > _MAX_BLOCK_CHARS:
        recent.pop()
    return recent


def _with_older_weeks(title: str, sections: list[str], text: str) -> str:
    opening, _ = _parse(text)
    if not opening:
        opening = f"# {title}\n\n{blocks.VERSION_LINE}\n"
    return files.in_style_of(text, "\n".join([opening, *sections]))


def _parse(text: str) -> tuple[str, Weeks]:
    """What stands before the first week, and the weeks."""
    opening, *sections = _WEEK_START.split(text.replace("\r\n", "\n"))
    weeks = {_DATE.findall(section)[0]: _trimmed(section) for section in sections}
    return _trimmed(opening), weeks


def _trimmed(section: str) -> str:
    if not section.strip():
        return ""
    return section.strip("\n") + "\n"
