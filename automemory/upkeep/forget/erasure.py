"""Takes what is to be forgotten out of one file's text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.markdown import blocks, edits, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.text.plain import one_line, unescape

_QUOTING_SECTIONS = ("Corrected", "Context")


def folded(text: str) -> str:
    return one_line(unescape(text)).casefold()


@dataclass
class ForgetSelection:
    """What is to go. With neither a query nor ids, every entry and log line does."""

    query: str = ""  # folded
    before: date | None = None
    ids: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)  # the messages behind those ids
    texts: list[str] = field(default_factory=list)  # their words, folded, which our own files may quote
    notes: dict[str, set[int]] = field(default_factory=dict)  # by path, the lines of notes named by id

    def selects(self, text: str, time: datetime | date | None) -> bool:
        day = time.date() if isinstance(time, datetime) else time
        in_time = self.before is None or (day is not None and day < self.before)
        return not self.ids and in_time and (not self.query or self.query in folded(text))

    def is_quoted_in(self, text: str) -> bool:
        return any(words in folded(text) for words in self.texts)

    def may_concern(self, text: str) -> bool:
        """A quick test, which most files fail."""
        return not self.query or self.query in folded(text)


class Cut(NamedTuple):
    start: int  # line numbers from 0; `end` is excluded
    end: int
    kind: str
    text: str
    keys: tuple[str, ...] = ()


def erase(folder: Folder, path: Path, text: str, wish: ForgetSelection) -> tuple[str, list[Cut]]:
    """The text that remains, and what was cut from it."""
    if not wish.may_concern(text):
        return text, []
    lines, day, kind = bare_lines(text), log_day(str(path)), folder.entry_kind(str(path))
    entries = parse_entries(text, folder.scope, kind) if kind else []
    messages = list(logs.parse_log(lines, day)) if day and not kind else []
    cuts = [cut for entry in entries for cut in _entry_cuts(entry, lines, wish)]
    cuts += [
        Cut(line.number, line.number + 1, "log", line.text, (line.key,))
        for line in messages
        if line.key in wish.keys
        or wish.is_quoted_in(line.text)
        or wish.selects(f"{line.sender} {line.text}", line.time)
    ]
    gone = {number for cut in cuts for number in range(cut.start, cut.end)}
    ours = {line.number for line in messages if line.session is not None}
    ours.update(n for entry in entries if entry.span.head.is_ours for n in range(entry.span.start, entry.span.end))
    summaries = range(len(lines)) if path.name == DIGESTS else blocks.block_lines(text)
    cuts += _line_cuts(lines, gone | ours, summaries, wish, path)
    if not cuts:
        return text, []
    kept = files.split_lines(text.removeprefix("\ufeff"))
    for cut in cuts:
        blank_before = cut.end - cut.start > 1 and cut.start > 0 and not kept[cut.start - 1].strip()
        kept[cut.start - blank_before : cut.end] = [""] * (cut.end - cut.start + blank_before)
    _renew_headings(kept, messages)
    return "\ufeff" * text.startswith("\ufeff") + "".join(kept), sorted(cuts)


def _entry_cuts(entry: Entry, lines: list[str], wish: ForgetSelection) -> Iterator[Cut]:
    derived = not wish.keys.isdisjoint(entry.keys[:1])
    if entry.id in wish.ids or derived or wish.selects(entry.text, entry.last_seen):
        yield Cut(entry.span.start, entry.span.end, entry.kind, entry.text, tuple(entry.keys))
        return
    for name in _QUOTING_SECTIONS if entry.fields.get("format") == edits.FORMAT and wish.texts else ():
        body = entry.sections.get(name, "")
        if body and (wish.is_quoted_in(body) or any(folded(body) in words for words in wish.texts)):
            for number in range(entry.span.start, entry.span.end):
                if lines[number].strip() == f"### {name}":
                    yield Cut(number, number + 2 + body.count("\n"), "note", body)


def _line_cuts(lines: list[str], taken: set[int], summaries: range, wish: ForgetSelection, path: Path) -> Iterator[Cut]:
    """Of the user's own text only the matching lines go: one, or two if the query was wrapped between them."""
    day, named = log_day(str(path)), wish.notes.get(str(path), set())
    title = f"# {day}"
    free = {
        n: line for n, line in enumerate(lines) if n not in taken and line != title and "<!-- automemory:" not in line
    }
    matching = {n for n, line in free.items() if wish.query and wish.selects(line, day)}
    for number, line in free.items() if " " in wish.query else ():
        if not matching & {number, number + 1} and wish.selects(f"{line} {free.get(number + 1, '')}", day):
            matching |= {number, number + 1}
    for number, line in free.items():
        if number in matching or number in named or (number in summaries and wish.is_quoted_in(line)):
            yield Cut(number, number + 1, "note", line)


def _renew_headings(lines: list[str], messages: list[logs.LogLine]) -> None:
    """A heading sums up its messages, so it is written again from those that remain, or goes with the last."""
    by_number = {message.number: message for message in messages if message.session is not None}
    starts = [number for number, line in enumerate(lines) if logs.is_heading(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        block = [by_number[number] for number in range(start, end) if number in by_number]
        left = [message for message in block if lines[message.number]]
        if left and left != block:
            lines[start] = files.in_style_of(lines[start], logs.heading(left) + "\n")
        elif not left:
            for number in (start - 1, start, start + 1):
                if 0 <= number < len(lines) and (number == start or not lines[number].strip()):
                    lines[number] = ""
