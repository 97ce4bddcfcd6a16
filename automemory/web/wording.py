"""The page's sentences. `words/` has a file for each screen and `common.toml`, each with a table for each language."""

import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}
COMMON = "common"
_FOLDER = Path(__file__).with_name("words")


class Wording:
    """The sentences of one screen in one language. Templates call it as `say`."""

    def __init__(self, language: str, screen: str = COMMON) -> None:
        self._sentences = _read(COMMON)[language] | _read(screen)[language]

    def __call__(self, name: str, /, **values: object) -> str:
        """The sentence called `name`, with the values filled in. For a `count` of 1, `name_one` is preferred."""
        if values.get("count") == 1 and f"{name}_one" in self._sentences:
            name = f"{name}_one"
        return self._sentences[name].format(**values)

    def term(self, group: str, value: str) -> str:
        """The word for a stored value, such as a kind or a status. One that we have no word for stays as it is."""
        return self._sentences.get(f"{group}_{value}", value)


def preferred_language(accept_language: str) -> str:
    """The first of a browser's languages that we have, or else English."""
    for choice in accept_language.lower().split(","):
        language = choice.partition(";")[0].partition("-")[0].strip()
        if language in LANGUAGES:
            return language
    return "en"


@cache
def _read(name: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
