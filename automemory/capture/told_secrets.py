"""Redacts the turns of one conversation, in which a secret that was told once may come again without its label."""

from automemory.records import Turn
from automemory.text import secrets
from automemory.text.secret_labels import Secret

_READ_CALL_CHARS = 2000


class ToldSecrets:
    """The latest secrets of a conversation. They are held in memory only."""

    def __init__(self) -> None:
        self._values: list[str] = []
        self._was_asked_for = False

    def redact_reply(self, text: str) -> str:
        """The assistant's message without secrets. It may ask for one."""
        if text:
            self._was_asked_for = secrets.asks_for_secret(text)
        return self._without(text, secrets.find_secrets(text))

    def redact_prompt(self, text: str) -> str:
        """A person's message without secrets."""
        found = secrets.find_secrets(text)
        if secrets.redact_pasted(text) != text:
            found.append(Secret(0, len(text)))
        elif self._was_asked_for:
            found += secrets.find_in_answer(text)
        return self._without(text, found)

    def redact_result(self, result: Turn) -> Turn:
        """A tool's result without the secrets that were told, or that its own call holds.

        Any other secret goes when a line of the result is quoted, since most results never are.
        """
        call = result.tried[:_READ_CALL_CHARS]
        found = secrets.find_secrets(call)
        if not found and not self._values:
            return result
        tried = self._without(result.tried, [])
        self._note(call, found)
        return result._replace(tried=tried, text=self._without(result.text, []))

    def _without(self, text: str, found: list[Secret]) -> str:
        if not found and not self._values:
            return text
        self._note(text, found)
        return secrets.replace(text, [*found, *secrets.find_repeats(text, self._values)])

    def _note(self, text: str, found: list[Secret]) -> None:
        if found:
            latest_first = dict.fromkeys(secrets.values_of(text, found) + self._values)
            self._values = list(latest_first)[: secrets.MAX_REPEATED_VALUES]
