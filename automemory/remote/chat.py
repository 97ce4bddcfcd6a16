"""Asks a language model at an OpenAI-compatible chat endpoint."""

from typing import Any

from automemory.errors import UnavailableError
from automemory.remote.http import RefusedError, post_json
from automemory.remote.refusals import explanation_in
from automemory.settings import Endpoint

_ROUTE = "/chat/completions"
_JSON_MODE_WORDS = ("response_format", "json_object")


class ChatEndpoint:
    """A `LanguageModel` behind a URL. It is asked to answer with a JSON object."""

    def __init__(self, settings: Endpoint, seconds: float, attempts: int = 1) -> None:
        self._settings = settings
        self._seconds = seconds
        self._attempts = attempts
        self._takes_json_mode = True

    def ask(self, instructions: str, data: str) -> str:
        """The model's answer. Raises UnavailableError if there is none."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        reply = self._complete({"model": self._settings.model, "messages": messages})
        try:
            return str(reply["choices"][0]["message"]["content"])
        except (KeyError, IndexError, TypeError):
            said = explanation_in(reply, self._settings.api_key)
            raise UnavailableError(f"the chat endpoint's answer holds no message.{said}") from None

    def _complete(self, body: dict[str, object]) -> Any:
        """Some servers, such as LM Studio, refuse the JSON mode. The instructions ask for JSON too."""
        if self._takes_json_mode:
            try:
                return self._post({**body, "response_format": {"type": "json_object"}})
            except RefusedError as error:
                if not any(word in error.said for word in _JSON_MODE_WORDS):
                    raise
                self._takes_json_mode = False
        return self._post(body)

    def _post(self, body: dict[str, object]) -> Any:
        url = self._settings.url.rstrip("/").removesuffix(_ROUTE) + _ROUTE
        return post_json(url, body, self._settings.api_key, self._seconds, attempts=self._attempts)
