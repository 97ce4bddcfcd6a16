"""Turns the review by a language model on and off, for `install` and `uninstall`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory.capture.review.request import MAX_REQUEST_CHARS
from automemory.config import read_toml
from automemory.errors import AutomemoryError
from automemory.home.home import Home
from automemory.hosts import openclaw
from automemory.hosts.language_model import ENDPOINT
from automemory.hosts.plan import Action
from automemory.hosts.protocol import Host, HostWithModel
from automemory.upkeep.setup.config_file import EditedTable, config_path, edit_config

_ENGLISH_CHARS_PER_TOKEN = 4


class ReviewOffer(NamedTuple):
    """What the owner is told before they agree, and the steps that then turn the review on."""

    terms: str
    plan: list[Action]


def review_offer(home: Home, host: Host, agent: str) -> ReviewOffer | None:
    """The offer for the agents that this host serves. None if there is no model to ask, and no steps if it is on."""
    served = [agent]
    if host.name == openclaw.NAME and home.openclaw_config.agents:
        served = list(home.openclaw_config.agents)
    plan = []
    calls = 0
    readers = set()
    for name in served:
        settings = home.config.settings(name)
        if settings.review.model:
            continue
        if settings.distill.url:
            model = ENDPOINT
            readers.add("the endpoint in `distill`")
        elif isinstance(host, HostWithModel):
            model = host.name
            readers.add(f"the model of {host.name}")
        else:
            return None
        calls += settings.review.calls_per_day
        description = f'set review.model = "{model}" for agent {name} in {home.config.path}'
        plan.append(Action(description, partial(edit_config, home.root, partial(_set_model, name, model))))
    return ReviewOffer(_terms(" or ".join(sorted(readers)), calls), plan)


def stop_review_plan(root: Path, host_name: str) -> list[Action]:
    """The step that stops asking this host's model. There is none if the settings do not name it, or are broken."""
    path = config_path(root)
    with suppress(AutomemoryError, AttributeError):
        if _reviews_by(host_name, read_toml(path)):
            unset = partial(edit_config, root, partial(_unset_model, host_name))
            return [Action(f'remove review.model = "{host_name}" from {path}', unset)]
    return []


def _terms(reader: str, calls: int) -> str:
    chars = calls * MAX_REQUEST_CHARS
    return (
        f"automemory can have {reader} review its suggestions in the background. The model reads each suggestion, "
        "the message that it came from and a few related entries, all redacted. "
        "It also reads the start of each message in a finished conversation, to write its episode. "
        f"That costs at most {calls} calls a day, which send at most about {chars // _ENGLISH_CHARS_PER_TOKEN:,} "
        f"tokens in all ({chars:,} in Chinese), plus the answers and any system prompt of the host."
    )


def _set_model(agent: str, model: str, config: EditedTable) -> None:
    config.setdefault("agents", {}).setdefault(agent, {}).setdefault("review", {})["model"] = model


def _unset_model(host_name: str, config: EditedTable) -> None:
    for review in _reviews_by(host_name, config):
        del review["model"]


def _reviews_by(host_name: str, config: EditedTable) -> list[EditedTable]:
    tables = [config, *config.get("agents", {}).values()]
    return [table["review"] for table in tables if table.get("review", {}).get("model") == host_name]
