"""Turns what the host stored into what was said: by whom, without wrappers, and without secrets."""

from collections.abc import Iterable, Iterator, Sequence

from automemory.capture.splitting import split_message
from automemory.records import Role, Turn
from automemory.text.lists import groups
from automemory.text.plain import printable
from automemory.text.secrets import asks_for_secret, redact, redact_answer, redact_pasted
from automemory.text.wrappers import strip_wrappers

MAX_JUDGED_CHARS = 4000
# A text is cut before it is redacted, but with this margin, so that the cut cannot leave half a secret.
_MARGIN_CHARS = 500


def unwrap(turns: Iterable[Turn], owners: Sequence[str]) -> Iterator[Turn]:
    """Yield the turns as they were said.

    A reply, and any tool result, takes `machine` and `owner` from the prompt that it answers.
    """
    machine = False
    owner = True
    secret_was_asked_for = False
    for stored in turns:
        if stored.role == Role.TOOL:
            yield stored._replace(machine=machine, owner=owner)
        elif stored.role == Role.ASSISTANT:
            text = _cleaned(strip_wrappers(stored.text))
            if not text:
                continue
            secret_was_asked_for = asks_for_secret(text)
            if not _is_silent(text):
                yield stored._replace(text=text, machine=machine, owner=owner)
        else:
            for turn in split_message(stored, owners):
                if turn.role == Role.USER:
                    machine = turn.machine
                    owner = bool(turn.owner)
                    turn = turn._replace(text=_prompt_text(turn, secret_was_asked_for))
                yield turn


def _prompt_text(prompt: Turn, secret_was_asked_for: bool) -> str:
    """What a person wrote, without secrets. Of a machine's prompt, no text is kept."""
    text = ""
    if not prompt.machine:
        text = redact_pasted(_cleaned(prompt.text))
    if secret_was_asked_for:
        return redact_answer(text)
    return text


def _is_silent(reply: str) -> bool:
    """Whether the reply only tells the host that there is nothing to say."""
    markers = groups("wrappers")["silent_replies"]
    return reply.startswith(markers) or reply.endswith(markers)


def _cleaned(text: str) -> str:
    with_margin = text[: MAX_JUDGED_CHARS + _MARGIN_CHARS]
    return redact(printable(with_margin))[:MAX_JUDGED_CHARS]
