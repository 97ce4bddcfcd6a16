"""Turns what the host stored into what was said: by whom, without wrappers, and without secrets."""

import re
from collections.abc import Iterable, Iterator, Sequence

from automemory.home.access import is_owner
from automemory.records import Turn
from automemory.text.lists import groups
from automemory.text.plain import printable, short_hash
from automemory.text.secrets import asks_for_secret, redact, redact_answer, redact_pasted
from automemory.text.wrappers import envelope, is_command, is_machine_prompt, strip_injected, strip_wrappers

MAX_JUDGED_CHARS = 4000
_SYSTEM_LINE = re.compile(r"(?m)^System(?: \(untrusted\))?: \[[^\]\n]{0,60}\] ?(.*)\n?")
_RELAYED = re.compile(r"\w+(?:\[[^\]]{0,60}\])? (DM|message in [^:]{1,120}?) from ([^:]{1,80}): (.*)")
_EXEC = re.compile(r"Exec (completed|failed|finished) \([^()]{0,120}?(?:code (-?\d+)|signal \w+)?\)(?: :: (.*))?")
_QUEUED = re.compile(r"(?m)^(?:\[Queued messages while agent was busy\]|(?:---\s{1,4})?Queued #\d+.*)$")


def unwrap(turns: Iterable[Turn], owners: Sequence[str]) -> Iterator[Turn]:
    """A reply, and any tool result, takes `machine` and `owner` from the prompt that it answers."""
    machine, owner, asked = False, True, False
    for stored in turns:
        if stored.role == "tool":
            yield stored._replace(machine=machine, owner=owner)
        elif stored.role == "assistant":
            text = _cleaned(strip_wrappers(stored.text))
            asked = asks_for_secret(text) if text else asked
            silent = groups("wrappers")["silent_replies"]
            if text and not (text.startswith(silent) or text.endswith(silent)):
                yield stored._replace(text=text, machine=machine, owner=owner)
        else:
            for turn in _user_turns(stored, owners):
                if turn.role == "user":
                    machine, owner = turn.machine, bool(turn.owner)
                    text = "" if machine else redact_pasted(_cleaned(turn.text))
                    turn = turn._replace(text=redact_answer(text) if asked else text)
                yield turn


def _is_owners(turn: Turn, owners: Sequence[str]) -> bool:
    return is_owner(turn.owner, turn.sender_id, turn.group, owners)


def _user_turns(turn: Turn, owners: Sequence[str]) -> Iterator[Turn]:
    """One stored message can hold command results, relayed messages and several queued ones."""
    if "Queued #" in turn.text and "[Queued messages" in turn.text:
        parts = [part for part in _QUEUED.split(strip_injected(turn.text)) if part.strip()]
        for number, part in enumerate(parts):
            yield from _user_turns(
                turn._replace(text=part.replace("[Queued", "["), key=_part_key(turn, number)), owners
            )
        return
    sender, sender_id, group = envelope(turn.text)
    if sender or sender_id or group:
        turn = turn._replace(
            sender=turn.sender or sender, sender_id=turn.sender_id or sender_id, group=turn.group or group
        )
    text = strip_wrappers(turn.text)
    relayed: list[Turn] = []
    if "System" in text:
        for number, line in enumerate(_SYSTEM_LINE.findall(text)):
            if ran := _EXEC.match(line):
                failed = ran[1] == "failed" or ran[2] not in (None, "0")
                result = f"{ran[3] or ''}{'' if ran[2] or not failed else ' (aborted by signal)'}"
                key = short_hash(turn.key, "exec", str(number))
                yield turn._replace(
                    key=key, role="tool", tool="exec", text=result, failed=failed, owner=_is_owners(turn, owners)
                )
            elif said := _RELAYED.match(line):
                group = turn.group or said[1] != "DM"
                relayed.append(turn._replace(text=said[3], sender_id=turn.sender_id or said[2], group=group))
        text = _SYSTEM_LINE.sub("", text).strip()
    repeated = [part for part in relayed if " ".join(part.text.split())[:30].rstrip("….") in " ".join(text.split())]
    spoken = [part for part in relayed if part not in repeated]
    if text or not spoken:
        spoken.append((repeated[-1] if repeated else turn)._replace(text=text))
    for number, part in enumerate(spoken):
        only_system = not part.text and "System" in turn.text
        machine = part.machine or only_system or is_machine_prompt(part.text) or is_command(part.text)
        yield part._replace(key=_part_key(turn, number), machine=machine, owner=_is_owners(part, owners))


def _part_key(turn: Turn, number: int) -> str:
    return short_hash(turn.key, str(number)) if number else turn.key


def _cleaned(text: str) -> str:
    """Cut before it is redacted, but with a margin, so that the cut cannot leave half a secret."""
    return redact(printable(text[: MAX_JUDGED_CHARS + 500]))[:MAX_JUDGED_CHARS]
