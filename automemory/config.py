"""Reads config.toml and the environment into the settings of each agent."""

import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from automemory.errors import AutomemoryError
from automemory.settings import Settings, keys
from automemory.versions import refuse_newer

Table = dict[str, Any]

MAX_BYTES = 1_000_000
VARIABLE = r"\$\{(?P<name>\w+)\}"
# What a team's home takes from the hub's: the bases that all teams share, and how to index and rank.
HUB_BASES = ("skills", "wiki", "code")
_INHERITED = ("days_to_keep", "language", "embedding", "vectors", "ranking", "rerank")

_PREFIX = "AUTOMEMORY_"
_UNPREFIXED_VARIABLE = "DAYS_TO_KEEP"
_HOME_VARIABLE = "AUTOMEMORY_HOME"  # no setting, but `paths.py` reads it
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Config:
    """A home's settings. Later wins: the defaults, the file, the environment, then the agent's own table in either."""

    def __init__(self, home: Path, environ: Mapping[str, str], parent: Path | None = None) -> None:
        """Read and validate the settings. `parent` is the hub's config file, if this is the home of a team."""
        self.path = home / "automemory" / "config.toml"
        self._environ = environ
        self._files = _read_files(self.path, parent)
        layers = _layers(self._files, environ)
        self._stamp_path = home / "automemory" / "index" / "config.checked"
        self._stamp = str(zlib.crc32(ascii(layers).encode()))
        self._is_checked = not layers or self._stamp_is_stored()
        if not self._is_checked:
            from automemory.validation import check  # imports pydantic, which takes longer than a whole hook may

            for source, table in layers.items():
                check(table, source)
        self._layers = layers
        self._shared = merge(*layers.values())
        self.agents: dict[str, Table] = self._shared.pop("agents", {})
        self.bases: dict[str, str] = self._shared.pop("knowledge_bases", {})

    @property
    def warnings(self) -> list[str]:
        """A message for each thing that is set and has no effect. They are found on demand, so a hook pays nothing."""
        warnings = []
        for source, table in self._layers.items():
            if table.get("workspace"):
                warnings.append(f'{source}: "workspace" is ignored at the top level. Set it under [agents.NAME].')
        for variable in _unknown_variables(self._environ, self._files):
            nearest = _nearest_variable(variable)
            warnings.append(f"${variable}: unknown variable, so it is ignored. Did you mean ${nearest}?")
        return warnings

    def settings(self, agent: str) -> Settings:
        """The settings that hold for one agent."""
        return Settings(merge(self._shared, self.agents.get(agent, {})))

    def is_set(self, agent: str, section: str, key: str) -> bool:
        """Whether the user has chosen this setting for an agent, even if they chose its default."""
        return any(key in table.get(section, {}) for table in (self._shared, self.agents.get(agent, {})))

    def remember_checked(self) -> None:
        """Let the next process skip validation, until the settings change."""
        if not self._is_checked:
            self._stamp_path.write_text(self._stamp)
            self._is_checked = True

    def _stamp_is_stored(self) -> bool:
        return self._stamp_path.exists() and self._stamp_path.read_bytes() == self._stamp.encode()


def read_toml(path: Path) -> Table:
    """A file that the user may have written; empty if there is none."""
    if not path.exists():
        return {}
    import tomllib

    if path.stat().st_size > MAX_BYTES:
        raise AutomemoryError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise AutomemoryError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise AutomemoryError(f"{path}: not valid TOML: {error}") from None


def merge(*tables: Table) -> Table:
    """Merge nested tables. Any other value, a list too, replaces the earlier one."""
    merged: Table = {}
    for table in tables:
        for name, value in table.items():
            earlier = merged.get(name)
            if isinstance(earlier, dict) and isinstance(value, dict):
                merged[name] = merge(earlier, value)
            else:
                merged[name] = value
    return merged


def resolve(path: str, base: Path) -> Path:
    """A path from the settings, with `~` expanded, and relative to `base`."""
    return Path(os.path.normpath(base / os.path.expanduser(path)))


