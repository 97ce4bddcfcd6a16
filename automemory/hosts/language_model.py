"""Asks a language model: the host's own, or the one at the endpoint in `distill`."""

from typing import Protocol

from automemory.errors import UnavailableError
from automemory.home.home import Home
from automemory.hosts.events import MODEL_CALL_VARIABLE
from automemory.hosts.protocol import HostWithModel
from automemory.hosts.registry import find_host
from automemory.remote.programs import run_program

ENDPOINT = "distill"  # stands for the endpoint, where a setting would otherwise name a host
# `wrappers.txt` lists its start, so a host that stores the prompt after all does not get it captured.
_FIRST_LINE = "[automemory request] A program wrote this message, and a program reads the answer. Use no tools."


class LanguageModel(Protocol):
    """Something that answers a text."""

    def ask(self, instructions: str, data: str) -> str:
        """The answer, unchecked. Raises UnavailableError if there is none in time. The caller redacts the `data`."""


def language_model(name: str, home: Home, agent: str, seconds: float) -> LanguageModel:
    """The model of the host with this name, or that of the `ENDPOINT`. Each call may take so many seconds."""
    if name == ENDPOINT:
        from automemory.remote.chat import ChatEndpoint

        endpoint = home.config.settings(agent).distill
        if not endpoint.url:
            raise UnavailableError("distill.url is not set.")
        return ChatEndpoint(endpoint, seconds)
    host = find_host(name)
    if not isinstance(host, HostWithModel):
        raise UnavailableError(f"the host {name!r} offers no way to ask its model.")
    return _HostModel(host, home, agent, seconds)


def one_message(instructions: str, data: str) -> str:
    """A request for a model that takes a single message. Capture knows by its first line that no person wrote it."""
    return f"{_FIRST_LINE}\n\n{instructions}\n\n{data}"


class _HostModel:
    """Runs the host's program, which has the keys."""

    def __init__(self, host: HostWithModel, home: Home, agent: str, seconds: float) -> None:
        self._host = host
        self._home = home
        self._agent = agent
        self._seconds = seconds

    def ask(self, instructions: str, data: str) -> str:
        call = self._host.model_call(self._home, self._agent, one_message(instructions, data))
        wanted = {**self._home.environ, **call.environ, MODEL_CALL_VARIABLE: "1"}
        environ = {name: value for name, value in wanted.items() if value is not None}
        output = run_program(call.arguments, call.stdin, environ, self._seconds)
        return call.read_answer(output)
