"""Asks an agent's model through `openclaw infer`, which starts no turn, and so fires no hook and stores nothing."""

import json

from automemory.errors import UnavailableError
from automemory.home.home import Home
from automemory.hosts.model_call import ModelCall
from automemory.hosts.openclaw.program import state_variables


def model_call(home: Home, agent: str, text: str) -> ModelCall:
    """The command takes its prompt only as an argument."""
    arguments = ["openclaw", "infer", "model", "run", "--local", "--json", "--agent", agent, "--prompt", text]
    return ModelCall(arguments, environ=state_variables(home.root), read_answer=_read_answer)


def _read_answer(output: str) -> str:
    try:
        return "".join(part["text"] for part in json.loads(output)["outputs"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UnavailableError("the output of `openclaw infer` holds no answer.") from None