def _read_files(path: Path, parent: Path | None) -> dict[Path, Table]:
    """The table of each config file, weakest first, with `${VAR}` as it was written."""
    files = {}
    if parent:
        files[parent] = _inherited(read_toml(parent))
    files[path] = read_toml(path)
    refuse_newer(path, files[path].get("version"), Settings.version)
    return files


def _layers(files: dict[Path, Table], environ: Mapping[str, str]) -> dict[str, Table]:
    """The table of each file and variable that sets anything, weakest first, by the name that messages use for it."""
    layers = {str(file): _expanded(table, environ, file) for file, table in files.items() if table}
    for variable in _our_variables(environ):
        names = _key_of(variable)
        if _is_setting(names):
            layers[f"${variable}"] = _table_setting(names, environ[variable])
    return layers


def _inherited(hub_table: Table) -> Table:
    bases = {name: folder for name, folder in hub_table.get("knowledge_bases", {}).items() if name in HUB_BASES}
    inherited = {name: hub_table[name] for name in _INHERITED if name in hub_table}
    if bases:
        inherited["knowledge_bases"] = bases
    return inherited


def _expanded(value: Any, environ: Mapping[str, str], path: Path) -> Any:
    """The value with each `${VAR}` in its strings replaced."""

    def value_of(match: re.Match[str]) -> str:
        name = match["name"]
        if name not in environ:
            raise AutomemoryError(f"{path}: the variable {name} is not set.")
        return environ[name]

    if isinstance(value, dict):
        return {name: _expanded(item, environ, path) for name, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, environ, path) for item in value]
    if isinstance(value, str) and "${" in value:
        return re.sub(VARIABLE, value_of, value)
    return value


def _our_variables(environ: Mapping[str, str]) -> list[str]:
    """The names of the variables that are meant for us. An empty one counts as not set."""
    ours = [name for name in environ if name.startswith(_PREFIX) or name == _UNPREFIXED_VARIABLE]
    return sorted(name for name in ours if environ[name])


def _unknown_variables(environ: Mapping[str, str], files: dict[Path, Table]) -> list[str]:
    """The variables that are meant for us, but are no setting and are not used as `${VAR}` in a file."""
    candidates = [name for name in _our_variables(environ) if name != _HOME_VARIABLE]
    unknown = [name for name in candidates if not _is_setting(_key_of(name))]
    if not unknown:
        return []
    used_in_files = re.findall(VARIABLE, str(list(files.values())))
    return [name for name in unknown if name not in used_in_files]


def _nearest_variable(variable: str) -> str:
    from difflib import get_close_matches

    known = [key.replace(".", "__").upper() for key in keys()]
    known += ["AGENTS", _HOME_VARIABLE.removeprefix(_PREFIX)]
    given = variable.removeprefix(_PREFIX).upper()
    return _PREFIX + get_close_matches(given, known, n=1, cutoff=0)[0]


def _key_of(variable: str) -> list[str]:
    """AUTOMEMORY_RECALL__LIMIT stands for the key `recall.limit`, whose parts are returned."""
    return variable.removeprefix(_PREFIX).lower().split("__")


def _is_setting(names: list[str]) -> bool:
    """The validator checks the later parts of a key. AUTOMEMORY_AGENTS holds the agents' tables as JSON."""
    return names == ["agents"] or hasattr(Settings, names[0])


def _table_setting(names: list[str], text: str) -> Table:
    """A table that sets one key to the value that a variable's text stands for."""
    default: object = Settings
    for name in names:
        default = getattr(default, name, None)
    *sections, last = names
    table = {last: _typed_like(default, text)}
    for section in reversed(sections):
        table = {section: table}
    return table


def _typed_like(default: object, text: str) -> Any:
    import json

    if isinstance(default, str):
        return text
    if isinstance(default, list):
        return [item.strip() for item in text.split(",") if item.strip()]
    if isinstance(default, bool):
        return _BOOLEANS.get(text.strip().lower(), text)
    try:
        return json.loads(text)
    except ValueError:
        return text  # the validator names the variable and the type that it needs
