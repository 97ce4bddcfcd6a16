"""Loads a JSON5 file as OpenClaw does, with the files that `$include` names."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from automemory.config import merge
from automemory.errors import AutomemoryError

MAX_INCLUDE_DEPTH = 10
_INCLUDE = "$include"


def load_json5(path: Path, environ: Mapping[str, str]) -> Any:
    """The file's value. It may include files in its own folder, and in those of $OPENCLAW_INCLUDE_ROOTS."""
    listed = environ.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep)
    roots = [path.parent, *(Path(root) for root in listed if root)]
    return _load(path, roots, depth=0)


def _load(path: Path, roots: list[Path], depth: int) -> Any:
    if depth > MAX_INCLUDE_DEPTH:
        raise AutomemoryError(f"{path}: $include goes deeper than {MAX_INCLUDE_DEPTH} files. Is it circular?")
    try:
        value = _parse(path.read_text(encoding="utf-8-sig"))
        return _with_includes(value, path.parent, roots, depth)
    except (ValueError, RecursionError, AttributeError, TypeError) as error:
        raise AutomemoryError(f"{path}: not valid JSON5: {error}") from None


def _with_includes(value: Any, folder: Path, roots: list[Path], depth: int) -> Any:
    """The value with each `$include` replaced. A table's own keys override those that it includes."""
    if isinstance(value, list):
        return [_with_includes(item, folder, roots, depth) for item in value]
    if not isinstance(value, dict):
        return value
    own = {name: _with_includes(item, folder, roots, depth) for name, item in value.items() if name != _INCLUDE}
    if _INCLUDE not in value:
        return own
    names = value[_INCLUDE]
    if not isinstance(names, list):
        names = [names]
    included = []
    for name in names:
        _require_inside(folder / name, roots)
        included.append(_load(folder / name, roots, depth + 1))
    if len(included) == 1 and not own:
        return included[0]  # which need not be a table
    return merge(*included, own)


def _require_inside(path: Path, roots: list[Path]) -> None:
    if not any(path.resolve().is_relative_to(root.resolve()) for root in roots):
        raise AutomemoryError(f"{path}: $include is outside the config folder. See OPENCLAW_INCLUDE_ROOTS.")


def _parse(text: str) -> Any:
    try:
        return json.loads(text)  # what the host itself writes, and a hook has no time to import more
    except ValueError:
        import pyjson5

    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        raise ValueError(error.message) from None
