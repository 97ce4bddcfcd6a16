"""Finds the junk in one memory file's text. Our own log lines and our marked block are never junk."""

import re
from collections import Counter
from collections.abc import Callable, Container
from datetime import date
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.markdown import blocks, edits, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.text.wrappers import strip_closed, strip_wrappers
from automemory.upkeep.tidy import auto_memory
from automemory.upkeep.tidy.faults import Fault, normalized
from automemory.upkeep.tidy.repeats import without_repeats

# Each fault, with the group of `text/data/wrappers.txt` that lists its markers.
_WRAPPER_GROUPS = {Fault.RECAPTURED: "injected", Fault.WRAPPER: "wrappers"}
# A tag in code is the user's example, unless a memory plugin's own note introduces the fence.
_CODE = re.compile(
    r"(?P<plugin_note>eference memory[^\n]*\n+)?"  # "Reference memory", with or without its capital
    r"^```.*?^```"  # a fence
    r"|`[^`\n]+`",  # or code within a line
    re.MULTILINE | re.DOTALL,
)
_HIDDEN_BRACKET = "\1"  # This stands in for "<" in code, so that no tag is found there.
_SEVERAL_BLANK_LINES = re.compile(r"\n{3,}")


class Audited(NamedTuple):
    """A file's text without its faults, and how many of each were found."""

    text: str
    faults: Counter[Fault]


class _EntryIdentity(NamedTuple):
    """Two entries are duplicates only if they agree in all of this."""

    kind: str
    status: str | None
    priority: str | None
    occurrences: int | None
    metadata: str | None
    content: str


def audit(folder: Folder, path: Path, text: str, keeps: Callable[[str], bool]) -> Audited:
    """Clean the text of one file. `keeps` judges a message that Auto Memory filed as an entry."""
    faults: Counter[Fault] = Counter()
    if path.name == DIGESTS:
        return Audited(text, faults)
    bom, text = files.split_bom(text)
    if usual_kind := folder.entry_kind(str(path)):
        text = _tidy_entries(text, parse_entries(text, folder.scope, usual_kind), keeps, faults)
    elif day := log_day(str(path)):
        text = auto_memory.tidy_log(text, day, faults)
        text = _tidy_notes(text, _log_lines(text, day), faults)
    else:
        text = _tidy_notes(text, blocks.block_lines(text), faults)
    return Audited(bom + text, faults)


def _tidy_entries(text: str, entries: list[Entry], keeps: Callable[[str], bool], faults: Counter[Fault]) -> str:
    """Remove the entries that are junk or duplicates, and unwrap those that another writer left wrapped."""
    lines = files.split_lines(text)
    seen: set[_EntryIdentity] = set()
    replacements: list[tuple[Entry, list[str]]] = []
    for entry in entries:
        content = entry.text
        fault = None
        if entry.span.head.is_auto_memory:
            content = strip_wrappers(entry.text)
            fault = auto_memory.entry_fault(entry, content, keeps)
        identity = _identity(entry, content)
        if fault is None and identity in seen:
            fault = Fault.DUPLICATE
        if fault:
            faults[fault] += 1
            replacements.append((entry, []))
            continue
        seen.add(identity)
        if not entry.span.head.is_ours:
            written = "".join(lines[entry.span.start : entry.span.end])
            unwrapped = _unwrapped(written, faults)
            if unwrapped != written:
                replacements.append((entry, files.split_lines(unwrapped)))
    return edits.replace_entries(text, replacements)


def _identity(entry: Entry, content: str) -> _EntryIdentity:
    return _EntryIdentity(
        kind=entry.kind,
        status=entry.status,
        priority=entry.priority,
        occurrences=entry.occurrences,
        metadata=entry.sections.get("Metadata"),
        content=normalized(content),
    )


def _log_lines(text: str, day: date) -> set[int]:
    """The lines of a log that hold messages or frame them. The others are the user's notes."""
    lines = bare_lines(text)
    messages = {message.number for message in logs.parse_log(lines, day)}
    frames = {number for number, line in enumerate(lines) if logs.is_frame(line)}
    return messages | frames


def _tidy_notes(text: str, protected: Container[int], faults: Counter[Fault]) -> str:
    """Clean each stretch of lines between the protected ones."""
    parts = []
    stretch: list[str] = []
    for number, line in enumerate(files.split_lines(text)):
        if number in protected:
            parts.append(_tidy_stretch("".join(stretch), faults))
            parts.append(line)
            stretch = []
        else:
            stretch.append(line)
    parts.append(_tidy_stretch("".join(stretch), faults))
    return "".join(parts)


def _tidy_stretch(text: str, faults: Counter[Fault]) -> str:
    # Most stretches of a log are blank, so this quick test saves most of the work.
    may_repeat = "\n" in text.strip()
    may_be_wrapped = "<" in text or "[" in text
    if not (may_repeat or may_be_wrapped):
        return text
    return without_repeats(_unwrapped(text, faults), faults)


def _unwrapped(text: str, faults: Counter[Fault]) -> str:
    """The text without recalled memory and the host's wrappers, except where code shows them as examples."""
    for fault, group in _WRAPPER_GROUPS.items():
        masked = _CODE.sub(_hide_tags, text.replace("\r\n", "\n"))
        stripped = strip_closed(masked, group)
        if stripped == masked:
            continue
        faults[fault] += 1
        closed_up = _SEVERAL_BLANK_LINES.sub("\n\n", stripped)
        text = files.in_style_of(text, closed_up.replace(_HIDDEN_BRACKET, "<"))
    return text


def _hide_tags(code: re.Match[str]) -> str:
    if code["plugin_note"]:
        return code[0]
    return code[0].replace("<", _HIDDEN_BRACKET)
