"""Prints records and hits."""

from collections.abc import Sequence

from automemory.cli.output import show, show_json
from automemory.records import Record
from automemory.text.dates import day_of
from automemory.text.plain import one_line

_HIT_CHARS = 600
_NO_SCORE = " " * len("0.00")
_INDENT = f"{_NO_SCORE}  "


def show_hits(hits: Sequence[Record], as_json: bool = False) -> None:
    """Print each hit with its score, and below it where it came from."""
    if as_json:
        show_json([hit.to_json() for hit in hits])
        return
    if not hits:
        show("Nothing found.")
    for hit in hits:
        _show_hit(hit)


def show_record(record: Record, as_json: bool) -> None:
    """Print the whole of one record."""
    if as_json:
        show_json(record.to_json())
    else:
        show(f"{_label(record)}\n{_place(record)}\n\n{record.text}")


def _show_hit(hit: Record) -> None:
    score = _NO_SCORE if hit.score is None else f"{hit.score:.2f}"
    show(f"{score}  {one_line(hit.text, _HIT_CHARS)}")
    show(_INDENT + _label(hit))
    show(_INDENT + _place(hit))
    if hit.signals:
        signals = [f"{name} {value:+.2f}" for name, value in hit.signals.items() if value]
        show(_INDENT + ", ".join(signals))


def _label(record: Record) -> str:
    parts = [record.id, record.speaker or record.kind, record.scope, day_of(record.time), record.status]
    return ", ".join(part for part in parts if part)


def _place(record: Record) -> str:
    if record.page:
        return f"{record.path}, page {record.page}"
    return f"{record.path}:{record.line}"
