"""Tells whether another tool's export may hold only a part of its memories."""

from collections.abc import Sequence
from typing import Any

from automemory.external.sources.memos_rows import is_memos_data

_PLUGIN_EXPORT_ROWS = 1000  # The export of memory-lancedb-pro stops here.
_MEM0_LISTING_ROWS = (20, 1000)  # mem0 lists this many by default, and its server this many at most.


def why_partial(document: Any, rows: Sequence[Any]) -> str:
    """The reason to think so, and what to do. Empty if the export looks whole."""
    fields = document if isinstance(document, dict) else {}
    if is_memos_data(fields.get("data")):
        return _advised(_memos_reason(fields["data"]), "--source memos")
    if "exportedAt" in fields:
        is_full = len(rows) == _PLUGIN_EXPORT_ROWS
        return _advised(f"memory-lancedb-pro exports at most {len(rows):,} rows." if is_full else "", "")
    return _advised(_mem0_reason(fields, rows), "--source mem0")


def _memos_reason(data: dict[str, Any]) -> str:
    pages = _number(data.get("pages"))
    if pages is None:
        return "it is the reply to a search."
    if pages > 1:
        return f"it is one of {pages} pages."
    return ""


def _mem0_reason(fields: dict[str, Any], rows: Sequence[Any]) -> str:
    count = _number(fields.get("count"))
    if count is not None and count > len(rows):
        return f"it holds {len(rows):,} of {count:,} memories."
    if fields.get("next") or fields.get("previous"):
        return "it is one of several pages."
    mem0_rows = [row for row in rows if isinstance(row, dict) and "memory" in row]
    if any(row.get("score") for row in mem0_rows):
        return "it is the reply to a search."
    if count is None and len(mem0_rows) in _MEM0_LISTING_ROWS:
        return f"it has exactly {len(rows):,} rows, which is where mem0 stops unless `top_k` asks for more."
    return ""


def _number(value: Any) -> int | None:
    """A count, which another program may have saved as `3.0` or `"3"`."""
    try:
        return int(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _advised(reason: str, option: str) -> str:
    command = f"automemory migrate run {option}".strip()
    return f"{reason} Import the rest too, or use `{command}`." if reason else ""
