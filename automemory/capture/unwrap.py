"""Turns what the host stored into what was said: by whom, without wrappers, and without secrets."""

from collections.abc import Callable, Iterable, Iterator

from automemory.capture.senders import Senders
from automemory.capture.splitting import split_message
from automemory.capture.told_secrets import ToldSecrets
from automemory.records import Role, Turn
from automemory.text.lists import groups
from automemory.text.plain import printable
from automemory.text.prompts import as_quotation
from automemory.text.wrappers import strip_wrappers

MAX_JUDGED_CHARS = 4000
# A text is cut before it is redacted, but with this margin, so that the cut cannot leave half a secret.
_MARGIN_CHARS = 500


def unwrap(turns: Iterable[Turn], senders: Senders | None = None) -> Iterator[Turn]:
    """Yield the turns as they were said.

    A reply, and any tool result, takes `machine` and `owner` from the prompt that it answers.
    Of a machine's prompt, no text is kept.
    """
    senders = senders or Senders()
    machine = False
    owner = True
    told = ToldSecrets()
    for stored in turns:
        if stored.role == Role.TOOL:
            yield told.redact_result(stored)._replace(machine=machine, owner=owner)
        elif stored.role == Role.ASSISTANT:
            text = _cleaned(strip_wrappers(stored.text), told.redact_reply)
            if not text:
                continue
            if not _is_silent(text):
                yield stored._replace(text=text, machine=machine, owner=owner)
        else:
            for turn, quoted in split_message(stored, senders):
                if turn.role == Role.USER:
                    machine = turn.machine
                    owner = bool(turn.owner)
                    turn = turn._replace(text="" if machine else _prompt_text(turn.text, quoted, told))
                yield turn


def _prompt_text(words: str, quoted: str, told: ToldSecrets) -> str:
    """What a person wrote, and then what they quote, so that a long attachment cannot push their words out."""
    text = _cleaned(words, told.redact_prompt)
    if not quoted:
        return text
    quotation = as_quotation(_cleaned(quoted, told.redact_prompt))
    return f"{text}\n\n{quotation}".lstrip()[:MAX_JUDGED_CHARS]


def _is_silent(reply: str) -> bool:
    """Whether the reply only tells the host that there is nothing to say."""
    markers = groups("wrappers")["silent_replies"]
    return reply.startswith(markers) or reply.endswith(markers)


def _cleaned(text: str, redact: Callable[[str], str]) -> str:
    with_margin = text[: MAX_JUDGED_CHARS + _MARGIN_CHARS]
    return redact(printable(with_margin))[:MAX_JUDGED_CHARS]
