"""Writes the weekly summaries: the latest into our block of MEMORY.md, and the others into a file of their own."""

from functools import partial
from pathlib import Path

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder
from automemory.markdown import blocks
from automemory.markdown.weeks import Weeks, weeks_in, with_weeks
from automemory.state.changes import Changes
from automemory.text.plain import utf16_length
from automemory.text.terms import is_chinese
from automemory.text.wording import LANGUAGES, say

# MEMORY.md goes into every prompt, so its block is kept small.
MAX_RECENT_WEEKS = 4
_MAX_BLOCK_CHARS = 4000
_MEMORY_FILE = "MEMORY.md"


def stored_weeks(folder: Folder) -> Weeks:
    """The sections in both files."""
    in_block = weeks_in(blocks.read_block(_read(folder.root / _MEMORY_FILE)))
    return weeks_in(_read(folder.memory / DIGESTS)) | in_block


def write_weeks(changes: Changes, folder: Folder, weeks: Weeks, cap: int) -> list[str]:
    """Make these the stored sections, and return any warning. The host loads `cap` characters of MEMORY.md."""
    memory_file = folder.root / _MEMORY_FILE
    older_file = folder.memory / DIGESTS
    title = say("zh" if is_chinese("".join(weeks.values())) else "en", "digest_title")
    recent = _fitting(weeks, files.read_text(memory_file), title, cap)
    older = {sunday: section for sunday, section in weeks.items() if sunday not in recent}
    # The file of older weeks is written first, so a crash leaves a week twice rather than not at all.
    moving_up = {sunday: section for sunday, section in stored_weeks(folder).items() if sunday in recent}
    in_older_file = weeks_in(files.read_text(older_file))
    staying = {sunday: section for sunday, section in moving_up.items() if sunday in in_older_file}
    if older or in_older_file:
        changes.rewrite(older_file, partial(_with_older_weeks, title, older | staying))
    if recent or memory_file.exists():
        changes.rewrite(memory_file, partial(_with_recent_weeks, title, recent))
    if staying:
        changes.rewrite(older_file, partial(_with_older_weeks, title, older))
    if weeks and not recent:
        return [f"{memory_file} is near the {cap:,} characters that the host loads, so the digest is in {older_file}."]
    return []


def keep_within_cap(changes: Changes, folder: Folder, cap: int) -> list[str]:
    """Move weeks out of our block if MEMORY.md has grown past the cap around it, and return any warning."""
    text = files.read_text(folder.root / _MEMORY_FILE)
    if utf16_length(text) > cap >= utf16_length(blocks.without_block(text)) and weeks_in(blocks.read_block(text)):
        return write_weeks(changes, folder, stored_weeks(folder), cap)
    return []


def _read(path: Path) -> str:
    text = files.read_text(path)
    blocks.refuse_newer_text(path, text)
    return text


def _fitting(weeks: Weeks, text: str, title: str, cap: int) -> Weeks:
    """As many of the newest as fit. A file that is too long without us loses its middle, and not our block."""
    is_cut_anyway = utf16_length(blocks.without_block(text)) > cap
    recent = dict(sorted(weeks.items(), reverse=True)[:MAX_RECENT_WEEKS])
    while recent:
        is_small = len(recent) == 1 or sum(map(len, recent.values())) <= _MAX_BLOCK_CHARS
        if is_small and (is_cut_anyway or utf16_length(_with_recent_weeks(title, recent, text)) <= cap):
            break
        recent.popitem()
    return recent


def _with_recent_weeks(title: str, weeks: Weeks, text: str) -> str:
    block = with_weeks(blocks.read_block(text) or f"## {title}\n", weeks)
    if block.strip() in (f"## {say(language, 'digest_title')}" for language in LANGUAGES):
        return blocks.without_block(text)
    return blocks.with_block(text, block)


def _with_older_weeks(title: str, weeks: Weeks, text: str) -> str:
    return with_weeks(text or f"# {title}\n\n{blocks.VERSION_LINE}\n", weeks)
