"""Asks a language model at an OpenAI-compatible chat endpoint."""

from automemory.errors import UnavailableError
from automemory.remote.http import post_json
from automemory.settings import Endpoint


class ChatEndpoint:
    """A `LanguageModel` behind a URL. It is asked to answer with a JSON object."""

    def __init__(self, settings: Endpoint, seconds: float, attempts: int = 1) -> None:
        self._settings = settings
        self._seconds = seconds
        self._attempts = attempts

    def ask(self, instructions: str, data: str) -> str:
        """The model's answer. Raises UnavailableError if there is none."""
        settings = self._settings
        url = settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        body = {"model": settings.model, "messages": messages, "response_format": {"type": "json_object"}}
        reply = post_json(url, body, settings.api_key, self._seconds, attempts=self._attempts)
        try:
            return str(reply["choices"][0]["message"]["content"])
        except (KeyError, IndexError, TypeError):
            raise UnavailableError("the chat endpoint's answer holds no message.") from None
