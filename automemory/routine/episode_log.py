"""Keeps the episodes in a scope's daily logs in step with its messages."""

from collections.abc import Collection, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory.capture.episodes.choice import Summary, summarise_sitting
from automemory.capture.episodes.sittings import Sitting, sittings
from automemory.context import Context
from automemory.home import files
from automemory.home.folders import Folder
from automemory.index.keywords import KeywordIndex
from automemory.markdown import logs
from automemory.markdown.episodes import (
    Episode,
    episodes_in,
    refuse_newer_episodes,
    render_episode,
    with_episode_replaced,
)
from automemory.routine.archive import oldest_live_day
from automemory.settings import Settings
from automemory.state.changes import Changes
from automemory.state.episode_marks import BESIDE_MESSAGES, is_group, told_in
from automemory.state.handled_keys import HandledKeys
from automemory.text.dates import seconds_of


class Written(NamedTuple):
    """An episode, and the file that it stands in."""

    path: Path
    episode: Episode


class EpisodeLog:
    """The episodes of one scope. Whoever changes them holds the home's lock."""

    def __init__(self, folder: Folder, index: KeywordIndex, handled: HandledKeys, settings: Settings) -> None:
        self._folder = folder
        self._index = index
        self._handled = handled
        self._settings = settings

    def update(self, changes: Changes, day: date, moved_keys: Collection[str] = ()) -> None:
        """Add an episode for each new sitting of a day, and rewrite those that stand as we chose them."""
        for path in self._folder.log_files(day):
            refuse_newer_episodes(path, files.read_text(path))
        told = told_in(self._handled, day)
        new = []
        for sitting in self.sittings(day):
            written = self.episode_of(day, sitting)
            if written and written.episode.is_as_we_chose_it:
                self.replace(changes, written, sitting, summarise_sitting(sitting))
            elif not written and not self._was_deleted(day, sitting, moved_keys):
                rendered = _rendered(sitting, summarise_sitting(sitting))
                if not rendered:
                    continue
                new.append(rendered)
            if self._settings.capture.messages_in_daily_log:
                self._handled.add(BESIDE_MESSAGES, [sitting.key])
            for prompt in sitting.prompts:
                told.add(prompt.keys, sitting.key)
        self._append(changes, day, "".join(new))
        self._handled.save()

    def redo(self, changes: Changes, day: date, lost_messages: set[str], taken_out: set[str]) -> None:
        """After messages were forgotten, choose a day's untouched episodes again, and drop those that have no sitting.

        The episodes with the keys in `taken_out` were removed for what they quoted, so they may come back.
        """
        told = told_in(self._handled, day)
        new = []
        for sitting in self.sittings(day):
            written = self.episode_of(day, sitting)
            if written and written.episode.is_untouched and lost_messages:
                self.replace(changes, written, sitting, summarise_sitting(sitting))
            elif not written and self._earlier_keys(day, sitting) & taken_out:
                new.append(_rendered(sitting, summarise_sitting(sitting)))
            elif not written:
                continue
            for prompt in sitting.prompts:
                told.add(prompt.keys, sitting.key)
        lost_episodes = lost_messages.union(*map(told.values, lost_messages))
        while orphan := self._orphan(day, lost_episodes - {sitting.key for sitting in self.sittings(day)}):
            changes.rewrite(orphan.path, partial(_replaced, orphan.episode, ""))
        self._append(changes, day, "".join(new))
        self._handled.save()

    def sittings(self, day: date) -> list[Sitting]:
        """A day's sittings. What release 1 left in a daily log gets no episode until `tidy` moves it."""
        messages = self._index.spoken(self._folder.scope, seconds_of(day, day))
        if not self._settings.capture.messages_in_daily_log:
            messages = [message for message in messages if self._folder.is_message_file(message.path)]
        return sittings(messages, partial(is_group, self._handled))

    def episode_of(self, day: date, sitting: Sitting) -> Written | None:
        """A sitting's episode. It may still name a first message that is gone."""
        keys = self._earlier_keys(day, sitting) | {message.keys for message in sitting.messages}
        return next((written for written in self._written(day) if written.episode.key in keys), None)

    def replace(
        self, changes: Changes, old: Written, sitting: Sitting, summary: Summary | None, by_model: bool = False
    ) -> None:
        """Put a summary in the place of an episode. None removes it."""
        changes.rewrite(old.path, partial(_replaced, old.episode, _rendered(sitting, summary, by_model)))

    def _was_deleted(self, day: date, sitting: Sitting, moved_keys: Collection[str]) -> bool:
        """Messages that move a second time lost their episode to `undo`, unless it had been written beside them."""
        if sitting.key in moved_keys and not self._handled.has(BESIDE_MESSAGES, sitting.key):
            return False
        return bool(self._earlier_keys(day, sitting))

    def _earlier_keys(self, day: date, sitting: Sitting) -> set[str]:
        """The keys under which an episode of this sitting was ever written."""
        told = told_in(self._handled, day)
        return {key for prompt in sitting.prompts for key in told.values(prompt.keys)}

    def _orphan(self, day: date, keys: set[str]) -> Written | None:
        untouched = (written for written in self._written(day) if written.episode.is_untouched)
        return next((written for written in untouched if written.episode.key in keys), None)

    def _written(self, day: date) -> Iterator[Written]:
        for path in self._folder.log_files(day):
            for episode in episodes_in(files.read_text(path)):
                yield Written(path, episode)

    def _append(self, changes: Changes, day: date, rendered: str) -> None:
        if not rendered:
            return
        path = self._folder.log_file(day, archived=day < oldest_live_day(self._settings.days_to_keep))
        text = files.read_text(path)
        ends_in_episode = any(episode.end == len(files.split_lines(text)) for episode in episodes_in(text))
        changes.append(path, rendered, header=logs.title(day), tight=ends_in_episode)


def episode_log(context: Context, scope: str) -> EpisodeLog:
    """The episodes of a scope, with its index brought in step."""
    index = context.indexes.keywords([scope])
    return EpisodeLog(context.home.folders(scope)[0], index, HandledKeys(context.home.root), context.settings)


def _rendered(sitting: Sitting, summary: Summary | None, by_model: bool = False) -> str:
    if summary is None:
        return ""
    return render_episode(sitting.key, sitting.start, summary.parts(), by_model)


def _replaced(episode: Episode, rendered: str, text: str) -> str:
    """Other programs write the file without our lock, so the episode may have changed since it was read.

    One that says the same already keeps the layout that an editor gave it.
    """
    is_the_same = [one.content for one in episodes_in(rendered)] == [episode.content]
    if is_the_same or episode not in episodes_in(text):
        return text
    return with_episode_replaced(text, episode, rendered)
