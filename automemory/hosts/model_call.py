"""How a host's program is asked for one answer of its model."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple


class ModelCall(NamedTuple):
    """A command that prints the model's answer. It should offer the model no tools, and store no conversation."""

    arguments: Sequence[str]  # They go through no shell.
    stdin: str = ""
    environ: Mapping[str, str | None] = {}  # variables to set, or with None to unset
    read_answer: Callable[[str], str] = str.strip  # takes the answer out of the program's output
