"""Takes what is to be forgotten out of one file's text."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.markdown import blocks, edits, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.markdown.episodes import Episode, episodes_in
from automemory.records import WRONG_SECTIONS, Kind, Role
from automemory.upkeep.forget.selection import ForgetSelection, comparable

_BOM = "\ufeff"
_OUR_MARKER = "<!-- automemory:"
# The sections of an entry that repeat the words of another message.
_QUOTING_SECTIONS = (*WRONG_SECTIONS, "Context")


class Cut(NamedTuple):
    """A run of lines that is taken out of a file."""

    start: int  # line numbers from 0; `end` is excluded
    end: int
    kind: str
    text: str
    keys: tuple[str, ...] = ()  # the messages that the text came from


def erase(folder: Folder, path: Path, text: str, selection: ForgetSelection) -> tuple[str, list[Cut]]:
    """The text that remains, and what was cut from it."""
    if not selection.may_concern(text):
        return text, []
    lines = bare_lines(text)
    entries: list[Entry] = []
    messages: list[logs.LogLine] = []
    episodes: list[Episode] = []
    if usual_kind := folder.entry_kind(str(path)):
        entries = parse_entries(text, folder.scope, usual_kind)
    elif day := log_day(str(path)):
        messages = list(logs.parse_log(lines, day))
        episodes = episodes_in(text)

    cuts = [*_entry_cuts(entries, lines, selection), *_message_cuts(messages, selection)]
    settled = _settled_lines(cuts, entries, messages)
    for episode in episodes:
        cuts += _episode_cuts(episode, log_day(str(path)), selection)
        settled.update(range(episode.start, episode.end))
    cuts += _note_cuts(path, text, settled, selection)
    if not cuts:
        return text, []
    return _without(text, cuts, messages), sorted(cuts)


def _entry_cuts(entries: list[Entry], lines: list[str], selection: ForgetSelection) -> Iterator[Cut]:
    """A selected entry goes whole. Any other loses only the sections that quote what is forgotten."""
    for entry in entries:
        if _is_selected(entry, selection):
            span = entry.span
            yield Cut(start=span.start, end=span.end, kind=entry.kind, text=entry.text, keys=tuple(entry.keys))
        elif selection.quotes and entry.fields.get("format") == edits.FORMAT:
            yield from _quotation_cuts(entry, lines, selection)


def _is_selected(entry: Entry, selection: ForgetSelection) -> bool:
    if entry.id in selection.ids:
        return True
    if entry.keys and entry.keys[0] in selection.keys:  # It was made from a message that is forgotten.
        # The message may have said other things too, which stay unless it was named itself. An error has shared copies.
        return entry.keys[0] in selection.named_keys or entry.kind == Kind.ERROR or selection.is_quoted_in(entry.text)
    return selection.selects(entry.text, entry.last_seen)


def _quotation_cuts(entry: Entry, lines: list[str], selection: ForgetSelection) -> Iterator[Cut]:
    for name in _QUOTING_SECTIONS:
        body = entry.sections.get(name, "")
        if not body:
            continue
        is_excerpt = any(comparable(body) in quote for quote in selection.quotes)
        if not (is_excerpt or selection.is_quoted_in(body)):
            continue
        body_length = body.count("\n") + 1
        for number in range(entry.span.start, entry.span.end):
            if lines[number].strip() == f"### {name}":
                body_start = number + 1
                yield Cut(start=number, end=body_start + body_length, kind=Kind.NOTE.value, text=body)


def _message_cuts(messages: list[logs.LogLine], selection: ForgetSelection) -> Iterator[Cut]:
    answers_source = False
    for message in messages:
        is_reply = message.role == Role.ASSISTANT
        if not is_reply:
            answers_source = message.key in selection.keys
        if (
            message.key in selection.keys
            or (not selection.unseen and selection.is_quoted_in(message.text))
            or (is_reply and selection.is_echoed_in(message.text, answers_source))
            or selection.selects(f"{message.sender} {message.text}", message.time)
        ):
            number = message.number
            yield Cut(start=number, end=number + 1, kind=Kind.LOG.value, text=message.text, keys=(message.key,))


def _episode_cuts(episode: Episode, day: date | None, selection: ForgetSelection) -> Iterator[Cut]:
    """An untouched episode goes whole, with its key, to be written anew. An edited one loses the lines concerned."""
    whole = Cut(start=episode.start, end=episode.end, kind=Kind.NOTE.value, text=" ".join(episode.parts))
    concerned = [number for number, part in enumerate(episode.parts) if _tells_of(part, day, selection)]
    if episode.id in selection.ids:
        yield whole
    elif episode.is_untouched and (concerned or episode.key in selection.keys):
        yield whole._replace(keys=(episode.key,))
    elif 0 in concerned:
        yield whole
    else:
        for number in concerned:
            line = episode.start + number
            yield Cut(start=line, end=line + 1, kind=Kind.NOTE.value, text=episode.parts[number])


def _tells_of(part: str, day: date | None, selection: ForgetSelection) -> bool:
    if selection.selects(part, day) or selection.is_quoted_in(part):
        return True
    return selection.is_excerpted_in(part) or selection.is_echoed_in(part, answers_source=False)


def _settled_lines(cuts: list[Cut], entries: list[Entry], messages: list[logs.LogLine]) -> set[int]:
    """The lines that are cut already, and those of our own records, which are never matched line by line."""
    settled = {message.number for message in messages if message.session is not None}
    for cut in cuts:
        settled.update(range(cut.start, cut.end))
    for entry in entries:
        if entry.span.head.is_ours:
            settled.update(range(entry.span.start, entry.span.end))
    return settled


def _note_cuts(path: Path, text: str, settled: set[int], selection: ForgetSelection) -> Iterator[Cut]:
    """Of the other lines, those go that match the query, belong to a named note, or quote in a summary of ours."""
    lines = bare_lines(text)
    day = log_day(str(path))
    log_title = f"# {day}" if day else None
    candidates = {
        number: line
        for number, line in enumerate(lines)
        if number not in settled and line != log_title and _OUR_MARKER not in line
    }
    matching = _lines_matching_query(candidates, day, selection)
    named = selection.note_lines.get(str(path), set())
    our_summary = range(len(lines)) if path.name == DIGESTS else blocks.block_lines(text)
    for number, line in candidates.items():
        quotes_it = number in our_summary and (selection.is_quoted_in(line) or selection.is_excerpted_in(line))
        if number in matching or number in named or quotes_it:
            yield Cut(start=number, end=number + 1, kind=Kind.NOTE.value, text=line)


def _lines_matching_query(lines: dict[int, str], day: date | None, selection: ForgetSelection) -> set[int]:
    """Each match takes one line, or two if the query was wrapped between them."""
    if not selection.query:
        return set()
    matching = {number for number, line in lines.items() if selection.selects(line, day)}
    if " " not in selection.query:
        return matching
    for number, line in lines.items():
        pair = {number, number + 1}
        next_line = lines.get(number + 1, "")
        if matching.isdisjoint(pair) and selection.selects(f"{line} {next_line}", day):
            matching |= pair
    return matching


def _without(text: str, cuts: list[Cut], messages: list[logs.LogLine]) -> str:
    """Apply the cuts. Lines are emptied rather than deleted, so that the line numbers stay valid throughout."""
    bom = _BOM if text.startswith(_BOM) else ""
    lines = files.split_lines(text.removeprefix(_BOM))
    for cut in cuts:
        start = cut.start
        is_block = cut.end - cut.start > 1 and not lines[start].startswith("- ")  # An episode is an item of a list.
        if is_block and start > 0 and not lines[start - 1].strip():
            start -= 1  # The blank line that set the block apart goes with it.
        lines[start : cut.end] = [""] * (cut.end - start)
    _renew_headings(lines, messages)
    return bom + "".join(lines)


def _renew_headings(lines: list[str], messages: list[logs.LogLine]) -> None:
    """A heading sums up its messages, so it is written again from those that remain, or goes with the last."""
    our_messages = {message.number: message for message in messages if message.session is not None}
    headings = [number for number, line in enumerate(lines) if logs.is_heading(line)]
    for start, end in pairwise([*headings, len(lines)]):
        block = [our_messages[number] for number in range(start, end) if number in our_messages]
        remaining = [message for message in block if lines[message.number]]
        if not remaining:
            _drop_heading(lines, start)
        elif remaining != block:
            lines[start] = files.in_style_of(lines[start], logs.heading(remaining) + "\n")


def _drop_heading(lines: list[str], number: int) -> None:
    """Empty the line of a heading, and the blank lines on either side of it."""
    lines[number] = ""
    for neighbour in (number - 1, number + 1):
        if 0 <= neighbour < len(lines) and not lines[neighbour].strip():
            lines[neighbour] = ""
