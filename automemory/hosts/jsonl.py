"""Streams the events of a JSONL transcript, plain or compressed, from a mark."""

import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, Protocol

import orjson

from automemory.errors import AutomemoryError
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.records import Turn

MAX_LINE_BYTES = 16_000_000
Event = dict[str, Any]


class Parser(Protocol):
    """Turns one conversation's events into turns, remembering what later events refer to."""

    def turns(self, event: Event, mark: str) -> list[Turn]: ...


def file_conversation(path: str, new_parser: Callable[[], Parser]) -> Conversation:
    status = os.stat(path)
    read = partial(read_lines, path, partial(_open, path), new_parser)
    return Conversation(path, f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime, read)


def read_lines(
    name: str, opener: Callable[[], Any], new_parser: Callable[[], Parser], mark: str, report_problem: ReportProblem
) -> Iterator[Turn]:
    """A mark is a line's offset, number and checksum. Hosts cut lines out again, so an offset alone could skip some."""
    parser = new_parser()
    offset, number = _resume_point(opener, mark)
    with opener() as file:
        if offset:
            turns_of(file.readline(MAX_LINE_BYTES), parser, "", lambda _: None)  # the header names the conversation
            _skip_to(file, offset)
        while line := file.readline(MAX_LINE_BYTES):
            here = f"{offset}:{number}:{zlib.crc32(line)}"
            offset += len(line)
            if len(line) == MAX_LINE_BYTES:
                report_problem(f"{name}, line {number}: longer than the limit of {MAX_LINE_BYTES:,} bytes; skipped.")
                while not line.endswith(b"\n") and (line := file.readline(MAX_LINE_BYTES)):
                    offset += len(line)
            elif not line.isspace():
                # A last line with no end is still being written, and waits for the next run.
                report = (
                    partial(_corrupt, report_problem, f"{name}, line {number}")
                    if line.endswith(b"\n")
                    else lambda _: None
                )
                yield from turns_of(line, parser, here, report)
            number += 1


def turns_of(data: bytes | str, parser: Parser, mark: str, report_problem: ReportProblem) -> list[Turn]:
    try:
        try:
            event = orjson.loads(data)
        except orjson.JSONDecodeError:
            event = json.loads(data)  # takes what orjson refuses: a BOM, and the half emoji that JavaScript writes
        return parser.turns(event, mark)
    except (ValueError, RecursionError):
        report_problem("not valid JSON")
    except (AttributeError, KeyError, TypeError):
        report_problem("not an event of a known shape")
    return []


def _corrupt(report_problem: ReportProblem, place: str, cause: str) -> None:
    report_problem(f"{place}: {cause}; skipped.")


def _resume_point(opener: Callable[[], Any], mark: str) -> tuple[int, int]:
    parts = mark.split(":")
    if len(parts) != 3 or not all(map(str.isdecimal, parts)):
        return 0, 1
    offset, number, checksum = map(int, parts)
    with opener() as file:
        _skip_to(file, offset)
        return (offset, number) if zlib.crc32(file.readline(MAX_LINE_BYTES)) == checksum else (0, 1)


def _skip_to(file: IO[bytes], offset: int) -> None:
    if file.seekable():
        file.seek(offset)
    while (missing := offset - file.tell()) > 0 and file.read(min(missing, 1 << 20)):
        pass


@contextmanager
def _open(path: str) -> Iterator[IO[bytes]]:
    with open(path, "rb", buffering=1 << 18) as file:
        if path.endswith(".zst"):
            with decompressed(file, path) as stream:
                yield stream
        else:
            yield file


@contextmanager
def decompressed(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    import zstandard

    try:
        yield io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
    except zstandard.ZstdError as error:
        raise AutomemoryError(f"{name}: cannot be decompressed ({error}).") from None
