"""Recognises what other conversations tell about a turn: a fork's copy, a task for a sub-agent, and its sender."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from automemory.capture.senders import SENDERS, Senders
from automemory.capture.splitting import split_message, spoken_turn
from automemory.errors import AutomemoryError
from automemory.hosts.conversations import USER, Conversation, ReportProblem
from automemory.records import Turn
from automemory.routine.sources import Source
from automemory.state.cursors import Cursor
from automemory.state.handled_keys import HandledKeys, KeyPairs
from automemory.text.plain import short_hash
from automemory.text.prompts import read_prompt

_SURVEYED = "surveyed"  # the list of the agents whose earlier conversations have been noted
_TASKS = "tasks"  # the list of the tasks that agents have given to sub-agents
_SPAWNING_TOOL = "sessions_spawn"
_DELETED = ".deleted."  # The host no longer says whose conversation such a file holds.
_COMPARED_CHARS = 200  # An event's id and time nearly name it, so the end of its text is enough to be sure.


class Recognition:
    """What one run knows of an agent's other conversations. Whatever it notes is saved with the handled keys."""

    def __init__(
        self, handled: HandledKeys, agent: str, owners: list[str], sources: list[Source], cursors: dict[str, Cursor]
    ) -> None:
        self._handled = handled
        self._agent = agent
        self._sources = sources
        self._cursors = cursors
        self._has_looked_ahead = False
        self.senders = Senders(owners, agent, handled.pairs(SENDERS), self._look_ahead)

    def sources(self) -> list[Source]:
        """The sources, of which each now gives its turns as they are recognised."""
        self._survey_once()
        recognising = []
        for source in self._sources:
            conversation = source.conversation._replace(read=partial(self._read, source.conversation))
            recognising.append(source._replace(conversation=conversation))
        return recognising

    def _read(self, conversation: Conversation, position: str, report_problem: ReportProblem) -> Iterator[Turn]:
        if _DELETED in conversation.name:
            self._look_ahead()
        opens_conversation = not position
        for turn in conversation.read(position, report_problem):
            self._note_task(turn)
            if opens_conversation and turn.role == USER:
                turn = self._as_task(turn)
                opens_conversation = False
            yield self._with_first_key(turn)

    def _note_task(self, turn: Turn) -> None:
        if turn.tool == _SPAWNING_TOOL and turn.tried and not turn.failed:
            self._handled.pairs(_TASKS).add(short_hash(turn.tried.strip()), short_hash(turn.session))

    def _as_task(self, opening: Turn) -> Turn:
        """A conversation that opens with the task that another one gave out is a sub-agent's."""
        task = short_hash(read_prompt(opening.text).words)
        givers = self._handled.pairs(_TASKS).values(task)
        if givers and short_hash(opening.session) not in givers:
            return opening._replace(machine=True)
        return opening

    def _with_first_key(self, turn: Turn) -> Turn:
        """A fork's copy of an event takes the key of the original, so it counts as captured or forgotten with that."""
        if not turn.event:
            return turn
        mark, first_keys = self._place_of(turn)
        known = first_keys.values(mark)
        if not known:
            first_keys.add(mark, turn.key)
            return turn
        if turn.key in known or self._handled.knows(turn):
            return turn
        return turn._replace(key=min(known))

    def _place_of(self, turn: Turn) -> tuple[str, KeyPairs]:
        """The event's mark and its list. The lists are not by month, since a fork may give its copies a new time."""
        mark = short_hash(self._agent, turn.event, turn.text[-_COMPARED_CHARS:])
        return mark, self._handled.pairs(f"events-{mark[0]}")

    def _survey_once(self) -> None:
        """Release 1 stored only keys, so the conversations that it has read are gone through once more."""
        agent_key = short_hash(self._agent)
        if not self._sources or self._handled.has(_SURVEYED, agent_key):
            return
        if not self._handled.is_empty():
            for source in self._sources:
                for turn in _turns(source, ""):
                    self._note_original(turn)
                    self._note_task_and_sender(turn)
            self._has_looked_ahead = True
        self._handled.add(_SURVEYED, [agent_key])

    def _look_ahead(self) -> None:
        """The conversation that tells who wrote a message may be one that this run has yet to read."""
        if self._has_looked_ahead:
            return
        self._has_looked_ahead = True
        for source in self._sources:
            cursor = self._cursors.get(source.conversation.name, Cursor())
            if cursor.stamp != source.conversation.stamp:
                for turn in _turns(source, cursor.resume_position):
                    self._note_task_and_sender(turn)

    def _note_original(self, turn: Turn) -> None:
        parts = [turn]
        if turn.role == USER:  # Each of the queued or relayed messages in it has a key of its own.
            parts += [part for part, _ in split_message(turn, Senders())]
        if turn.event and any(map(self._handled.knows, parts)):
            mark, first_keys = self._place_of(turn)
            first_keys.add(mark, turn.key)

    def _note_task_and_sender(self, turn: Turn) -> None:
        self._note_task(turn)
        if turn.role == USER:
            for message in read_prompt(turn.text).messages:
                self.senders.note_direct(spoken_turn(turn, message))


def _turns(source: Source, position: str) -> Iterator[Turn]:
    """Whatever cannot be read here is reported when the conversation is captured."""
    with suppress(OSError, AutomemoryError):
        yield from source.conversation.read(position, lambda _problem: None)
