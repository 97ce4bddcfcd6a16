"""The stage between unwrapping and judging: it withholds what the owner has asked us not to remember."""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from automemory.capture.judge.rules import Rules
from automemory.capture.requests import Request, Target, request_in
from automemory.records import Role, Turn

_MAX_HELD_TURNS = 500  # Any more are passed on, and erased if they are then taken back.


class Withheld(StrEnum):
    """Why a turn is withheld, in the words that `why` shows."""

    ASKED = "the owner asked not to remember it"
    ANSWER = "it answers a message that the owner asked not to remember"
    TAKEN_BACK = "the owner took it back in their next message"


class Retraction(NamedTuple):
    """A request that reaches back, to what an earlier run may have captured."""

    turn: Turn  # the request, without its text
    fact: str  # what is to be forgotten, or "" for the owner's previous message
    previous_keys: tuple[str, ...]  # of that message and its replies; empty if they were not among the turns


def withhold(turns: Iterable[Turn], rules: Rules, retract: Callable[[Retraction], None]) -> Iterator[Turn]:
    """Yield every turn, but those that are not to be remembered without their text.

    The owner's last message and what followed it are held until their next message, which may take it back.
    """
    held: list[Turn] = []
    previous_keys: list[str] = []
    answers_owner = False
    answers_request = False
    for turn in turns:
        if turn.role == Role.USER:
            answers_owner = bool(turn.owner) and not turn.machine
            request = request_in(turn.text, rules) if answers_owner else None
            answers_request = request is not None
            if request:
                turn = _blank(turn, Withheld.ASKED)
                held = _obey(request, turn, held, previous_keys, retract)
            if answers_owner:
                yield from held
                held = []
                previous_keys = []
        elif answers_request:
            turn = _blank(turn, Withheld.ANSWER)
        if answers_owner:
            previous_keys.append(turn.key)
        held.append(turn)
        if len(held) > _MAX_HELD_TURNS:
            yield held.pop(0)
    yield from held


def _obey(
    request: Request, turn: Turn, held: list[Turn], previous_keys: list[str], retract: Callable[[Retraction], None]
) -> list[Turn]:
    """Report a request that reaches back, and return the held turns as it leaves them."""
    if request.target == Target.NOTHING_ELSE:
        return held
    if request.target == Target.FACT:
        retract(Retraction(turn, request.fact, ()))
        return held
    retract(Retraction(turn, "", tuple(previous_keys)))
    taken_back = set(previous_keys)
    return [_blank(one, Withheld.TAKEN_BACK) if one.key in taken_back else one for one in held]


def _blank(turn: Turn, reason: Withheld) -> Turn:
    """The judges pass over a machine's turn, and do not take it as context for another."""
    return turn._replace(text="", tried="", failed=False, machine=True, withheld=reason.value)
