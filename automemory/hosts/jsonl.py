"""Streams the turns of a JSONL transcript, plain or compressed, from a resume position.

A resume position is a line's offset, number and checksum. Hosts cut lines out again, so an offset alone could skip
some.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import IO, Protocol

import orjson

from automemory.hosts.compressed import decompressed
from automemory.hosts.conversations import Conversation, Json, ReportProblem
from automemory.hosts.unread import UnreadTail, unread_notice
from automemory.records import Turn

MAX_LINE_BYTES = 16_000_000
_BUFFER_BYTES = 256 * 1024
_SKIP_BYTES = 1024 * 1024  # how much is read at a time to move forward in a compressed stream
_FIRST_LINE = (0, 1)  # its offset and its number

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Parser(Protocol):
    """Turns one conversation's events into turns, remembering what later events refer to."""

    def turns(self, event: Json, resume_position: str) -> list[Turn]:
        """The turns in one event. An event of an unexpected shape may raise KeyError, TypeError or AttributeError."""


def file_conversation(path: str, new_parser: Callable[[], Parser]) -> Conversation:
    """The conversation in a JSONL file. Each reading of it gets a parser of its own."""
    status = os.stat(path)
    return Conversation(
        name=path,
        stamp=f"{status.st_size}:{status.st_mtime_ns}",
        modified=status.st_mtime,
        read=partial(read_lines, path, partial(open_transcript_file, path), new_parser),
    )


def read_lines(
    name: str, opener: Opener, new_parser: Callable[[], Parser], resume_position: str, report_problem: ReportProblem
) -> Iterator[Turn]:
    """Yield the turns from a resume position on. A line that cannot be read is reported and skipped."""
    parser = new_parser()
    tail = UnreadTail(parser)
    offset, number = _line_to_resume_at(opener, resume_position)

    def report_line(cause: str) -> None:
        report_problem(f"{name}, line {number}: {cause}; skipped.")

    with opener() as file:
        if offset:
            header = file.readline(MAX_LINE_BYTES)
            turns_of(header, parser, "", _ignore)  # the header names the conversation
            _skip_to(file, offset)
        while line := file.readline(MAX_LINE_BYTES):
            position = f"{offset}:{number}:{zlib.crc32(line)}"
            offset += len(line)
            if len(line) == MAX_LINE_BYTES:
                report_line(f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
                offset += _skip_rest_of_line(file, line)
            elif not line.isspace():
                # A last line with no end is still being written, and waits for the next run.
                is_whole = line.endswith(b"\n")
                if is_whole:
                    yield from turns_of(line, parser, position, report_line, tail)
                else:
                    yield from turns_of(line, parser, position, _ignore)
            number += 1
    if tail.holds_messages():
        report_problem(unread_notice(name))


def turns_of(
    data: bytes | str,
    parser: Parser,
    resume_position: str,
    report_problem: ReportProblem,
    tail: UnreadTail | None = None,
) -> list[Turn]:
    """The turns in the JSON text of one event. If it cannot be read, the cause is reported and there are none."""
    try:
        try:
            event = orjson.loads(data)
        except orjson.JSONDecodeError:
            event = json.loads(data)  # takes what orjson refuses: a BOM, and the half emoji that JavaScript writes
        turns = parser.turns(event, resume_position)
    except (ValueError, RecursionError):
        report_problem("not valid JSON")
    except (AttributeError, KeyError, TypeError):
        report_problem("not an event of a known shape")
    else:
        if tail:
            tail.note(event, turns)
        return turns
    if tail:
        tail.note_unreadable()
    return []


@contextmanager
def open_transcript_file(path: str) -> Iterator[IO[bytes]]:
    """Read a file, which is decompressed if its name says so."""
    with open(path, "rb", buffering=_BUFFER_BYTES) as file:
        if path.endswith(".zst"):
            with decompressed(file, path) as stream:
                yield stream
        else:
            yield file


def _line_to_resume_at(opener: Opener, resume_position: str) -> tuple[int, int]:
    """The offset and number of the position's line if it is still there, else those of the first line."""
    match resume_position.split(":"):
        case [_, _, _] as parts if all(map(str.isdecimal, parts)):
            offset, number, checksum = map(int, parts)
        case _:
            return _FIRST_LINE
    with opener() as file:
        _skip_to(file, offset)
        line = file.readline(MAX_LINE_BYTES)
    if zlib.crc32(line) != checksum:
        return _FIRST_LINE
    return offset, number


def _skip_to(file: IO[bytes], offset: int) -> None:
    """A compressed stream cannot seek, so it is read up to the offset."""
    if file.seekable():
        file.seek(offset)
    while file.tell() < offset:
        missing = offset - file.tell()
        if not file.read(min(missing, _SKIP_BYTES)):
            return


def _skip_rest_of_line(file: IO[bytes], part: bytes) -> int:
    """Read on from a part of a line to its end. Returns how many more bytes that took."""
    skipped = 0
    while part and not part.endswith(b"\n"):
        part = file.readline(MAX_LINE_BYTES)
        skipped += len(part)
    return skipped


def _ignore(_cause: str) -> None:
    pass
