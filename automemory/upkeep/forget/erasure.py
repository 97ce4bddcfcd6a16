"""Takes what is to be forgotten out of one file's text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date
from itertools import accumulate, pairwise
from typing import NamedTuple

from automemory.home import files
from automemory.home.folders import DIGESTS, log_day
from automemory.markdown import blocks, edits, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.markdown.episodes import BETWEEN_SUBJECTS, Episode, episodes_in
from automemory.markdown.stretches import stretches
from automemory.records import WRONG_SECTIONS, Kind, Role, message_id
from automemory.upkeep.forget.matching import comparable
from automemory.upkeep.forget.places import Place
from automemory.upkeep.forget.selection import ForgetSelection

_HEADING_START = "## 00:00"
# The sections of an entry that repeat the words of another message.
_QUOTING_SECTIONS = (*WRONG_SECTIONS, "Context")
# The fields of an entry that hold its writer's words. The others are our bookkeeping.
_WORDED_FIELDS = ("category", "area")


class Cut(NamedTuple):
    """A run of lines that is taken out of a file."""

    start: int  # line numbers from 0; `end` is excluded
    end: int
    kind: str
    text: str
    keys: tuple[str, ...] = ()  # the messages that the text came from
    record: str = ""  # the id of the entry or the message, if the cut takes one whole
    day: date | None = None  # on which that entry was logged


def cuts_in(place: Place, text: str, selection: ForgetSelection) -> list[Cut]:
    """What is to be cut from a file's text, in order."""
    if not (selection.query and place.folder.entry_kind(place.path)):
        return _cuts_in_whole(place, text, selection)
    cuts = []
    for stretch in stretches(text):  # Reading an entry is slow, and a query concerns few.
        if selection.may_be_in(stretch.text.encode()):
            found = _cuts_in_whole(place, stretch.text, selection)
            cuts += [cut._replace(start=cut.start + stretch.start, end=cut.end + stretch.start) for cut in found]
    return cuts


def _cuts_in_whole(place: Place, text: str, selection: ForgetSelection) -> list[Cut]:
    folder, path = place
    lines = bare_lines(text)
    usual_kind = folder.entry_kind(path)
    entries = parse_entries(text, folder.scope, usual_kind) if usual_kind else []
    messages = _messages_in(place, lines)
    day = None if usual_kind else log_day(path)
    episodes = episodes_in(text) if day else []

    cuts = [*_entry_cuts(entries, lines, selection), *_message_cuts(messages, selection)]
    settled = _settled_lines(cuts, entries, messages)
    for episode in episodes:
        cuts += _episode_cuts(episode, day, selection)
        settled.update(range(episode.start, episode.end))
    cuts += _note_cuts(path, text, settled, selection)
    cuts += _heading_cuts(lines, cuts, day, selection)
    return sorted(cuts)


def without(place: Place, text: str, cuts: list[Cut]) -> str:
    """Apply the cuts. Lines are emptied rather than deleted, so that the line numbers stay valid throughout."""
    if not cuts:
        return text
    bom, body = files.split_bom(text)
    before = files.split_lines(body)
    lines = before.copy()
    for cut in cuts:
        start = cut.start
        is_block = cut.end - cut.start > 1 and not lines[start].startswith("- ")  # An episode is an item of a list.
        if is_block and start > 0 and not lines[start - 1].strip():
            start -= 1  # The blank line that set the block apart goes with it.
        lines[start : cut.end] = [""] * (cut.end - start)
    if not place.folder.entry_kind(place.path):
        _renew_headings(lines, before, _messages_in(place, bare_lines(text)))
    return bom + "".join(lines)


def _messages_in(place: Place, lines: list[str]) -> list[logs.LogLine]:
    day = log_day(place.path)
    if day is None or place.folder.entry_kind(place.path):
        return []
    return list(logs.parse_log(lines, day))


def _entry_cuts(entries: list[Entry], lines: list[str], selection: ForgetSelection) -> Iterator[Cut]:
    """A selected entry goes whole. Any other loses only the sections that quote what is forgotten."""
    for entry in entries:
        if _is_selected(entry, selection):
            span = entry.span
            day = entry.time.astimezone().date() if entry.time else None
            yield Cut(span.start, span.end, entry.kind, entry.text, keys=tuple(entry.keys), record=entry.id, day=day)
        elif selection.quotes and entry.fields.get("format") == edits.FORMAT:
            yield from _quotation_cuts(entry, lines, selection)


def _is_selected(entry: Entry, selection: ForgetSelection) -> bool:
    if entry.id in selection.ids:
        return True
    if entry.keys and entry.keys[0] in selection.keys:  # It was made from a message that is forgotten.
        # The message may have said other things too, which stay unless it was named itself. An error has shared copies.
        return entry.keys[0] in selection.named_keys or entry.kind == Kind.ERROR or selection.is_quoted_in(entry.text)
    return any(selection.selects(words, entry.last_seen) for words in _words_of(entry))


