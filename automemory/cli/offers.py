"""Asks about the changes that `init` and `install` make only with the user's consent."""

from typing import TYPE_CHECKING, NamedTuple

from automemory.cli import options
from automemory.cli.output import tell

if TYPE_CHECKING:
    from automemory.memory import Offer


class Answers(NamedTuple):
    """What came of some offers."""

    done: list[str]  # what was changed
    left: list[str]  # the questions that changed nothing


def put_offers(offers: list["Offer"], *, agreed: bool, may_ask: bool) -> Answers:
    """Carry out each offer that the user accepts, and say how the others can be answered later."""
    answers = Answers(done=[], left=[])
    for offer in offers:
        if agreed or (may_ask and options.confirmed(offer.question)):
            answers.done.append(offer.accept())
        elif offer.decline and may_ask:
            answers.done.append(offer.decline())
        else:
            answers.left.append(offer.question)
            tell(_how_to_answer(offer, was_asked=may_ask))
    return answers


def _how_to_answer(offer: "Offer", *, was_asked: bool) -> str:
    if was_asked:
        return "Not done. `automemory init` asks again."
    if offer.decline:
        return f"{offer.question} It will happen, unless you decline with `automemory init --keep-notes`."
    return f"Not done; `automemory init --yes` accepts: {offer.question}"
