"""How a model wants its vectors made, as its own files say: the prompt before a text, and the pooling after it."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from automemory.errors import UnavailableError, describe

_POOLING_FILE = "1_Pooling/config.json"
_PROMPTS_FILE = "config_sentence_transformers.json"
RECIPE_FILES = (_POOLING_FILE, _PROMPTS_FILE)
_PASSAGE_PROMPTS = ("document", "passage", "corpus")  # The first that a model has is used.


class Pooling(StrEnum):
    """A way to make one vector of the states of a text's tokens."""

    FIRST = "cls"
    MAX = "max"
    MEAN = "mean"
    SUM_BY_ROOT = "mean_sqrt_len_tokens"
    WEIGHTED_MEAN = "weightedmean"
    LAST = "lasttoken"


# Older files have a flag for each mode. If several are set, their vectors are joined in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": Pooling.FIRST,
    "pooling_mode_max_tokens": Pooling.MAX,
    "pooling_mode_mean_tokens": Pooling.MEAN,
    "pooling_mode_mean_sqrt_len_tokens": Pooling.SUM_BY_ROOT,
    "pooling_mode_weightedmean_tokens": Pooling.WEIGHTED_MEAN,
    "pooling_mode_lasttoken": Pooling.LAST,
}


class Recipe(NamedTuple):
    """A model's prompts and pooling."""

    poolings: tuple[Pooling, ...]
    pools_prompt: bool
    query_prompt: str
    passage_prompt: str

    @property
    def mark(self) -> str:
        """What the recipe adds to a model's fingerprint. A plain one adds nothing, so release 1's vectors stay."""
        if not self.passage_prompt and self.poolings in ((Pooling.MEAN,), (Pooling.FIRST,)):
            return ""
        return json.dumps([self.poolings, self.pools_prompt, self.passage_prompt])

    def pool(self, states: NDArray[np.float32], prompt_tokens: int) -> NDArray[np.float32]:
        """One vector for the states of a text, of which the first `prompt_tokens` belong to its prompt."""
        start = 0 if self.pools_prompt else min(prompt_tokens, len(states) - 1)
        return np.concatenate([_pool(pooling, states, start) for pooling in self.poolings], dtype=np.float32)


def read_recipe(folder: Path) -> Recipe:
    """The recipe in a model's folder. A model that says nothing is averaged, and has no prompts."""
    try:
        pooling = read_options(folder / _POOLING_FILE)
        prompts = read_options(folder / _PROMPTS_FILE).get("prompts") or {}
        passage_prompts = [prompts[name] for name in _PASSAGE_PROMPTS if prompts.get(name)]
        return Recipe(
            poolings=_poolings(pooling),
            pools_prompt=bool(pooling.get("include_prompt", True)),
            query_prompt=str(prompts.get("query") or ""),
            passage_prompt=str(passage_prompts[0]) if passage_prompts else "",
        )
    except (AttributeError, OSError, TypeError, ValueError) as error:
        files = " or ".join(RECIPE_FILES)
        raise UnavailableError(f"{files} in {folder} cannot be used ({describe(error)}).") from error


def read_options(path: Path) -> Any:
    """One of the JSON files that a model may come with; empty if it has no such file."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def _poolings(options: Any) -> tuple[Pooling, ...]:
    named = options.get("pooling_mode")
    if isinstance(named, str):
        return (Pooling(named),)
    if named:
        return tuple(map(Pooling, named))
    flagged = tuple(pooling for flag, pooling in _POOLING_FLAGS.items() if options.get(flag))
    return flagged or (Pooling.MEAN,)


def _pool(pooling: Pooling, states: NDArray[np.float32], start: int) -> Any:
    counted = states[start:]
    match pooling:
        case Pooling.FIRST:
            return states[0]  # This token stands before the prompt, and is no part of it.
        case Pooling.LAST:
            return states[-1]
        case Pooling.MAX:
            return counted.max(axis=0)
        case Pooling.MEAN:
            return counted.mean(axis=0)
        case Pooling.SUM_BY_ROOT:
            return counted.sum(axis=0) / np.sqrt(len(counted))
        case Pooling.WEIGHTED_MEAN:
            places = np.arange(start, len(states)) + 1
            return np.average(counted, axis=0, weights=places)
