"""Checks settings against `settings.py`, and words the error."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import PurePath
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from automemory.errors import AutomemoryError
from automemory.settings import Section, Settings, keys

_MAX_NUMBER = 500_000  # for a setting that states no upper bound of its own


def check(table: Mapping[str, object], source: str) -> None:
    """Raise AutomemoryError for the first fault in a table. `source` names its file or variable."""
    try:
        _file_model().model_validate(table)
    except ValidationError as invalid:
        raise AutomemoryError(f"{source}: {_first_fault(invalid)}") from None
    _check_note_folders(table, source)


def _check_note_folders(table: Mapping[str, Any], source: str) -> None:
    for settings in (table, *table.get("agents", {}).values()):
        for name in settings.get("notes", {}).get("folders", []):
            if fault := _note_folder_fault(name):
                raise AutomemoryError(f'{source}: bad value for "notes.folders". {name!r} {fault}')


def _note_folder_fault(name: str) -> str:
    parts = PurePath(name).parts
    if name.startswith(("/", "~")) or ".." in parts:
        return 'is not a path within the workspace, such as "people". `automemory kb add` takes a folder outside it.'
    if not parts or not name.isprintable():
        return 'names no folder in the workspace, such as "people".'
    if parts[0].lower() in ("memory", ".learnings"):
        return "is searched already. Leave it out."
    return ""


def _first_fault(invalid: ValidationError) -> str:
    error = invalid.errors()[0]
    names = [str(name) for name in error["loc"]]
    key = ".".join(names)
    setting = _without_agent(names)
    if error["type"] == "extra_forbidden":
        return f'unknown key "{key}". Did you mean "{_nearest_key(setting)}"?'
    reason = error["msg"]
    if error["type"] == "model_type":  # pydantic's own message names a Python class
        reason = "Input should be a table"
    message = f'bad value for "{key}". {reason}.'
    hint = keys().get(".".join(setting))
    if get_origin(hint) is not Literal:
        return message
    choices = [str(choice) for choice in get_args(hint)]
    return f'{message} Did you mean "{_nearest(str(error["input"]), choices)}"?'


def _without_agent(names: list[str]) -> list[str]:
    """The parts of a key, without a leading `agents.NAME`."""
    match names:
        case ["agents", _, *setting] if setting:
            return setting
    return names


def _nearest_key(names: list[str]) -> str:
    """The known key that is most like the last part of this one, as it would be written in the same table."""
    *sections, last = names
    prefix = "".join(f"{section}." for section in sections)
    known = [key.removeprefix(prefix) for key in keys()]
    tables = {key.split(".")[0] for key in known}
    return _nearest(last, [*known, *tables, "agents", "knowledge_bases"])


def _nearest(word: str, choices: list[str]) -> str:
    """A key of the same name in another table is preferred to one of a similar spelling."""
    word = word.lower()
    for choice in choices:
        if choice.endswith(f".{word}"):
            return choice
    return get_close_matches(word, choices, n=1, cutoff=0)[0]


@cache
def _file_model() -> type[BaseModel]:
    settings: Any = _model(Settings)
    return create_model(
        "File", __base__=settings, agents=(dict[str, settings], {}), knowledge_bases=(dict[str, str], {})
    )


def _model(section: type[Section]) -> type[BaseModel]:
    """A pydantic model of one table, in which every key is optional and no other key is allowed."""
    fields: dict[str, Any] = {}
    for name, hint in get_type_hints(section, include_extras=True).items():
        if isinstance(getattr(section, name), Section):
            fields[name] = (_model(hint), None)
        elif get_origin(hint) is Annotated:
            number_type, own_bounds = get_args(hint)
            bounds = {"le": _MAX_NUMBER, **own_bounds}
            fields[name] = (number_type, Field(None, **bounds))
        else:
            fields[name] = (hint, None)
    return create_model(section.__name__, __config__=ConfigDict(extra="forbid", strict=True), **fields)
