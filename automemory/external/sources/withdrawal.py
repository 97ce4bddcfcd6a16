"""Deletes what a service drew from messages that have been forgotten since, and names what stays there.

What is due follows from two lists of hashes, the sent and the forgotten. So a later run finishes what fails now.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from automemory.errors import UnavailableError
from automemory.external.links import Link
from automemory.external.sources.memories import RemoteMemory
from automemory.external.sources.sent_log import Sent, Stage
from automemory.external.sources.source import Listing, Source
from automemory.state.handled_keys import FORGOTTEN, HandledKeys
from automemory.text.plain import one_line

_TIMEOUT_SECONDS = 10
_MAX_NAMED_IDS = 10
_MAX_ID_CHARS = 100

TextTest = Callable[[str], bool]


@dataclass
class Withdrawal:
    """What came of following forgotten text to one service."""

    matches: list[RemoteMemory] = field(default_factory=list)  # ours, and deleted for their own words
    deleted: int = 0
    notices: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # something that we sent may still be there


def outstanding(link: Link) -> dict[str, Sent]:
    """The forgotten messages that the service may still hold memories of."""
    if not link.sent_log.exists():
        return {}
    sent = link.sent_log.read(HandledKeys(link.home).keys(FORGOTTEN))
    return {key: known for key, known in sent.items() if known.stage != Stage.WITHDRAWN}


def withdraw(link: Link, is_unwanted: TextTest | None = None, *, dry_run: bool = False) -> Withdrawal:
    """Delete the memories of forgotten messages, and those of our other messages whose own text `is_unwanted`."""
    outcome = Withdrawal()
    try:
        _withdraw(link, is_unwanted, dry_run, outcome)
    except UnavailableError as error:
        if dry_run or not link.sent_log.exists():
            outcome.notices.append(f"{link.title} was not searched for the text: {error}")
            return outcome
        problem = f"{link.title} may still hold memories of what was forgotten: {error}"
        if outstanding(link):
            problem += " Each later run tries again to delete those of the forgotten messages."
        if is_unwanted:
            problem += " Repeat this `forget` to search it for the text."
        outcome.problems.append(problem)
    return outcome


def _withdraw(link: Link, is_unwanted: TextTest | None, dry_run: bool, outcome: Withdrawal) -> None:
    started = time.time()
    source = Source(link, _TIMEOUT_SECONDS) if link.settings.address else None
    due = {} if dry_run else _due(link, source.service.account if source else "", outcome)
    if source is None or not (due or is_unwanted):
        return
    listing = source.listing(source.service.page)
    if listing.failure:
        raise UnavailableError(listing.failure)

    doomed = {memory.id for memory in listing.memories if not memory.sent_keys.isdisjoint(due)}
    if listing.doubt:
        doomed.update(memory_id for sent in due.values() for memory_id in sent.ids or ())
    matches = _matches(link, listing, is_unwanted, outcome) if is_unwanted else []
    doomed.update(memory.id for memory in matches)
    if not dry_run:
        for memory_id in sorted(doomed):
            source.delete(memory_id)
            outcome.deleted += 1
    outcome.matches = matches

    if due or outcome.deleted:
        outcome.notices.append(f"Memories deleted from {link.title}: {outcome.deleted}. {source.service.keeps}")
    _name_what_stays(link.title, due, listing, started, outcome)
    link.sent_log.note_each({key: _after_sweep(sent, started) for key, sent in due.items()})


def _after_sweep(sent: Sent, started: float) -> Sent:
    return sent._replace(stage=Stage.WITHDRAWN if sent.settles <= started else Stage.SWEPT)


def _due(link: Link, account: str, outcome: Withdrawal) -> dict[str, Sent]:
    """What can be done in this account now. What went to another is named once, and waits for its settings."""
    due = {}
    stranded = {}
    for key, sent in outstanding(link).items():
        if sent.account == account:
            if sent.stage != Stage.SWEPT or sent.settles <= time.time():
                due[key] = sent
        elif sent.stage != Stage.STRANDED:
            stranded[key] = sent._replace(stage=Stage.STRANDED)
    link.sent_log.note_each(stranded)
    for other in sorted({sent.account for sent in stranded.values()}):
        outcome.problems.append(
            f"forgotten messages were sent to {link.title} as {other}, which [{link.name}] no longer names. "
            "Restore those settings and run automemory again, or delete their memories there."
        )
    return due


def _matches(link: Link, listing: Listing, is_unwanted: TextTest, outcome: Withdrawal) -> list[RemoteMemory]:
    """The memories with the text that this agent's messages made. Any others are not ours to delete."""
    unwanted = [memory for memory in listing.memories if is_unwanted(memory.text)]
    sent = link.sent_log.read({key for memory in unwanted for key in memory.sent_keys})
    others = [memory.id for memory in unwanted if memory.sent_keys.isdisjoint(sent)]
    if others:
        ids = ", ".join(one_line(memory_id, _MAX_ID_CHARS) for memory_id in others[:_MAX_NAMED_IDS])
        outcome.notices.append(
            f"Memories in {link.title} that hold the text, and that this agent did not send: {len(others)} ({ids}). "
            "They can still be recalled. Delete them there."
        )
    if listing.doubt:
        outcome.notices.append(f"Only a part of {link.title} was searched for the text: {listing.doubt}")
    return [memory for memory in unwanted if not memory.sent_keys.isdisjoint(sent)]


def _name_what_stays(title: str, due: dict[str, Sent], listing: Listing, started: float, outcome: Withdrawal) -> None:
    if listing.doubt and any(sent.ids is None for sent in due.values()):
        outcome.problems.append(f"{title} may still hold memories of what was forgotten: {listing.doubt} Look there.")
    if bases := sorted({base for sent in due.values() for base in sent.bases}):
        outcome.problems.append(
            f"forgotten messages may also be in these knowledge bases of {title}, which it does not list: "
            f"{', '.join(bases)}. Delete them in its console."
        )
    if any(sent.settles > started for sent in due.values()):
        outcome.notices.append(f"{title} may still be working on some of the messages, so a later run looks again.")
