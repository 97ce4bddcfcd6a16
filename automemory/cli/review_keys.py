"""Reviews suggestions in a terminal, with one key for each."""

import os
import select
import sys
import termios
import tty
import unicodedata
from codecs import getincrementaldecoder
from collections import Counter
from contextlib import suppress
from enum import StrEnum

from automemory.cli.output import show, tell
from automemory.errors import AutomemoryError
from automemory.memory import Memory
from automemory.records import Record
from automemory.text.dates import day_of
from automemory.text.plain import one_line
from automemory.text.wording import say

_MESSAGE_CHARS = 600
_REPLY_CHARS = 300
_ESCAPE = "\x1b"
_END_OF_INPUT = "\x04"
_INSIDE_SEQUENCE = b"\x1b[O;0123456789"
_SEQUENCE_WAIT_SECONDS = 0.05


class _Key(StrEnum):
    ACCEPT = "a"
    REWORD = "r"
    DISMISS = "d"
    SKIP = "s"
    QUIT = "q"


def review_by_keys(memory: Memory, suggestions: list[Record]) -> None:
    """Ask about each suggestion. Each answer is written at once, so stopping loses nothing."""
    show(say(memory.settings.language, "review_intro"))
    answers: Counter[_Key] = Counter()
    with suppress(KeyboardInterrupt, EOFError):
        for number, suggestion in enumerate(suggestions, 1):
            _show_suggestion(memory, suggestion, f"{number}/{len(suggestions)}")
            key = _ask(memory, suggestion)
            if key == _Key.QUIT:
                break
            answers[key] += 1
    kept = answers[_Key.ACCEPT] + answers[_Key.REWORD]
    dismissed = answers[_Key.DISMISS]
    left = len(suggestions) - kept - dismissed
    show("\n" + say(memory.settings.language, "review_summary", kept=kept, dismissed=dismissed, left=left))


def _show_suggestion(memory: Memory, suggestion: Record, position: str) -> None:
    language = memory.settings.language
    said = memory.source_of(suggestion)
    kind = say(language, f"kind_{suggestion.kind}")
    heading = f"[{position}] {kind}, {suggestion.scope}, {day_of(suggestion.time)}"
    if suggestion.count and suggestion.count > 1:
        heading += ", " + say(language, "review_count", count=suggestion.count)
    show(f"\n{heading}")
    if said.reply_before:
        show("  " + say(language, "review_before", text=one_line(said.reply_before, _REPLY_CHARS)))
    if said.message:
        show("  " + say(language, "review_message", text=one_line(said.message, _MESSAGE_CHARS)))
    show("  " + say(language, "review_suggestion", text=one_line(suggestion.text)))


def _ask(memory: Memory, suggestion: Record) -> _Key:
    """Ask until an answer has been carried out."""
    language = memory.settings.language
    while True:
        key = _read_key(say(language, "review_keys"))
        try:
            if key == _Key.ACCEPT:
                memory.accept(suggestion.id)
            elif key == _Key.DISMISS:
                memory.dismiss(suggestion.id)
            elif key == _Key.REWORD:
                wording = _read_line(say(language, "review_reword"))
                if not wording:
                    continue
                memory.accept(suggestion.id, wording)
        except AutomemoryError as error:  # The wording is refused, or the suggestion was settled meanwhile.
            tell(str(error))
            continue
        return key


def _read_key(prompt: str) -> _Key:
    """Wait for one of our keys. Others do nothing."""
    terminal = sys.stdin.fileno()
    settings = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSANOW)  # The default would discard what was typed ahead.
        print(prompt, end=" ", flush=True)
        letter = ""
        while letter not in list(_Key):
            letter = _read_letter(terminal)
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, settings)
    show(letter)
    return _Key(letter)


def _read_letter(terminal: int) -> str:
    """One character in lower case. A Chinese input method may give it in full width."""
    decoder = getincrementaldecoder("utf-8")("replace")
    letter = ""
    while not letter:
        byte = os.read(terminal, 1)
        letter = decoder.decode(byte) if byte else _END_OF_INPUT
    if letter == _END_OF_INPUT:
        raise EOFError
    if letter == _ESCAPE:
        _skip_sequence(terminal)
    return unicodedata.normalize("NFKC", letter).lower()


def _skip_sequence(terminal: int) -> None:
    """An arrow key sends an escape and then `[A` or `OD`, whose last letter is no answer."""
    while select.select([terminal], [], [], _SEQUENCE_WAIT_SECONDS)[0]:
        byte = os.read(terminal, 1)
        if not byte or byte not in _INSIDE_SEQUENCE:
            return


def _read_line(prompt: str) -> str:
    with suppress(ImportError):
        import readline  # noqa: F401  # With it, `input` can edit the line, and erases a wide character whole.
    return input(f"{prompt} ").strip()
