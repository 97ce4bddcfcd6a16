"""Reads the kinds of memory in a reply of MemOS, each of which has a list and a shape of its own."""

from collections.abc import Iterator
from typing import Any

from automemory.external.sources.memories import Row

TOOL_CATEGORY = "tool memory"
SKILL_CATEGORY = "skill memory"
_LIST_ENDING = "_detail_list"
_CATEGORIES = {
    "memory_detail_list": "",
    "preference_detail_list": "preference",
    "event_detail_list": "event",
    "profile_detail_list": "profile",
    "tool_memory_detail_list": TOOL_CATEGORY,
    "skill_detail_list": SKILL_CATEGORY,
}
_TEXT_FIELDS = ("memory_value", "preference", "event_value", "memory", "tool_value", "experience", "skill_value")
_SKILL_FIELDS = ("name", "description", "procedure", "experience", "preference", "examples")
_MAX_PROFILE_LEVELS = 8  # MemOS allows three.


def is_memos_data(data: object) -> bool:
    """Whether this is the `data` of a search or a listing."""
    return isinstance(data, dict) and any(name in data for name in _CATEGORIES)


def memos_rows(data: Row) -> list[Any]:
    """The rows of every kind, each with its `text`. One that we cannot read is kept, so that an import names it."""
    rows: list[Any] = []
    for name, items in data.items():
        if not (name.endswith(_LIST_ENDING) and items):
            continue
        category = _CATEGORIES.get(name, name.removesuffix(_LIST_ENDING))
        for item in items if isinstance(items, list) else [items]:
            rows += _rows_of(item, category) if isinstance(item, dict) else [item]
    return rows


def _rows_of(item: Row, category: str) -> list[Row]:
    info = item.get("info")
    agent = info.get("agent_id") if isinstance(info, dict) else None
    row = {"category": category, "session_id": item.get("conversation_id"), "agent_id": agent, **item}
    if isinstance(item.get("properties"), dict):  # A listing gives a whole profile as one tree.
        return [row | {"text": text} for text in _profile_lines(item["properties"], [])]
    parts = [line for field in _TEXT_FIELDS for line in _lines(item.get(field))]
    return [{"text": "\n".join(dict.fromkeys(parts)), **row}]


def _lines(value: object) -> list[str]:
    """The words of a field. That of a skill is an object, whose own fields are texts or lists of them."""
    parts = [value.get(field) for field in _SKILL_FIELDS] if isinstance(value, dict) else [value]
    flat = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return [item for item in flat if isinstance(item, str) and item.strip()]


def _profile_lines(fields: Row, path: list[str]) -> Iterator[str]:
    """Each field that is filled in, worded as a search of MemOS words it."""
    for name, field in fields.items():
        is_group = isinstance(field, dict) and "value" not in field
        if is_group and len(path) < _MAX_PROFILE_LEVELS:
            yield from _profile_lines(field, [*path, name])
            continue
        value = field.get("value") if isinstance(field, dict) else field
        if value not in (None, ""):
            yield f"{'.'.join([*path, name])}: {value}"
