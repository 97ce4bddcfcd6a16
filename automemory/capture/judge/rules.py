"""Keyword rules with context. The rules are data: `data/rules.toml`, and the user's file on top of it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import ahocorasick

from automemory.config import read_toml, resolve
from automemory.errors import AutomemoryError
from automemory.home.home import Home
from automemory.records import ENTRY_KINDS
from automemory.settings import Capture

BUNDLED = Path(__file__).parent / "data" / "rules.toml"
# Cues that come from a turn's place in the conversation, not from its words.
CONTEXT_CUES = ("reply", "short")
# `error.log` and `on_error` stay one token, so the keyword does not fire inside them.
_TOKEN = re.compile(r"[a-z0-9_]+(?:['./-][a-z0-9_]+)*|[\u3400-\u9fff]+|[^\s*]")
_LOOKALIKE = "lookalike"


class Rule(NamedTuple):
    name: str
    kind: str  # "nothing" drops the turn
    when: tuple[frozenset[str], ...]  # one cue of each set, in one sentence
    unless: frozenset[str]
    roles: tuple[str, ...]
    sure: bool  # the classifier cannot overrule it

    def fires(self, cues: set[str]) -> bool:
        return self.unless.isdisjoint(cues) and not any(choice.isdisjoint(cues) for choice in self.when)


def normalised(text: str) -> str:
    """Lower-case tokens between spaces, from `^` to `$`."""
    text = (
        text.lower()
        if text.isascii()
        else unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("。", ".")
    )
    return f" ^ {' '.join(_TOKEN.findall(text))} $ "


class Rules:
    def __init__(self, cues: Mapping[str, Iterable[str]], rules: list[Rule], classifier: bool) -> None:
        self.rules, self.classifier = rules, classifier
        groups: dict[str, set[str]] = {}
        for group, phrases in cues.items():
            for phrase in phrases:
                groups.setdefault(_needle(phrase), set()).add(group)
        self._automaton = ahocorasick.Automaton()
        for needle, names in {"\0": set(), **groups}.items():
            self._automaton.add_word(needle, (len(needle), frozenset(names)))
        self._automaton.make_automaton()

    def cues(self, normal: str) -> set[str]:
        """The groups with a phrase in the text. A phrase inside a lookalike, such as 不是 in 是不是, does not count."""
        matches = list(self._automaton.iter(normal))
        found: set[str] = set().union(*[names for _, (_, names) in matches])
        if _LOOKALIKE not in found:
            return found
        masks = [(end - length, end) for end, (length, names) in matches if _LOOKALIKE in names]
        return set().union(
            *[
                names
                for end, (length, names) in matches
                if not any(start <= end - length and end <= stop and length < stop - start for start, stop in masks)
            ]
        )


def load_rules(path: Path) -> Rules:
    return _load(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=8)
def _load(path: Path, _modified: int) -> Rules:
    bundled, own = read_toml(BUNDLED), read_toml(path)
    try:
        _check_keys(own, ("version", "replace", "classifier", "cues", "remove", "rule"))
        replace = bool(own.get("replace"))
        cues = {group: set(_phrases(phrases)) for group, phrases in bundled["cues"].items()}
        for group, phrases in own.get("cues", {}).items():
            cues.setdefault(group, set()).update(_phrases(phrases))
        for group, phrases in own.get("remove", {}).items():
            _check_keys({group: None}, cues)
            cues[group] -= set(_phrases(phrases))
        rules = {} if replace else {table["name"]: _rule(table, cues, False) for table in bundled["rule"]}
        rules |= {table["name"]: _rule(table, cues, True) for table in own.get("rule", [])}
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        cause = f"a rule has no {error}." if isinstance(error, KeyError) else error
        raise AutomemoryError(f"{path}: {cause}") from None
    return Rules(cues, list(rules.values()), bool(own.get("classifier", not replace)))


def _rule(table: dict[str, Any], cues: dict[str, set[str]], sure: bool) -> Rule:
    _check_keys(table, ("name", "kind", "phrases", "when", "unless", "roles", "sure"))
    _check_keys({table["kind"]: None}, (*ENTRY_KINDS, "nothing"))
    when = [frozenset(choice.split(" or ")) for choice in _phrases(table.get("when", []))]
    if "phrases" in table:
        cues[f"rule {table['name']}"] = set(_phrases(table["phrases"]))
        when.insert(0, frozenset([f"rule {table['name']}"]))
    if not when:
        raise ValueError(f'the rule "{table["name"]}" needs "phrases" or "when".')
    unless, roles = (
        frozenset(_phrases(table.get("unless", []))),
        tuple(_phrases(table.get("roles", ["user", "assistant"]))),
    )
    _check_keys(dict.fromkeys(unless.union(*when)), (*cues, *CONTEXT_CUES))
    _check_keys(dict.fromkeys(roles), ("user", "assistant"))
    return Rule(table["name"], table["kind"], tuple(when), unless, roles, table.get("sure", sure))


def rules_of(settings: Capture, home: Home) -> Rules:
    """Our rules, with the user's own on top. The file may be missing only if the settings do not name it."""
    path = resolve(settings.rules, home.data_folder)
    if settings.rules != Capture.rules and not path.exists():
        raise AutomemoryError(f"{path}: capture.rules names this file, but it does not exist.")
    return load_rules(path)


def _phrases(value: str | list[str]) -> list[str]:
    """A list, or one string with ` | ` or line ends between the phrases."""
    items = re.split(r" \| |\n", value) if isinstance(value, str) else value
    return [item.strip() for item in items if item.strip()]


def _check_keys(table: Mapping[str, object], known: Iterable[str]) -> None:
    from difflib import get_close_matches

    for name in table.keys() - set(known):
        raise ValueError(
            f'unknown name "{name}". Did you mean "{get_close_matches(name.lower(), list(known), 1, 0)[0]}"?'
        )


def _needle(phrase: str) -> str:
    """A word must stand alone; Chinese may touch its neighbours."""
    needle = normalised(phrase)[2:-2]
    needle = needle[1:] if "\u3400" <= needle[1:2] <= "\u9fff" else needle
    return needle[:-1] if "\u3400" <= needle[-2:-1] <= "\u9fff" else needle