def _words_of(entry: Entry) -> Iterator[str]:
    """An entry's text, and what else was written into one of ours, such as tags. Other entries go by lines there."""
    yield entry.text
    if entry.span.head.is_ours:
        yield from entry.sections.values()
        yield from (entry.fields[name] for name in _WORDED_FIELDS if name in entry.fields)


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
        record = message_id(message.key)
        if (
            message.key in selection.keys
            or record in selection.ids
            or (not selection.unseen and selection.is_quoted_in(message.text))
            or (is_reply and selection.is_echoed_in(message.text, answers_source))
            or selection.selects(f"{message.sender} {message.text}", message.time)
        ):
            number = message.number
            yield Cut(number, number + 1, Kind.LOG.value, message.text, keys=(message.key,), record=record)


def _heading_cuts(lines: list[str], cuts: list[Cut], day: date | None, selection: ForgetSelection) -> list[Cut]:
    """A heading's keywords can outlast a message that was deleted by hand. One over a cut is renewed in any case."""
    if not (selection.query and day):
        return []
    headings = [number for number, line in enumerate(lines) if logs.is_heading(line)]
    renewed = {bisect_right(headings, cut.start) - 1 for cut in cuts if cut.kind == Kind.LOG}
    found = []
    for position, number in enumerate(headings):
        keywords = lines[number].partition("<!--")[0][len(_HEADING_START) :].strip()
        if position not in renewed and selection.selects(keywords, day):
            found.append(Cut(start=number, end=number + 1, kind=Kind.NOTE.value, text=keywords))
    return found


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
    excerpts = [part, *part.split(BETWEEN_SUBJECTS)]
    return any(map(selection.is_excerpted_in, excerpts)) or selection.is_echoed_in(part, answers_source=False)


def _settled_lines(cuts: list[Cut], entries: list[Entry], messages: list[logs.LogLine]) -> set[int]:
    """The lines that are cut already, and those of our own records, which are never matched line by line."""
    settled = {message.number for message in messages if message.session is not None}
    for cut in cuts:
        settled.update(range(cut.start, cut.end))
    for entry in entries:
        if entry.span.head.is_ours:
            settled.update(range(entry.span.start, entry.span.end))
    return settled


def _note_cuts(path: str, text: str, settled: set[int], selection: ForgetSelection) -> Iterator[Cut]:
    """Of the other lines, those go that match the query, belong to a named note, or quote in a summary of ours."""
    lines = bare_lines(text)
    day = log_day(path)
    log_title = f"# {day}" if day else None
    candidates = {
        number: line
        for number, line in enumerate(lines)
        if number not in settled and line != log_title and blocks.MARKER_START not in line
    }
    matching = _lines_matching_query(candidates, day, selection)
    named = selection.note_lines.get(path, set())
    our_summary = range(len(lines)) if path.endswith(f"/{DIGESTS}") else blocks.block_lines(text)
    for number, line in candidates.items():
        quotes_it = number in our_summary and (selection.is_quoted_in(line) or selection.is_excerpted_in(line))
        if number in matching or number in named or quotes_it:
            yield Cut(start=number, end=number + 1, kind=Kind.NOTE.value, text=line)


def _lines_matching_query(lines: dict[int, str], day: date | None, selection: ForgetSelection) -> set[int]:
    """Each match takes one line, or all those over which the query was wrapped."""
    if not (selection.query and lines and selection.selects(selection.query, day)):
        return set()
    # A line that is left out stands as an empty one, and so ends a paragraph.
    words = [comparable(lines.get(number, "")) + " " for number in range(max(lines) + 1)]
    ends = list(accumulate(map(len, words)))
    matching: set[int] = set()
    for match in re.finditer(re.escape(selection.query), "".join(words)):
        first, last = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1)
        matching.update(range(first, last + 1))
    return matching


def _renew_headings(lines: list[str], before: list[str], messages: list[logs.LogLine]) -> None:
    """A heading sums up its messages, so it is written again from those that remain, or goes with the last."""
    our_messages = {message.number: message for message in messages if message.session is not None}
    headings = [number for number, line in enumerate(before) if logs.is_heading(line)]
    for start, end in pairwise([*headings, len(lines)]):
        block = [our_messages[number] for number in range(start, end) if number in our_messages]
        remaining = [message for message in block if lines[message.number]]
        if not remaining:
            _drop_heading(lines, start)
        elif remaining != block or not lines[start]:
            lines[start] = files.in_style_of(before[start], logs.heading(remaining) + "\n")


def _drop_heading(lines: list[str], number: int) -> None:
    """Empty the line of a heading, and the blank lines on either side of it."""
    lines[number] = ""
    for neighbour in (number - 1, number + 1):
        if 0 <= neighbour < len(lines) and not lines[neighbour].strip():
            lines[neighbour] = ""
