"""Keyword rules with context. The rules are data: the files in `data/`, and the user's file on top of them."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from automemory.config import merge, read_toml, resolve
from automemory.errors import AutomemoryError
from automemory.home.home import Home
from automemory.records import ENTRY_KINDS, Role
from automemory.settings import Capture
from automemory.text.cues import CueFinder, normalised
from automemory.versions import refuse_newer

_BUNDLED_FOLDER = Path(__file__).parent / "data"
NOTHING = "nothing"  # the kind of a rule, or of a verdict, that makes no entry
# Cues that come from a turn's place and shape, not from its words.
CONTEXT_CUES = ("reply", "short", "brief", "explained", "document")

_FILE_VERSION = 1
_FILE_KEYS = ("version", "replace", "classifier", "cues", "remove", "rule")
_RULE_KEYS = ("name", "kind", "phrases", "when", "unless", "roles", "sure", "chance")
_SPEAKING_ROLES = [Role.USER.value, Role.ASSISTANT.value]
_PHRASE_SEPARATOR = re.compile(r" \| |\n")
_CACHED_FILES = 8
_OWN_RULE_CHANCE = 0.25  # for a rule of the user's that says only `sure = false`


class Rule(NamedTuple):
    """Says that a sentence with certain cues holds an entry of a certain kind."""

    name: str
    kind: str  # NOTHING drops the turn
    when: tuple[frozenset[str], ...]  # one cue of each set, in one sentence
    unless: frozenset[str]
    roles: tuple[str, ...]
    sure: bool  # the classifier cannot overrule it
    chance: float | None  # how likely the message must be to last, for a rule that is not sure to make an entry

    def fires(self, cues: set[str]) -> bool:
        """Whether the rule holds for a sentence with these cues."""
        return self.unless.isdisjoint(cues) and not any(choice.isdisjoint(cues) for choice in self.when)


class Rules(NamedTuple):
    """The rules in force, and the cues that they are made of."""

    rules: list[Rule]
    cue_finder: CueFinder
    uses_classifier: bool

    def cues_in(self, text: str) -> set[str]:
        """The cues that have a phrase in the text."""
        return self.cue_finder.find(normalised(text))


def rules_of(settings: Capture, home: Home) -> Rules:
    """Our rules, with the user's own on top. The file may be missing only if the settings do not name it."""
    path = resolve(settings.rules, home.data_folder)
    if settings.rules != Capture.rules and not path.exists():
        raise AutomemoryError(f"{path}: capture.rules names this file, but it does not exist.")
    return load_rules(path)


def load_rules(path: Path) -> Rules:
    """Our rules, with those of this file on top if it exists. The file is read again only when it has changed."""
    modified = path.stat().st_mtime_ns if path.exists() else 0
    return _load(path, modified)


@lru_cache(maxsize=_CACHED_FILES)
def _load(path: Path, _modified: int) -> Rules:
    bundled = merge(*map(read_toml, sorted(_BUNDLED_FOLDER.glob("*.toml"))))
    own = read_toml(path)
    refuse_newer(path, own.get("version"), _FILE_VERSION)
    try:
        return _parse(bundled, own)
    except KeyError as error:
        raise AutomemoryError(f"{path}: a rule has no {error}.") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise AutomemoryError(f"{path}: {error}") from None


def _parse(bundled: dict[str, Any], own: dict[str, Any]) -> Rules:
    _require_known(own, _FILE_KEYS)
    keeps_bundled = not own.get("replace")
    cues = _parse_cues(bundled, own)
    rules_by_name = {}
    if keeps_bundled:
        for table in bundled["rule"]:
            rules_by_name[table["name"]] = _parse_rule(table, cues, sure_by_default=False)
    for table in own.get("rule", []):
        name = table["name"]
        rules_by_name[name] = _parse_rule(table, cues, sure_by_default=True)
    uses_classifier = bool(own.get("classifier", keeps_bundled))
    return Rules(list(rules_by_name.values()), CueFinder(cues), uses_classifier)


def _parse_cues(bundled: dict[str, Any], own: dict[str, Any]) -> dict[str, set[str]]:
    """The phrases of each cue: ours, with those that the user adds and without those that the user removes."""
    cues = {cue: set(_as_list(phrases)) for cue, phrases in bundled["cues"].items()}
    for cue, phrases in own.get("cues", {}).items():
        cues.setdefault(cue, set()).update(_as_list(phrases))
    for cue, phrases in own.get("remove", {}).items():
        _require_known([cue], cues)
        cues[cue] -= set(_as_list(phrases))
    return cues


def _parse_rule(table: dict[str, Any], cues: dict[str, set[str]], *, sure_by_default: bool) -> Rule:
    """Read one rule. If it has phrases of its own, they are added to `cues` as a cue that is named after it."""
    name = table["name"]
    _require_known(table, _RULE_KEYS)
    _require_known([table["kind"]], (*ENTRY_KINDS, NOTHING))
    when = [frozenset(choice.split(" or ")) for choice in _as_list(table.get("when", []))]
    if "phrases" in table:
        own_cue = f"rule {name}"
        cues[own_cue] = set(_as_list(table["phrases"]))
        when.insert(0, frozenset([own_cue]))
    if not when:
        raise ValueError(f'the rule "{name}" needs "phrases" or "when".')
    unless = frozenset(_as_list(table.get("unless", [])))
    roles = tuple(_as_list(table.get("roles", _SPEAKING_ROLES)))
    _require_known(unless.union(*when), (*cues, *CONTEXT_CUES))
    _require_known(roles, _SPEAKING_ROLES)
    chance = table.get("chance")
    if chance is not None and not (isinstance(chance, int | float) and 0 <= chance <= 1):
        raise ValueError(f'the "chance" of the rule "{name}" must be a number from 0 to 1.')
    sure = table.get("sure", sure_by_default and chance is None)
    if sure_by_default and not sure and chance is None:
        chance = _OWN_RULE_CHANCE
    return Rule(name=name, kind=table["kind"], when=tuple(when), unless=unless, roles=roles, sure=sure, chance=chance)


def _as_list(value: str | list[str]) -> list[str]:
    """The file may give a list, or one string with ` | ` or line ends between the items."""
    if isinstance(value, str):
        value = _PHRASE_SEPARATOR.split(value)
    return [item.strip() for item in value if item.strip()]


def _require_known(names: Iterable[str], known: Collection[str]) -> None:
    unknown = set(names) - set(known)
    if not unknown:
        return
    from difflib import get_close_matches

    name = unknown.pop()
    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0)[0]
    raise ValueError(f'unknown name "{name}". Did you mean "{nearest}"?')
