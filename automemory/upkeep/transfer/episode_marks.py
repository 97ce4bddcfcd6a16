"""What an export says about episodes that are not to be written: those that were deleted, and those of groups."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from automemory.home.folders import log_day
from automemory.markdown.logs import keys_in
from automemory.state.episode_marks import GROUPS, told_in
from automemory.state.handled_keys import HandledKeys

_KEY = re.compile(r"[0-9a-f]{12}")
_TOLD = re.compile(r"\d{4}-\d\d-\d\d [0-9a-f]{12} [0-9a-f]{12}")


class EpisodeMarks(NamedTuple):
    """They hold only days and hashes. The names of the fields are part of the export's format."""

    groups: list[str]  # the conversations that were held in a group
    told: list[str]  # for each prompt that an episode has told of: its day, its key and the episode's key

    @classmethod
    def of_files(cls, handled: HandledKeys, paths_and_texts: Iterable[tuple[str, str]]) -> "EpisodeMarks":
        """The marks that go with these exported files."""
        told = []
        for path, text in paths_and_texts:
            if day := log_day(path):
                pairs = told_in(handled, day)
                for key in map(bytes.decode, keys_in(text.encode())):
                    told += [f"{day} {key} {episode}" for episode in sorted(pairs.values(key))]
        return cls(groups=sorted(handled.keys(GROUPS)), told=told)

    @classmethod
    def from_json(cls, stated: object) -> "EpisodeMarks":
        """Read them from an export. One of release 1 has none."""
        fields = stated if isinstance(stated, dict) else {}
        return cls(groups=valid_keys(fields.get("groups")), told=_matching(_TOLD, fields.get("told")))

    def add_to(self, handled: HandledKeys) -> None:
        """Take the marks over into a home. They are only in memory until `handled` is saved."""
        handled.add(GROUPS, self.groups)
        for mark in self.told:
            stated_day, prompt, episode = mark.split()
            if day := log_day(f"{stated_day}.md"):
                told_in(handled, day).add(prompt, episode)


def valid_keys(listed: object) -> list[str]:
    """The short hashes in a list of an export. Anything else in it is left out."""
    return _matching(_KEY, listed)


def _matching(pattern: re.Pattern[str], listed: object) -> list[str]:
    if not isinstance(listed, list):
        return []
    return [item for item in map(str, listed) if pattern.fullmatch(item)]
